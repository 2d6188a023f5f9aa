package sitescan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

// part is a chunk, a partition or the table itself.
type part struct {
	oid      int64
	root     bool
	listedAt sites.Millis

	described bool
	// name is the relation to read it from, and filter what narrows that to this part.
	name, filter string
	index        *index
	columnstore  *columnstore

	// writes is its insert and update counter, and holes whether new rows can land in old pages.
	writes       int64
	holes, reset bool
	// stale is true when it may have rows that are newer than the last look.
	stale bool
	// turn is true when it is to be read unless it is locked.
	turn bool
	// size is its length now, and pages its length at the last look.
	size, pages int64
	looked      bool
	// readAt is the start of the last reading that would have found any site's newest row.
	readAt sites.Millis

	// walk is an unfinished reading of the index, and unreadPages counts the first pages, still unread, of a part without one.
	walk        *walk
	unreadPages int64
	// unreadUntil is the latest arrival that those can hold, and unreadSince when the pages were last read, if ever.
	unreadUntil, unreadSince sites.Millis

	// The latest arrival, the newest device time, and the newest that was not in the future.
	heard, newest, newestPast sites.Millis
}

func (p *part) backlog() bool {
	return p.walk != nil || p.unreadPages > 0 || p.columnstore.unread()
}

// rows is the part as the queries see it. On a compressed chunk, ONLY gives the rows that are not compressed.
func (w *Watcher) rows(p *part) string {
	only := "ONLY "
	if p.filter != "" {
		only = ""
	}
	return fmt.Sprintf("(SELECT ctid AS place, %s FROM %s%s%s) AS part", w.layout.columns(), only, p.name, p.filter)
}

// begin reads the server's clock and the table's parts, and marks those whose counters moved.
func (w *Watcher) begin(ctx context.Context) error {
	if err := w.resolve(ctx); err != nil {
		return err
	}
	var now, startedAt int64
	var standby, counting bool
	err := w.read(ctx, func(batch *pgx.Batch) {
		batch.Queue(queries.SitesClock).QueryRow(func(row pgx.Row) error {
			err := row.Scan(&now, &startedAt, &standby, &counting)
			w.now = sites.Millis(now)
			return err
		})
		batch.Queue(queries.SitesParts, int64(w.layout.relation.OID)).Query(eachRow(w.notePart))
	})
	if err != nil {
		return err
	}
	w.parts = slices.DeleteFunc(w.parts, func(p *part) bool {
		if p.listedAt != w.now {
			delete(w.byOID, p.oid)
		}
		return p.listedAt != w.now
	})
	slices.SortFunc(w.parts, func(a, b *part) int { return cmp.Compare(b.oid, a.oid) })
	w.previous, w.completeUntil, w.hinted = w.now, w.now, counting && !standby
	w.tracker.Begin(w.now, sites.Millis(startedAt))
	if !standby {
		return nil
	}
	replayed, err := catalog[struct{ CompleteUntil int64 }](ctx, w, queries.SitesStandby)
	if pg.Code(err) == pg.NotSupported {
		return nil // Aurora's replicas share the primary's storage.
	}
	for _, row := range replayed {
		w.completeUntil = sites.Millis(row.CompleteUntil)
	}
	return err
}

func (w *Watcher) notePart(values [][]byte) error {
	var numbers [4]int64
	for i := range numbers {
		var err error
		if numbers[i], err = strconv.ParseInt(string(values[i]), 10, 64); err != nil {
			return err
		}
	}
	oid, inserted, updated, deleted := numbers[0], numbers[1], numbers[2], numbers[3]
	p := w.byOID[oid]
	if p == nil {
		p = &part{oid: oid, root: oid == int64(w.layout.relation.OID), stale: true, readAt: w.previous}
		w.byOID[oid], w.parts = p, append(w.parts, p)
	}
	if writes := inserted + updated; writes != p.writes {
		// A counter that fell to 0 says nothing, so the part's size has to.
		p.writes, p.stale, p.reset = writes, p.stale || writes > 0, writes == 0
	}
	p.listedAt, p.holes = w.now, p.holes || updated+deleted > 0
	return nil
}

// emptyPartsWatched is how many empty parts, such as next month's partitions, are measured in every pass.
const emptyPartsWatched = 16

