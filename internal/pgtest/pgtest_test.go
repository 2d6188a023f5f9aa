package pgtest_test

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/pgtest"
)

const addSite = `INSERT INTO sites VALUES ($1)`

func sites(t *testing.T, s *pgtest.Server) int {
	t.Helper()
	return pgtest.Value[int](t, s, `SELECT count(*) FROM sites`)
}

func TestFailover(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, f pgtest.Flavor) {
		primary := pgtest.Start(t, f, "work_mem=5MB")
		version := pgtest.Value[string](t, primary, `SELECT 'pg' || current_setting('server_version_num')::int / 10000`)
		primary.CreateReadings(t)
		if f.HasTimescale() {
			if n := pgtest.Value[int](t, primary, `SELECT count(*) FROM timescaledb_information.hypertables`); n != 1 {
				t.Errorf("%d hypertables, want 1", n)
			}
		} else if version != string(f) {
			t.Errorf("the server is %s", version)
		}

		replica := primary.Replica(t, "standby")
		if !pgtest.Value[bool](t, primary, `SELECT active FROM pg_replication_slots WHERE slot_name = 'standby'`) {
			t.Error("the replica does not use its slot")
		}
		if got := pgtest.Value[string](t, replica, `SHOW work_mem`); got != "5MB" {
			t.Errorf("the replica's work_mem is %s, want the primary's 5MB", got)
		}
		primary.Exec(t, addSite, "before")
		pgtest.Eventually(t, "the row to replicate", func() bool { return sites(t, replica) == 1 })

		primary.Crash(t)
		replica.Promote(t)
		replica.Exec(t, addSite, "after")
		primary.Start(t)
		if old, promoted := sites(t, primary), sites(t, replica); old != 1 || promoted != 2 {
			t.Errorf("the old primary has %d rows and the new one %d, want 1 and 2", old, promoted)
		}
	})
}

func TestFullEditionHasTheColumnstore(t *testing.T) {
	s := pgtest.Start(t, pgtest.TimescaleFull)
	s.CreateReadings(t)
	s.Exec(t, `INSERT INTO readings VALUES ('s-001', 1, 1, now(), 20);
		ALTER TABLE readings SET (timescaledb.compress);
		SELECT compress_chunk(show_chunks('readings'))`)
	if !pgtest.Value[bool](t, s, `SELECT is_compressed FROM timescaledb_information.chunks`) {
		t.Error("the chunk is not compressed")
	}
}

func TestOnlyACrashNeedsRecovery(t *testing.T) {
	s := pgtest.Start(t, pgtest.PG18)
	recovered := func() bool { return strings.Contains(s.Log(t), "automatic recovery in progress") }
	s.Restart(t)
	if recovered() {
		t.Error("a restart went through recovery")
	}
	s.Crash(t)
	if _, err := pgx.Connect(t.Context(), s.DSN()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("connecting to a crashed server: %v, want a refusal", err)
	}
	s.Start(t)
	if !recovered() {
		t.Error("a crash did not go through recovery")
	}
}

func TestMonitorThroughPgBouncer(t *testing.T) {
	s := pgtest.Start(t, pgtest.PG15)
	s.CreateReadings(t)
	s.CreateMonitor(t)
	dsn := s.PgBouncer(t, "default_pool_size=1").DSNAs(pgtest.MonitorRole) + "&default_query_exec_mode=exec"

	// Only transaction mode lets two open clients share one server session.
	var pids [2]int
	for i := range pids {
		var user string
		err := pgtest.Connect(t, dsn).QueryRow(t.Context(),
			`SELECT current_user::text, pg_backend_pid() FROM (SELECT count(*) FROM readings) AS readable`).Scan(&user, &pids[i])
		if err != nil || user != pgtest.MonitorRole {
			t.Fatalf("user %q, error %v", user, err)
		}
	}
	if pids[0] != pids[1] {
		t.Errorf("the clients used sessions %v, want the same one", pids)
	}
	if _, err := pgtest.Connect(t, dsn).Exec(t.Context(), addSite, "s"); err == nil || !strings.Contains(err.Error(), "42501") {
		t.Errorf("writing as the monitor: %v, want permission denied", err)
	}
}

func TestProxyCut(t *testing.T) {
	proxy := pgtest.Start(t, pgtest.PG18).Proxy(t)
	conn := pgtest.Connect(t, proxy.DSN())
	proxy.Cut()
	if err := conn.Ping(t.Context()); err == nil {
		t.Error("a session outlived the cut")
	}
	if _, err := pgx.Connect(t.Context(), proxy.DSN()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("connecting while cut: %v, want a refusal", err)
	}
	proxy.Restore()
	if err := pgtest.Connect(t, proxy.DSN()).Ping(t.Context()); err != nil {
		t.Errorf("after Restore: %v", err)
	}
}

func TestProxyHangHoldsAReplicaBack(t *testing.T) {
	primary := pgtest.Start(t, pgtest.PG18)
	primary.CreateReadings(t)
	proxy := primary.Proxy(t)
	replica := proxy.Replica(t, "")
	const sender = `SELECT pid FROM pg_stat_replication`
	senderBefore := pgtest.Value[int](t, primary, sender)

	proxy.Hang()
	primary.Exec(t, addSite, "held")
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := pgx.Connect(ctx, proxy.DSN()); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("connecting while hung: %v, want a timeout", err)
	}
	if sites(t, replica) != 0 {
		t.Error("a row crossed a hung link")
	}

	proxy.Restore()
	pgtest.Eventually(t, "the row to replicate", func() bool { return sites(t, replica) == 1 })
	if pgtest.Value[int](t, primary, sender) != senderBefore {
		t.Error("the hang broke the replica's connection")
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		pgtest.Start(b, pgtest.PG18).Crash(b)
	}
}
