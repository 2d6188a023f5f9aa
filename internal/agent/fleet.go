package agent

import (
	"context"
	"maps"
	"slices"
	"time"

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
// when it goes missing, so that its sites read unknown rather than vanish.
type fleet struct {
	conn       *pg.Conn
	interval   time.Duration
	remembered map[string]sites.Memory
	tables     []fleetTable
}

type fleetTable struct {
	table   model.Table
	watcher *sitescan.Watcher
}

func newFleet(conn *pg.Conn, interval time.Duration, remembered map[string]sites.Memory) *fleet {
	return &fleet{conn: conn, interval: interval, remembered: remembered}
}

func (f *fleet) scan(ctx context.Context, now time.Time, tables []model.Table) ([]model.Site, []model.Problem) {
	for _, table := range tables {
		if table.SiteColumn != "" {
			f.watch(table)
		}
	}
	all, problems := []model.Site{}, []model.Problem(nil)
	for _, t := range f.tables {
		ctx, cancel := context.WithTimeout(ctx, min(max(f.interval/2, leastScanTime), mostScanTime))
		found, failed := t.watcher.Scan(ctx, now)
		cancel()
		all, problems = append(all, found...), append(problems, failed...)
	}
	return all, problems
}

// watch starts to watch a table, or starts again if its columns have changed.
func (f *fleet) watch(table model.Table) {
	i := slices.IndexFunc(f.tables, func(t fleetTable) bool { return t.table.Name == table.Name })
	switch {
	case i < 0:
		f.tables = append(f.tables, fleetTable{table, sitescan.New(f.conn, table, f.interval, f.remembered[table.Name])})
		delete(f.remembered, table.Name)
	case f.tables[i].table != table:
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

func (f *fleet) memory() map[string]sites.Memory {
	all := map[string]sites.Memory{}
	maps.Copy(all, f.remembered)
	for _, t := range f.tables {
		all[t.table.Name] = t.watcher.Memory()
	}
	return all
}
