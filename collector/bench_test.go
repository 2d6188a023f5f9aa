package collector

import (
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// BenchmarkSample reports the time for which the server's session was not idle as db-ms/op.
func BenchmarkSample(b *testing.B) {
	s := pgtest.Start(b, pgtest.Timescale)
	s.CreateReadings(b)
	createChunks(b, s, 1000)
	s.Exec(b, `ANALYZE`)
	w := watch(b, s.CreateMonitor(b), Options{}, "readings")
	busy := func() float64 {
		w.conn.Close() // A session reports its time when it ends.
		pgtest.Eventually(b, "the session to end", func() bool {
			return pgtest.Value[int](b, s, `SELECT count(*) FROM pg_stat_activity WHERE usename = 'monitor'`) == 0
		})
		return pgtest.Value[float64](b, s, `SELECT active_time + idle_in_transaction_time FROM pg_stat_database WHERE datname = current_database()`)
	}
	w.step = time.Minute
	before := busy()
	b.ReportAllocs()
	for b.Loop() {
		w.clean()
	}
	b.ReportMetric((busy()-before)/float64(b.N), "db-ms/op")
}
