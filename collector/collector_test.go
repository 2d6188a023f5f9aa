package collector

import (
	"strings"
	"syscall"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func TestEveryVersion(t *testing.T) {
	t.Parallel()
	pgtest.Each(t, func(t *testing.T, f pgtest.Flavor) {
		t.Parallel()
		s, dsn := start(t, f, "autovacuum=off", "archive_mode=on", "archive_command=exit 0")
		s.Exec(t, `CREATE TABLE unindexed (n int); ALTER ROLE monitor SET DateStyle = 'German'`)
		w := watch(t, dsn, Options{}, "readings", "unindexed")

		first := w.clean()
		if first.Server == nil || first.WAL == nil || first.WALFiles == nil || first.Archiver == nil || first.Checkpoints == nil ||
			first.Replication == nil || first.Slots == nil || first.Tables == nil || first.Vacuum == nil || first.Wraparound == nil || first.Connections == nil {
			t.Fatalf("a part is missing: %+v", first)
		}
		if first.WAL.BytesPerSecond != nil || first.RowsPerSecond() != nil || first.Archiver.BytesPerSecond != nil {
			t.Error("the first sample has a rate")
		}
		want(t, "TimescaleDB found", first.Timescale != nil, f.HasTimescale())
		want(t, "the WAL that forces a checkpoint, in MiB", int(first.WAL.CheckpointBytesPerSecond*300/(1<<20)+0.5), 520)
		want(t, "WAL on disk", first.WALFiles.Bytes >= 16<<20, true)
		want(t, "the connection limit", first.Connections.Limit, pgtest.Value[int](t, s, `SELECT current_setting('max_connections')::int - 3`))

		insertReadings(t, s, 100, 0)
		insertReadings(t, s, 50, 30)
		w.wantRows("after inserts", 150)
		w.wantRows("when idle", 0)
		s.Exec(t, `CHECKPOINT`)
		if rate := w.clean().WAL.BytesPerSecond; rate == nil || *rate <= 0 {
			t.Errorf("the WAL rate is %v after a checkpoint", rate)
		}
		w.until("a requested checkpoint", func(s model.Sample) bool { return s.Checkpoints.Requested > first.Checkpoints.Requested })

		s.Exec(t, `SELECT pg_stat_reset()`)
		pgtest.Eventually(t, "the reset", func() bool {
			return pgtest.Value[bool](t, s, `SELECT coalesce(sum(n_tup_ins), 0) < 50 FROM pg_stat_user_tables`)
		})
		insertReadings(t, s, 500, 0)
		insertReadings(t, s, 500, 30)
		want(t, "the rate when counters overtake their old value", w.clean().RowsPerSecond(), nil)
		w.wantRows("after the reset", 0)

		want(t, "sessions of the monitor that are not idle", pgtest.Value[int](t, s,
			`SELECT count(*) FROM pg_stat_activity WHERE usename = 'monitor' AND state <> 'idle'`), 0)
		wantQuietLog(t, s)

		s.Crash(t)
		down := w.any()
		if down.Up || len(down.Problems) != 1 || down.Problems[0].Source != model.SourceConnection || down.Server != nil {
			t.Errorf("a crashed server gave %+v", down)
		}
		s.Start(t)
		back := w.clean()
		if back.WAL.BytesPerSecond != nil || back.RowsPerSecond() != nil {
			t.Error("a rate spans the crash")
		}
		want(t, "the lineage after a restart", back.Server.Lineage, first.Server.Lineage)
	})
}

func TestBackendCrashVoidsRates(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG18)
	w := watch(t, dsn, Options{}, "readings")
	before := w.clean()
	// The server resets itself, under the same postmaster, when one of its backends dies.
	if err := syscall.Kill(int(s.Connect(t).PgConn().PID()), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	var after model.Sample
	pgtest.Eventually(t, "recovery", func() bool {
		if !strings.Contains(s.Log(t), "automatic recovery in progress") {
			return false
		}
		after = w.any()
		return after.Up
	})
	want(t, "the same start time", after.Server.StartedAt.Equal(before.Server.StartedAt), true)
	want(t, "the row rate", after.RowsPerSecond(), nil)
	want(t, "the WAL rate", after.WAL.BytesPerSecond, nil)
}

func TestMissingGrants(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG15)
	s.Exec(t, `CREATE ROLE "Plain" LOGIN NOINHERIT IN ROLE pg_monitor`)
	w := watch(t, s.DSNAs("Plain"), Options{}, "readings")
	sample := w.any()
	wantProblem(t, sample, model.SourceReplication, `GRANT pg_monitor TO "Plain"`)
	wantProblem(t, sample, model.SourceWALFiles, `GRANT pg_monitor TO "Plain"`)
	if len(sample.Problems) != 2 || sample.Replication != nil || sample.WALFiles != nil || sample.Tables == nil {
		t.Errorf("without pg_monitor: %+v", sample)
	}
	s.Exec(t, `ALTER ROLE "Plain" INHERIT`)
	w.clean()

	// As on hosts that withhold a function from everyone.
	s.Exec(t, `REVOKE EXECUTE ON FUNCTION pg_ls_waldir() FROM pg_monitor; REVOKE EXECUTE ON FUNCTION pg_control_system() FROM PUBLIC`)
	logged := strings.Count(s.Log(t), "monitor:ERROR:")
	w = watch(t, dsn, Options{}, "readings")
	for range 2 * (restSamples + 1) {
		sample = w.any()
		wantProblem(t, sample, model.SourceWALFiles, "pg_ls_waldir")
		want(t, "the number of problems", len(sample.Problems), 1)
	}
	want(t, "the lineage", sample.Server.Lineage, "primary")
	want(t, "errors logged, two for the WAL files and one for the lineage", strings.Count(s.Log(t), "monitor:ERROR:")-logged, 3)
	w.any()
	s.Exec(t, `GRANT EXECUTE ON FUNCTION pg_ls_waldir() TO pg_monitor`)
	for range restSamples {
		w.any()
	}
	w.clean()
}

