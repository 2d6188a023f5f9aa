package fleettest

import (
	"sync"
	"testing"

	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// PeakLocks is the most locks that the monitor was seen to hold at once during work.
func PeakLocks(t testing.TB, server *pgtest.Server, work func()) (peak int) {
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
