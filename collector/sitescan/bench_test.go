package sitescan_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/collector/sitescan"
	"github.com/ingestguard/ingestguard/internal/fleettest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// BenchmarkSites times steady passes, with new rows before each, against the
// reference query. Times are medians as the client sees them. Use -benchtime 7x.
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
			conn := connect(b, fleet.Server.CreateMonitor(b))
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
			locks := peakLocks(b, fleet.Server, func() {
				for range 5 {
					scan()
				}
			})
			reference, referenceLocks := timeReference(b, conn)
			b.ReportMetric(first, "first-ms")
			b.ReportMetric(median(passes), "pass-ms")
			b.ReportMetric(float64(locks), "locks")
			b.ReportMetric(reference, "reference-ms")
			b.ReportMetric(float64(referenceLocks), "reference-locks")
			b.ReportMetric(reference/median(passes), "times-faster")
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

// peakLocks is the most locks that the monitor was seen to hold at once during work.
func peakLocks(t testing.TB, server *pgtest.Server, work func()) (peak int) {
	observer := server.Connect(t)
	done := make(chan struct{})
	var watching sync.WaitGroup
	defer watching.Wait()
	defer close(done)
	watching.Go(func() {
		for {
			var held int
			err := observer.QueryRow(t.Context(), `SELECT count(*) FROM pg_locks
				WHERE pid IN (SELECT pid FROM pg_stat_activity WHERE application_name = $1)`, pg.ApplicationName).Scan(&held)
			if err != nil {
				t.Error(err)
				return
			}
			peak = max(peak, held)
			select {
			case <-done:
				return
			default:
			}
		}
	})
	work()
	return
}

func timed(work func()) (milliseconds float64) {
	began := time.Now()
	work()
	return time.Since(began).Seconds() * 1000
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
