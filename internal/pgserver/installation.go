package pgserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const oldestSupported = 14

// Installation is a set of PostgreSQL programs.
type Installation struct {
	// BinDir holds postgres, initdb and the client programs.
	BinDir string
	// Chroot, if set, is the root under which the programs run. BinDir is then a path inside it.
	Chroot string
}

// ServersDir is where `make servers` installs PostgreSQL.
func ServersDir() string {
	return cmp.Or(os.Getenv("INGESTGUARD_SERVERS"), "/opt/ingestguard-servers")
}

// Find returns a usable installation of one major version.
func Find(ctx context.Context, major int) (Installation, error) {
	if in, ok := discover(ctx)[major]; ok {
		return in, nil
	}
	return Installation{}, fmt.Errorf("found no PostgreSQL %d that an unprivileged user can run", major)
}

// Newest returns the usable installation with the highest major version.
func Newest(ctx context.Context) (Installation, error) {
	found := discover(ctx)
	if len(found) == 0 {
		return Installation{}, errors.New("found no PostgreSQL 14 or newer that an unprivileged user can run: " +
			"install one (on Debian, the postgresql package) or put its bin directory on PATH")
	}
	return found[slices.Max(slices.Collect(maps.Keys(found)))], nil
}

// discover maps each supported major version to its first usable installation.
func discover(ctx context.Context) map[int]Installation {
	var programs []string
	for _, pattern := range []string{
		filepath.Join(ServersDir(), "pg*/bin/postgres"),
		"/usr/lib/postgresql/*/bin/postgres",
		"/usr/pgsql-*/bin/postgres",
	} {
		matches, _ := filepath.Glob(pattern) // A malformed pattern matches nothing.
		programs = append(programs, matches...)
	}
	if onPath, err := exec.LookPath("postgres"); err == nil {
		if program, err := filepath.EvalSymlinks(onPath); err == nil {
			programs = append(programs, program)
		}
	}
	found := map[int]Installation{}
	for _, program := range slices.Backward(programs) {
		in := Installation{BinDir: filepath.Dir(program)}
		if major, err := in.Major(ctx); err == nil && major >= oldestSupported {
			found[major] = in
		}
	}
	return found
}

// Major returns the major version. It runs the server as a cluster would, so it
// also proves that the installation is usable.
func (in Installation) Major(ctx context.Context) (int, error) {
	out, err := in.run(ctx, "postgres", "--version")
	if err != nil {
		return 0, err
	}
	var major int
	if _, err := fmt.Sscanf(out, "postgres (PostgreSQL) %d", &major); err != nil {
		return 0, fmt.Errorf("read the version in %q: %w", out, err)
	}
	return major, nil
}

// Command prepares one of the installation's programs, such as pgbench. Like the
// server, it runs unprivileged and in the chroot, so it cannot read private files.
func (in Installation) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(in.BinDir, program), args...)
	cmd.Dir = "/"
	// The caller's PG* variables and locale must not reach a throwaway server.
	cmd.Env = []string{"PATH=/usr/bin:/bin", "TZ=UTC", "LC_ALL=C"}
	cmd.SysProcAttr = confined(in.Chroot)
	return cmd
}

func (in Installation) run(ctx context.Context, program string, args ...string) (string, error) {
	// See startProcess for why the thread is held.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	out, err := in.Command(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("run %s: %w\n%s", filepath.Join(in.Chroot, in.BinDir, program), err, out)
	}
	return string(out), nil
}

// tempDir makes a directory that the installation's programs can write to.
func (in Installation) tempDir() (string, error) {
	parent := os.TempDir()
	if in.Chroot != "" {
		parent = filepath.Join(in.Chroot, "tmp")
	} else if os.Geteuid() == 0 {
		parent = "/tmp" // Root's own TMPDIR may be closed to the server's user.
	}
	dir, err := os.MkdirTemp(parent, "ingestguard-pg-")
	if err != nil {
		return "", err
	}
	return dir, handOver(dir)
}

// inside turns a path into the one by which the installation's programs know it.
func (in Installation) inside(path string) string {
	if in.Chroot == "" {
		return path
	}
	return filepath.Join("/", strings.TrimPrefix(path, filepath.Clean(in.Chroot)))
}
