package collector

import (
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// BenchmarkSample times whole samples of 1,000 chunks, which bounds the database's
// share. Its own active_time would flatter: of a batch it counts only the last statement.
func BenchmarkSample(b *testing.B) {
	s := pgtest.Start(b, pgtest.Timescale, "autovacuum=off", "max_locks_per_transaction=256")
	s.CreateReadings(b)
	createChunks(b, s, 1000)
	s.Exec(b, `ANALYZE`)
	w := watch(b, s.CreateMonitor(b), Options{}, "readings")
	w.step = time.Minute
	measure := func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			w.clean()
		}
	}
	w.clean()
	b.Run("append-only", measure)
	s.Exec(b, `UPDATE readings SET value = 1`)
	w.until("dead tuples", func(s model.Sample) bool { return s.Tables.Tables[0].DeadTuples == 1000 })
	b.Run("dead-tuples-in-every-chunk", measure)
}
