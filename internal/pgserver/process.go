package pgserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// nobody is the user and group that servers run as when we are root, which PostgreSQL refuses.
const nobody = 65534

const pollInterval = 10 * time.Millisecond

// process is a running server that writes to a log file.
type process struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

func startProcess(cmd *exec.Cmd, logPath string) (*process, error) {
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log

	p := &process{cmd: cmd, logPath: logPath, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the starting thread ends,
		// so that thread is held for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // The log says why it ended.
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", cmd.Path, err)
	}
	return p, nil
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// waitUntil polls until the condition holds, and fails with the log if the process ends first.
func (p *process) waitUntil(ctx context.Context, what string, condition func() bool) error {
	for !condition() {
		select {
		case <-p.exited:
			return fmt.Errorf("wait until %s: the server exited; its log:\n%s", what, readLog(p.logPath))
		case <-ctx.Done():
			return fmt.Errorf("wait until %s: %w; the server's log:\n%s", what, ctx.Err(), readLog(p.logPath))
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// stop signals the process, if it is running, and waits for it to end.
func (p *process) stop(ctx context.Context, signal os.Signal) error {
	if !p.running() {
		return nil
	}
	if err := p.cmd.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("signal %s: %w", p.cmd.Path, err)
	}
	select {
	case <-p.exited:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for %s to stop: %w", p.cmd.Path, ctx.Err())
	}
}

func readLog(path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		return fmt.Sprintf("(no log: %v)", err)
	}
	return string(text)
}

// handOver gives a tree of files to the user that servers run as.
func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	})
}