func TestTroubleInMidSample(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG18)
	w := watch(t, dsn, Options{}, "readings")
	w.clean()
	locker := s.Connect(t)
	run(t, locker, `BEGIN; LOCK pg_stat_checkpointer`)
	sample := w.any()
	wantProblem(t, sample, model.SourceCheckpoints, "55P03")
	if len(sample.Problems) != 1 || sample.WALFiles == nil {
		t.Errorf("one stalled source cost others: %+v", sample)
	}
	run(t, locker, `ROLLBACK`)

	redefine := func(body string) {
		s.Exec(t, `CREATE OR REPLACE FUNCTION misbehave() RETURNS bigint
			LANGUAGE plpgsql SECURITY DEFINER AS $$BEGIN `+body+`; RETURN 0; END$$`)
	}
	redefine(`RAISE feature_not_supported`)
	s.Exec(t, `ALTER VIEW pg_stat_checkpointer RENAME TO real_checkpointer;
		CREATE VIEW public.pg_stat_checkpointer AS SELECT misbehave() AS num_timed, 0 AS num_requested;
		GRANT SELECT ON public.pg_stat_checkpointer TO monitor`)
	for range restSamples + 1 {
		wantProblem(t, w.any(), model.SourceCheckpoints, "does not offer")
	}
	want(t, "errors logged", strings.Count(s.Log(t), "ERROR:  feature_not_supported"), 1)

	redefine(`PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)`)
	sample = w.any()
	wantProblem(t, sample, model.SourceCheckpoints, "57P01")
	if !sample.Up || sample.WALFiles == nil {
		t.Errorf("an ended session was taken for an outage: %+v", sample)
	}

	redefine(`PERFORM pg_sleep(60)`)
	samples := make(chan model.Sample)
	go func() { samples <- w.any() }()
	pgtest.Eventually(t, "the sample to stall", func() bool {
		return pgtest.Value[bool](t, s, `SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')`)
	})
	s.Crash(t)
	if sample = <-samples; sample.Up || sample.WAL != nil || len(sample.Problems) != 1 {
		t.Errorf("a server that died in mid-sample gave %+v", sample)
	}
}

func TestThroughPgBouncer(t *testing.T) {
	t.Parallel()
	s, _ := start(t, pgtest.PG15)
	dsn := s.PgBouncer(t, "default_pool_size=2", "server_round_robin=1").DSNAs(pgtest.MonitorRole)
	one, other := watch(t, dsn, Options{}, "readings"), watch(t, dsn, Options{}, "readings")
	done := make(chan model.Sample)
	for range 3 {
		go func() { done <- other.any() }()
		one.clean()
		want(t, "the other client's problems", len((<-done).Problems), 0)
	}
	insertReadings(t, s, 10, 0)
	one.wantRows("through the pooler", 10)
	wantQuietLog(t, s)
}
