package agent

import (
	"context"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/collector/schema"
	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/collector/sitescan"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// A sample waits for its site scans for half an interval, within these bounds.
// A scan that needs longer goes on in the next sample.
const (
	leastScanTime = 2 * time.Second
	mostScanTime  = 10 * time.Second
)

// fleet watches the sites of all of a target's tables. A table stays watched
// when it or its columns go missing, across restarts too, so that its sites read
// unknown rather than vanish. Only the config takes a table away.
type fleet struct {
	conn     *pg.Conn
	interval time.Duration
	tables   []fleetTable
}

type fleetTable struct {
	table   model.Table
	watcher *sitescan.Watcher
}

func newFleet(conn *pg.Conn, interval time.Duration, configured []model.Table, remembered []tableMemory) *fleet {
	f := &fleet{conn: conn, interval: interval}
	for _, m := range remembered {
		wanted := func(t model.Table) bool { return t.Name == m.Table.Name && t.SiteColumn != schema.None }
		if len(configured) == 0 || slices.ContainsFunc(configured, wanted) {
			f.tables = append(f.tables, fleetTable{m.Table, sitescan.New(conn, m.Table, interval, m.Sites)})
		}
	}
	return f
}

func (f *fleet) scan(ctx context.Context, now time.Time, layouts []schema.Layout) ([]model.Site, []model.Problem) {
	for _, layout := range layouts {
		if layout.SiteColumn != "" {
			f.watch(layout)
		}
	}
	all, problems := []model.Site{}, []model.Problem(nil)
	for _, t := range f.tables {
		ctx, cancel := context.WithTimeout(ctx, min(max(f.interval/2, leastScanTime), mostScanTime))
		found, failed := t.watcher.Scan(ctx, now)
		cancel()
		if !slices.ContainsFunc(layouts, func(l schema.Layout) bool { return l.Name == t.table.Name }) {
			for i := range failed {
				failed[i].Fix += " To stop watching this table, list the others under `tables` in the config."
			}
		}
		all, problems = append(all, found...), append(problems, failed...)
	}
	return all, problems
}

// watch starts to watch a table, or starts again if its columns have changed.
func (f *fleet) watch(layout schema.Layout) {
	table := layout.Table
	i := slices.IndexFunc(f.tables, func(t fleetTable) bool { return t.table.Name == table.Name })
	if i < 0 {
		f.tables = append(f.tables, fleetTable{table, sitescan.New(f.conn, table, f.interval, sites.Memory{})})
		return
	}
	if table.KnownSites == "" && layout.Sites.OID != 0 {
		// The list is there but may not be read. If it was in use, that is a failure to report.
		table.KnownSites = f.tables[i].table.KnownSites
	}
	if f.tables[i].table != table {
		f.tables[i] = fleetTable{table, sitescan.New(f.conn, table, f.interval, f.tables[i].watcher.Memory())}
	}
}

func (f *fleet) outage(now time.Time) []model.Site {
	all := []model.Site{}
	for _, t := range f.tables {
		all = append(all, t.watcher.Outage(now)...)
	}
	return all
}

func (f *fleet) forget(id string) {
	for _, t := range f.tables {
		t.watcher.Forget(id)
	}
}

func (f *fleet) memory() []tableMemory {
	var all []tableMemory
	for _, t := range f.tables {
		all = append(all, tableMemory{t.table, t.watcher.Memory()})
	}
	return all
}
