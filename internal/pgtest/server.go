// Package pgtest gives each test its own real PostgreSQL server, removed when the test ends.
package pgtest

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/pgserver"
)

// patience bounds every wait. It is long because test machines are often overloaded.
const patience = time.Minute

// Server is a throwaway cluster. Its methods end the test when they fail.
type Server struct {
	cluster *pgserver.Cluster
	flavor  Flavor
}

// Start creates a primary. Settings are "name=value", with the value unquoted; fsync is off unless given.
func Start(t testing.TB, f Flavor, settings ...string) *Server {
	t.Helper()
	in := f.Installation(t)
	options := pgserver.Options{Settings: []string{"fsync=off"}}
	if f.HasTimescale() {
		options.Settings = append(options.Settings, "shared_preload_libraries=timescaledb", "timescaledb.telemetry_level=off")
	}
	options.Settings = append(options.Settings, settings...)
	if cache, err := os.UserCacheDir(); err == nil {
		options.CacheDir = filepath.Join(cache, "ingestguard", "initdb")
	}
	s := launch(t, f, func(ctx context.Context) (*pgserver.Cluster, error) {
		return pgserver.StartPrimary(ctx, in, options)
	})
	if f.HasTimescale() {
		s.Exec(t, "CREATE EXTENSION timescaledb")
	}
	return s
}

// Replica creates a replica with the server's settings, plus any given, and returns
// once it streams. An empty slot means none.
func (s *Server) Replica(t testing.TB, slot string, settings ...string) *Server {
	t.Helper()
	return s.replica(t, pgserver.ReplicaOptions{Slot: slot, Settings: settings})
}

func (s *Server) replica(t testing.TB, options pgserver.ReplicaOptions) *Server {
	t.Helper()
	return launch(t, s.flavor, func(ctx context.Context) (*pgserver.Cluster, error) {
		return s.cluster.StartReplica(ctx, options)
	})
}

func launch(t testing.TB, f Flavor, start func(context.Context) (*pgserver.Cluster, error)) *Server {
	t.Helper()
	s := &Server{flavor: f}
	must(t, "start "+string(f), func(ctx context.Context) (err error) {
		s.cluster, err = start(ctx)
		return err
	})
	closeAtEnd(t, s.cluster)
	return s
}

// Bouncer is a PgBouncer in transaction mode that admits any role.
type Bouncer = pgserver.PgBouncer

// PgBouncer starts a pooler in front of the server. Settings are its "name=value" options.
func (s *Server) PgBouncer(t testing.TB, settings ...string) *Bouncer {
	t.Helper()
	if _, err := pgserver.FindPgBouncer(); err != nil {
		missing(t, err, "servers")
	}
	var bouncer *Bouncer
	must(t, "start PgBouncer", func(ctx context.Context) (err error) {
		bouncer, err = s.cluster.StartPgBouncer(ctx, settings...)
		return err
	})
	closeAtEnd(t, bouncer)
	return bouncer
}

// Stop is a fast shutdown. It waits for connected replicas, so cut a hung Proxy first.
func (s *Server) Stop(t testing.TB) { t.Helper(); must(t, "stop the server", s.cluster.Stop) }

// Crash is an immediate shutdown.
func (s *Server) Crash(t testing.TB) { t.Helper(); must(t, "crash the server", s.cluster.Crash) }

// Start starts a stopped server on the same port.
func (s *Server) Start(t testing.TB) { t.Helper(); must(t, "start the server", s.cluster.Start) }

// Restart is Stop, then Start.
func (s *Server) Restart(t testing.TB) { t.Helper(); must(t, "restart the server", s.cluster.Restart) }

// Promote turns a replica into a primary.
func (s *Server) Promote(t testing.TB) { t.Helper(); must(t, "promote the replica", s.cluster.Promote) }

// Log is all that the server has logged.
func (s *Server) Log(testing.TB) string { return s.cluster.Log() }

// DSN connects as the superuser. It is a URL to which "&name=value" can be added.
func (s *Server) DSN() string { return s.cluster.DSN() }

// DSNAs connects as another role.
func (s *Server) DSNAs(user string) string { return s.cluster.DSNAs(user) }

// Port is the server's port on 127.0.0.1.
func (s *Server) Port() int { return s.cluster.Port() }

// DataDir is the data directory, as the test sees it.
func (s *Server) DataDir() string { return s.cluster.DataDir() }

// Flavor is the kind of server.
func (s *Server) Flavor() Flavor { return s.flavor }

// Command prepares one of the server's programs, such as pgbench. It is killed when the test ends.
func (s *Server) Command(t testing.TB, program string, args ...string) *exec.Cmd {
	return s.cluster.Installation().Command(t.Context(), program, args...)
}

// must does not use the test's context, so that it also works in a cleanup.
func must(t testing.TB, what string, step func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := step(ctx); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
}

func closeAtEnd(t testing.TB, server io.Closer) {
	t.Cleanup(func() {
		if err := server.Close(); err != nil {
			t.Errorf("remove a test server: %v", err)
		}
	})
}
