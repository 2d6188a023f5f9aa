// Package pgserver runs throwaway PostgreSQL clusters for the demo, drills and tests.
//
// A cluster lives in a temporary directory and trusts every connection to its loopback port.
package pgserver

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Superuser is the role that a new cluster has.
const Superuser = "postgres"

// Options shape a new primary.
type Options struct {
	// Settings are "name=value" pairs, with the value unquoted. The last one for a name wins.
	Settings []string
	// CacheDir, if set, keeps initdb's result for later clusters to copy. Such
	// clusters share a system identifier.
	CacheDir string
}

// Cluster is one server and its files. Its port stays the same until Close.
// Calls that start or stop it must not overlap.
type Cluster struct {
	installation Installation
	dir          string
	port         int
	releasePort  func()
	postmaster   *process
}

// StartPrimary creates a cluster and returns once it accepts connections.
// The context bounds the start, not the server's life.
func StartPrimary(ctx context.Context, in Installation, options Options) (*Cluster, error) {
	return create(ctx, in, options.Settings, func(c *Cluster) error {
		return c.initialize(ctx, options.CacheDir)
	})
}

func create(ctx context.Context, in Installation, settings []string, fillDataDir func(*Cluster) error) (_ *Cluster, err error) {
	c := &Cluster{installation: in}
	if c.port, c.releasePort, err = ReservePort(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Close())
		}
	}()
	if c.dir, err = in.tempDir(); err != nil {
		return nil, fmt.Errorf("make the cluster's directory: %w", err)
	}
	if err := fillDataDir(c); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	if err := c.configure(settings); err != nil {
		return nil, err
	}
	if err := c.Start(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// Start starts a stopped server and returns once it accepts connections.
func (c *Cluster) Start(ctx context.Context) error {
	if c.postmaster.running() {
		return errors.New("the server is already running")
	}
	cmd := c.installation.Command(context.WithoutCancel(ctx), "postgres",
		"-D", c.installation.inside(c.DataDir()),
		"-h", "127.0.0.1", "-p", strconv.Itoa(c.port), "-c", "unix_socket_directories=")
	postmaster, err := startProcess(cmd, c.logPath())
	if err != nil {
		return err
	}
	c.postmaster = postmaster
	return postmaster.waitUntil(ctx, "PostgreSQL is ready", c.ready)
}

// ready reads the status in postmaster.pid, as pg_ctl does. Connecting instead
// would show in the server's log and statistics.
func (c *Cluster) ready() bool {
	const pidLine, statusLine = 0, 7
	text, err := os.ReadFile(filepath.Join(c.DataDir(), "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	return err == nil && len(lines) > statusLine &&
		lines[pidLine] == strconv.Itoa(c.postmaster.cmd.Process.Pid) &&
		strings.TrimSpace(lines[statusLine]) == "ready"
}

// Stop is a fast shutdown: sessions end, a checkpoint is written, and connected replicas catch up.
func (c *Cluster) Stop(ctx context.Context) error { return c.postmaster.stop(ctx, syscall.SIGINT) }

// Crash is an immediate shutdown: the next start goes through recovery.
func (c *Cluster) Crash(ctx context.Context) error { return c.postmaster.stop(ctx, syscall.SIGQUIT) }

// Restart is Stop, then Start.
func (c *Cluster) Restart(ctx context.Context) error {
	if err := c.Stop(ctx); err != nil {
		return err
	}
	return c.Start(ctx)
}

// Close ends the server and deletes its files. It does not close the cluster's replicas.
func (c *Cluster) Close() error {
	defer c.releasePort()
	return errors.Join(c.Crash(context.Background()), os.RemoveAll(c.dir))
}

// Port is the server's port on 127.0.0.1.
func (c *Cluster) Port() int { return c.port }

// DSN connects as the superuser.
func (c *Cluster) DSN() string { return DSN(c.port, Superuser) }

// DSNAs connects as another role.
func (c *Cluster) DSNAs(user string) string { return DSN(c.port, user) }

// DataDir is the data directory, as seen from outside any chroot.
func (c *Cluster) DataDir() string { return filepath.Join(c.dir, "data") }

// Installation gives the server's programs: its BinDir, and Command to run them.
func (c *Cluster) Installation() Installation { return c.installation }

// Log is all that the server has logged, across restarts.
func (c *Cluster) Log() string { return readLog(c.logPath()) }

func (c *Cluster) logPath() string { return filepath.Join(c.dir, "postgres.log") }

func (c *Cluster) pgdataFlag() string { return "--pgdata=" + c.installation.inside(c.DataDir()) }

// DSN is the URL of the postgres database on a loopback port. It has a query, so
// more parameters can follow an "&".
func DSN(port int, user string) string {
	return fmt.Sprintf("postgres://%s@127.0.0.1:%d/postgres?sslmode=disable", url.User(user), port)
}
