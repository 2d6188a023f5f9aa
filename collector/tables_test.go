package collector

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func TestNestedPartitions(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG18, "autovacuum=off")
	write(t, s, 1000, `CREATE TABLE "Nested" (a int, b int) PARTITION BY LIST (a);
		CREATE TABLE one PARTITION OF "Nested" FOR VALUES IN (1);
		CREATE TABLE two PARTITION OF "Nested" FOR VALUES IN (2) PARTITION BY HASH (b);
		CREATE TABLE two_0 PARTITION OF two FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE two_1 PARTITION OF two FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		CREATE TABLE loaded AS SELECT 4 AS a, generate_series(1, 1000) AS b`)
	w := watch(t, dsn, Options{}, "Nested")
	want(t, "the parts", w.clean().Tables.Tables[0].Parts, 3)
	write(t, s, 200, `INSERT INTO "Nested" SELECT 1 + g % 2, g FROM generate_series(1, 200) g`)
	w.wantRows("at two depths", 200)
	s.Exec(t, `ANALYZE "Nested"`)
	want(t, "live tuples, which ANALYZE also notes on the parents", w.clean().Tables.Tables[0].LiveTuples, 200)

	s.Exec(t, `DROP TABLE one; ALTER TABLE "Nested" ATTACH PARTITION loaded FOR VALUES IN (4)`)
	write(t, s, 30, `CREATE TABLE three PARTITION OF "Nested" FOR VALUES IN (3); INSERT INTO "Nested" SELECT 3, generate_series(1, 30)`)
	w.wantRows("with one part dropped, one attached and one new", 30)

	w.tables = append(w.tables, model.Table{Name: "no\nsuch"})
	sample := w.any()
	if len(sample.Problems) != 1 || sample.Problems[0].Table != `no\x0asuch` || len(sample.Tables.Tables) != 1 || sample.Tables.Tables[0].RowsPerSecond == nil {
		t.Errorf("with a missing table: %+v, %+v", sample.Problems, sample.Tables)
	}
	wantQuietLog(t, s)
}

func TestDeadTuplesAndWhatHoldsThem(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG18, "autovacuum_naptime=1d", "max_prepared_transactions=1", "autovacuum_vacuum_max_threshold=400")
	write(t, s, 3000, `CREATE TABLE t (a int) PARTITION BY LIST (a);
		CREATE TABLE usual PARTITION OF t FOR VALUES IN (0);
		CREATE TABLE eager PARTITION OF t FOR VALUES IN (1) WITH (autovacuum_vacuum_threshold = 10, autovacuum_vacuum_scale_factor = 0.01);
		CREATE TABLE capped PARTITION OF t FOR VALUES IN (2) WITH (autovacuum_vacuum_scale_factor = 0.9, autovacuum_enabled = off);
		INSERT INTO t SELECT g % 3 FROM generate_series(1, 3000) g`)
	s.Exec(t, `ANALYZE t`)
	w := watch(t, dsn, Options{}, "t")
	stats := func() model.TableStats {
		table := w.clean().Tables.Tables[0]
		table.RowsPerSecond = nil
		return table
	}
	write(t, s, 2000, `UPDATE t SET a = a WHERE a < 2`)
	want(t, "the table", stats(), model.TableStats{Name: "t", Parts: 3, LiveTuples: 3000, DeadTuples: 2000, OverdueDeadTuples: 750 + 980})
	write(t, s, 1000, `UPDATE capped SET a = a`)
	want(t, "the table", stats(), model.TableStats{Name: "t", Parts: 3, LiveTuples: 3000, DeadTuples: 3000, OverdueDeadTuples: 750 + 980 + 600, AutovacuumOff: true})
	s.Exec(t, `SELECT pg_stat_reset()`)
	want(t, "live tuples after a reset", stats().LiveTuples, 3000)

	holder := func() model.VacuumHolder {
		return *w.until("a holder", func(s model.Sample) bool { return s.Vacuum.Holder != nil }).Vacuum.Holder
	}
	session := s.Connect(t)
	run(t, session, `BEGIN; SELECT pg_current_xact_id()`)
	s.Exec(t, `SELECT pg_current_xact_id()`)
	bystander := s.Connect(t)
	run(t, bystander, `BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1`)
	if got := holder(); got.Kind != model.HolderSession || got.Name != strconv.Itoa(int(session.PgConn().PID())) || got.Age != 2 || got.Seconds == nil {
		t.Errorf("the holder is %+v", got)
	}
	run(t, bystander, `COMMIT`)
	run(t, session, `PREPARE TRANSACTION E'for\tgotten'`)
	if got := holder(); got.Kind != model.HolderPrepared || got.Name != `for\x09gotten` {
		t.Errorf("the holder is %+v", got)
	}
	run(t, session, `COMMIT PREPARED E'for\tgotten'`)

	run(t, session, `SET vacuum_cost_delay = 100; SET vacuum_cost_limit = 1`)
	session.PgConn().Exec(t.Context(), `VACUUM t`)
	want(t, "the holder during a vacuum", w.until("a vacuum", func(s model.Sample) bool { return s.Tables.Tables[0].Vacuuming }).Vacuum.Holder, nil)
}

func TestWraparoundAges(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG15, "autovacuum_freeze_max_age=100000")
	w := watch(t, dsn, Options{})
	before := w.clean().Wraparound.XIDAge
	s.Exec(t, `DO $$BEGIN FOR i IN 1..20000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END$$`)
	ages := w.clean().Wraparound
	if grown := ages.XIDAge - before; grown < 20000 || grown > 20100 || ages.MultixactAge != 0 || ages.XIDFreezeAge != 100000 || ages.XIDDatabase == "" {
		t.Errorf("20,000 transactions after age %d: %+v", before, ages)
	}
}

func createChunks(t testing.TB, s *pgtest.Server, chunks int) {
	t.Helper()
	s.Exec(t, `SELECT set_chunk_time_interval('readings', interval '1 day')`)
	for first := 0; first < chunks; first += 20 {
		s.Exec(t, fmt.Sprintf(`INSERT INTO readings SELECT 's', 1, 1, now() - g * interval '24 hours' FROM generate_series(%d, %d) g`, first, first+19))
	}
}

func TestHypertableIsNeverLocked(t *testing.T) {
	t.Parallel()
	for _, f := range []pgtest.Flavor{pgtest.Timescale, pgtest.TimescaleFull} {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			s, dsn := start(t, f, "autovacuum=off")
			createChunks(t, s, 40)
			w := watch(t, dsn, Options{DiskBytes: 1 << 40}, "readings")
			w.until("every chunk's row", func(s model.Sample) bool { return s.Tables.Tables[0].LiveTuples == 40 })
			s.Exec(t, `SELECT drop_chunks('readings', (SELECT range_end FROM timescaledb_information.chunks ORDER BY 1 OFFSET 9 LIMIT 1))`)
			insertReadings(t, s, 7, 0)
			w.wantRows("after chunks were dropped", 7)
			write(t, s, 36, `UPDATE readings SET value = 1`)

			// This locks every chunk too, so a sample that asked for any lock on them would fail.
			run(t, s.Connect(t), `BEGIN; LOCK readings`)
			w = watch(t, dsn, Options{DiskBytes: 1 << 40}, "readings")
			for range 20 {
				want(t, "the chunks", w.clean().Tables.Tables[0].Parts, 30)
			}
			want(t, "sessions of the two collectors", pgtest.Value[int](t, s, `SELECT count(*) FROM pg_stat_activity WHERE usename = 'monitor'`), 2)
			wantQuietLog(t, s)
		})
	}
}
