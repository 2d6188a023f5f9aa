// Package agenttest runs the ingestguard program as a user would, for tests,
// drills and benchmarks.
package agenttest

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ingestguard/ingestguard/internal/api"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgserver"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// Program is an ingestguard executable.
type Program struct {
	Path string
	// Env is added to the test's environment.
	Env []string
}

// Build compiles the program as it ships.
func Build(t testing.TB) Program {
	t.Helper()
	path := filepath.Join(t.TempDir(), "ingestguard")
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-o", path, "github.com/ingestguard/ingestguard/cmd/ingestguard")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build: %v\n%s", err, out)
	}
	return Program{Path: path}
}

// Command prepares one command line. It is killed when the test ends.
func (p Program) Command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), p.Path, args...)
	cmd.Env = append(os.Environ(), p.Env...)
	return cmd
}

// Result is what a finished command printed, and its exit status.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// Run runs one command to its end.
func (p Program) Run(t testing.TB, args ...string) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := p.Command(t, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Agent is a running `ingestguard run`.
type Agent struct {
	Listen, StateDir string

	program Program
	args    []string
	logPath string
	cmd     *exec.Cmd
}

// Start runs an agent with a listen address and a state directory of its own.
func (p Program) Start(t testing.TB, args ...string) *Agent {
	t.Helper()
	port, release, err := pgserver.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	// Not t.TempDir, whose path can be too long for the control socket.
	dir, err := os.MkdirTemp("", "agent-")
	if err != nil {
		t.Fatal(err)
	}
	a := &Agent{Listen: "127.0.0.1:" + strconv.Itoa(port), StateDir: filepath.Join(dir, "state"), program: p, logPath: filepath.Join(dir, "log")}
	a.args = append([]string{"run", "--listen", a.Listen, "--state-dir", a.StateDir}, args...)
	t.Cleanup(func() {
		if a.cmd != nil {
			a.Kill()
		}
		if t.Failed() {
			t.Logf("the agent's log:\n%s", a.Log(t))
		}
		release()
		_ = os.RemoveAll(dir)
	})
	a.Start(t)
	return a
}

// Start starts a stopped agent again, and returns once it has a first sample.
func (a *Agent) Start(t testing.TB) {
	t.Helper()
	log, err := os.OpenFile(a.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	a.cmd = a.program.Command(t, a.args...)
	a.cmd.Stdout, a.cmd.Stderr = log, log
	if err := a.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pgtest.Eventually(t, "the agent to answer", func() bool {
		_, err := api.Reader(a.Listen).Status(t.Context())
		return err == nil
	})
}

// Stop sends SIGTERM, and fails the test unless the agent then exits cleanly.
func (a *Agent) Stop(t testing.TB) {
	t.Helper()
	err := errors.Join(a.cmd.Process.Signal(syscall.SIGTERM), a.cmd.Wait())
	if a.cmd = nil; err != nil {
		t.Fatalf("the agent did not stop cleanly: %v", err)
	}
}

// Reload sends SIGHUP, and waits until the log has one more line with the outcome.
func (a *Agent) Reload(t testing.TB, outcome string) {
	t.Helper()
	before := strings.Count(a.Log(t), outcome)
	if err := a.cmd.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	pgtest.Eventually(t, outcome, func() bool { return strings.Count(a.Log(t), outcome) > before })
}

// Kill is kill -9.
func (a *Agent) Kill() {
	_ = a.cmd.Process.Kill()
	_ = a.cmd.Wait()
	a.cmd = nil
}

// PID is the running agent's process id.
func (a *Agent) PID() int { return a.cmd.Process.Pid }

// Log is all that the agent has written, across restarts.
func (a *Agent) Log(t testing.TB) string {
	t.Helper()
	log, err := os.ReadFile(a.logPath)
	if err != nil {
		t.Fatal(err)
	}
	return string(log)
}

// Snapshot is the first target's newest snapshot.
func (a *Agent) Snapshot(t testing.TB) *model.Snapshot {
	t.Helper()
	status, err := api.Reader(a.Listen).Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return status.Targets[0]
}

// Await returns the first snapshot that meets a condition.
func (a *Agent) Await(t testing.TB, what string, condition func(*model.Snapshot) bool) *model.Snapshot {
	t.Helper()
	var snapshot *model.Snapshot
	pgtest.Eventually(t, what, func() bool {
		snapshot = a.Snapshot(t)
		return condition(snapshot)
	})
	return snapshot
}

// Get returns the body of one of the agent's pages.
func (a *Agent) Get(t testing.TB, path string) string {
	t.Helper()
	response, err := http.Get("http://" + a.Listen + path)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s, %v", path, response.Status, err)
	}
	return string(body)
}