// suspects marks the parts that are read whatever their counters say, and
// returns those that are read if their size has changed.
func (w *Watcher) suspects() (measure []*part) {
	if len(w.parts) == 0 {
		return nil
	}
	// Counters run some seconds late, so the parts where rows last went are always read.
	slices.MaxFunc(w.parts, func(a, b *part) int { return cmp.Compare(a.heard, b.heard) }).stale = true
	slices.MaxFunc(w.parts, func(a, b *part) int { return cmp.Compare(a.newestPast, b.newestPast) }).stale = true
	empty := 0
	var longestUnread *part
	for _, p := range w.parts {
		if p.pages == 0 && p.columnstore == nil {
			empty++
		}
		if !w.hinted && w.now-p.heard <= w.tracker.ShortestLimit() {
			p.stale = true
		}
		if p.stale {
			continue
		}
		if !w.hinted || p.reset || p.pages == 0 && p.columnstore == nil && empty <= emptyPartsWatched {
			measure = append(measure, p)
		}
		if p.pages > 0 && (longestUnread == nil || p.readAt < longestUnread.readAt) {
			longestUnread = p
		}
	}
	if !w.hinted && longestUnread != nil {
		// A few rows fit in a part without making it longer, so each has its turn.
		longestUnread.turn = true
	}
	return measure
}

// measure reads the size of parts, and marks those in which it changed. A part
// that is locked fails the pass only if it is needed.
func (w *Watcher) measure(ctx context.Context, parts []*part, needed bool) error {
	for batch := range slices.Chunk(parts, 1000) {
		sizes, err := catalog[struct {
			OID   int64
			Pages *int64
		}](ctx, w, queries.SitesSizes, oids(batch), !needed)
		if err != nil {
			return err
		}
		for _, size := range sizes {
			p := w.byOID[size.OID]
			switch {
			case size.Pages == nil:
				p.stale = false
			case *size.Pages < p.pages:
				// Truncated, rewritten or compressed: nothing is where it was.
				*p = part{oid: p.oid, root: p.root, listedAt: p.listedAt, writes: p.writes, size: *size.Pages, stale: true}
			default:
				p.size, p.stale = *size.Pages, p.stale || p.turn || *size.Pages != p.pages
				p.reset, p.turn = false, false
			}
		}
	}
	return nil
}

type description struct {
	OID                    int64
	Name                   string
	Granted                bool
	SiteOption, TimeOption *int16
}

// describe finds how to read the parts that need reading. One without an index is asked again each time.
func (w *Watcher) describe(ctx context.Context) error {
	wanted := w.partsWhere(func(p *part) bool {
		return (p.stale || p.backlog()) && (!p.described || p.index == nil && p.size > 0)
	})
	if len(wanted) == 0 {
		return nil
	}
	descriptions, err := catalog[description](ctx, w, queries.SitesDescribe, oids(wanted), w.layout.site.Name, w.layout.device.Name)
	if err != nil {
		return err
	}
	var compressed map[string]*columnstore
	if w.layout.site.Timescale && slices.ContainsFunc(wanted, func(p *part) bool { return !p.looked && !p.root }) {
		if compressed, err = w.compressedChunks(ctx); err != nil {
			return err
		}
	}
	for _, found := range descriptions {
		p := w.byOID[found.OID]
		p.name, p.filter, p.index = found.Name, "", nil
		if found.SiteOption != nil {
			p.index = newIndex(*found.SiteOption, *found.TimeOption)
		} else if p.walk != nil {
			p.walk, p.unreadPages = nil, p.pages
		}
		if !p.looked && p.columnstore == nil {
			p.columnstore = compressed[found.Name]
		}
		if !found.Granted && !p.root {
			if err := w.readThroughParent(ctx, p); err != nil {
				return err
			}
		}
		p.described = true
	}
	if slices.ContainsFunc(wanted, func(p *part) bool { return !p.described }) {
		return errOutOfTime // Dropped since it was listed; the next pass will not list it.
	}
	return nil
}

func (w *Watcher) readThroughParent(ctx context.Context, p *part) error {
	p.name, p.filter = w.layout.relation.SQL(), fmt.Sprintf(" WHERE tableoid = '%d'::oid", p.oid)
	conditions, err := catalog[struct{ Condition string }](ctx, w, queries.SitesConstraint, p.oid)
	for _, row := range conditions {
		p.filter += " AND " + row.Condition
	}
	return err
}

// dropped turns the loss of a part to retention, between listing and reading, into an unfinished pass.
func dropped(p *part, err error) error {
	if !p.root && pg.Code(err) == pg.UndefinedTable {
		p.described = false
		return errors.Join(errOutOfTime, err)
	}
	return err
}

func (w *Watcher) partsWhere(keep func(*part) bool) []*part {
	var kept []*part
	for _, p := range w.parts {
		if keep(p) {
			kept = append(kept, p)
		}
	}
	return kept
}

func oids(parts []*part) []int64 {
	out := make([]int64, len(parts))
	for i, p := range parts {
		out[i] = p.oid
	}
	return out
}
