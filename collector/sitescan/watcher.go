// Package sitescan finds out when each site of a table was last heard, at a cost
// that follows the number of sites and not the number of chunks or rows.
package sitescan

import (
	"context"
	"time"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// Watcher follows the sites of one table. It is for one goroutine.
type Watcher struct{ tracker *sites.Tracker }

// New prepares to watch a table, starting from what an earlier run remembered.
func New(_ *pg.Conn, table model.Table, interval time.Duration, memory sites.Memory) *Watcher {
	return &Watcher{tracker: sites.New(table, interval, memory)}
}

// Scan makes one pass.
func (w *Watcher) Scan(context.Context, time.Time) ([]model.Site, []model.Problem) {
	return w.tracker.Unknown(), []model.Problem{{Source: model.SourceSites, Cause: "this build does not read sites"}}
}

// Outage notes that the database is down.
func (w *Watcher) Outage(time.Time) []model.Site {
	w.tracker.Outage()
	return w.tracker.Unknown()
}

// Forget hides a site until it sends again, and reports whether it was shown.
func (w *Watcher) Forget(id string) bool { return w.tracker.Forget(id) }

// Memory is what to hand to New after a restart.
func (w *Watcher) Memory() sites.Memory { return w.tracker.Memory() }
