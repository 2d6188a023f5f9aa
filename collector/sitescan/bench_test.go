package sitescan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"gonum.org/v1/gonum/stat"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/collector/sitescan"
	"github.com/ingestguard/ingestguard/internal/fleettest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// BenchmarkSites times steady passes, with new rows before each, against the
// reference query, as the client sees them. Every fifth pass costs more, so the
// passes' time is a mean; use -benchtime 10x.
func BenchmarkSites(b *testing.B) {
	for _, c := range []struct {
		size        fleettest.Size
		rowsPerSite int
	}{
		{fleettest.Size{Chunks: 1000, Sites: 1000, SitesPerChunk: 1000}, 1},
		{fleettest.Size{Chunks: 1000, Sites: 1000, SitesPerChunk: 100}, 300},
		{fleettest.Size{Chunks: 400, Sites: 10_000, SitesPerChunk: 9500, Silent: 500, SilentDays: 365}, 1},
		// Too many new rows to read, as in the walk that every fifth sample makes.
		{fleettest.Size{Chunks: 400, Sites: 10_000, SitesPerChunk: 100, Silent: 500, SilentDays: 365}, 10},
		// The reference query's best case: small indexes, and half as many to go through.
		{fleettest.Size{Chunks: 400, Sites: 10_000, SitesPerChunk: 100, Silent: 500, SilentDays: 4}, 1},
		{fleettest.Size{Chunks: 400, Sites: 100_000, SitesPerChunk: 9500, Silent: 5000, SilentDays: 365}, 1},
	} {
		name := fmt.Sprintf("sites=%d/chunks=%d/per_chunk=%d/silent_days=%d/rows=%d",
			c.size.Sites, c.size.Chunks, c.size.SitesPerChunk, c.size.SilentDays, c.rowsPerSite)
		b.Run(name, func(b *testing.B) {
			fleet := fleettest.Start(b, c.size)
			conn := pgtest.Open(b, fleet.Server.CreateMonitor(b))
			watcher := sitescan.New(conn, fleet.Table(), time.Minute, sites.Memory{})
			scan := func() {
				found, problems := watcher.Scan(b.Context(), time.Now())
				if len(problems) > 0 || count(found, model.SiteSilent) != c.size.Silent || count(found, model.SiteLive) != c.size.Sites-c.size.Silent {
					b.Fatalf("%d silent and %d live; problems: %v", count(found, model.SiteSilent), count(found, model.SiteLive), problems)
				}
			}
			first := timed(scan)
			var passes []float64
			for b.Loop() {
				b.StopTimer()
				fleet.WriteRound(b, c.rowsPerSite)
				b.StartTimer()
				passes = append(passes, timed(scan))
			}
			locks := fleettest.PeakLocks(b, fleet.Server, func() {
				for range 5 {
					scan()
				}
			})
			reference, referenceLocks := timeReference(b, conn)
			b.ReportMetric(first, "first-ms")
			b.ReportMetric(stat.Mean(passes, nil), "pass-ms")
			b.ReportMetric(float64(locks), "locks")
			b.ReportMetric(reference, "reference-ms")
			b.ReportMetric(float64(referenceLocks), "reference-locks")
			b.ReportMetric(reference/stat.Mean(passes, nil), "times-faster")
		})
	}
}

// timeReference runs the reference query on the scan's own connection, with the
// same settings, and leaves out the first run, which fills the caches.
func timeReference(b *testing.B, conn *pg.Conn) (milliseconds float64, locks int) {
	var runs []float64
	for range 4 {
		runs = append(runs, timed(func() {
			err := conn.Read(b.Context(), 10*time.Minute, func(batch *pgx.Batch) {
				batch.Queue(fleettest.ReferenceQuery)
				batch.Queue(`SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()`).QueryRow(func(row pgx.Row) error { return row.Scan(&locks) })
			})
			if err != nil {
				b.Fatal(err)
			}
		}))
	}
	return median(runs[1:]), locks
}

func timed(work func()) (milliseconds float64) {
	began := time.Now()
	work()
	return time.Since(began).Seconds() * 1000
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
