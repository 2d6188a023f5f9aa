package sitescan

import (
	"cmp"
	"context"
	"slices"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/queries"
)

const (
	sitesPerWalk = 5000
	sitesPerSeed = 500
	// partsPerSeed is how many parts a site's usual gap is looked for in.
	partsPerSeed = 8
	// rowsBelowFuture are shared among the sites whose newest row is dated ahead.
	rowsBelowFuture = 2000
)

// walk is a reading of a part's index from site to site.
type walk struct {
	startedAt sites.Millis
	// last is the last site read, if any.
	last *sender
}

// finishWalk finds the newest row of every site in a part.
func (w *Watcher) finishWalk(ctx context.Context, p *part) error {
	for p.walk != nil {
		start, args := "site IS NOT NULL", []any{sitesPerWalk}
		if p.walk.last != nil {
			start, args = "site "+p.index.after+" (SELECT "+w.layout.siteFrom("$2::text")+")", append(args, p.walk.last.hex)
		}
		var hidden hiddenRows
		count, last := 0, p.walk.last
		err := w.readings(ctx, func(from *sender, row sites.Row) error {
			count, last = count+1, from
			w.noteHidden(&hidden, from, row)
			return w.observeNewest(p, from, row)
		}, w.indexed(p, queries.SitesNewest, "{{start}}", start, "{{after}}", p.index.after), args...)
		if err != nil {
			return err
		}
		if err := w.lookBelow(ctx, p, hidden, rowsBelowFuture); err != nil {
			return err
		}
		if p.walk.last = last; count < sitesPerWalk {
			p.readAt, p.walk = p.walk.startedAt, nil
		}
	}
	return nil
}

func (w *Watcher) indexed(p *part, template string, pairs ...string) string {
	return w.layout.statement(template, append(pairs, "{{rows}}", w.rows(p), "{{order}}", p.index.order)...)
}

func (w *Watcher) observeNewest(p *part, from *sender, row sites.Row) error {
	row.Since, row.Alone = p.readAt, p.readAt == 0
	return w.observe(p, from, row)
}

// hiddenRows lists sites whose latest row may not have been seen, and the times below which to look for it.
type hiddenRows struct {
	sites  []string
	before []float64
}

func (w *Watcher) noteHidden(hidden *hiddenRows, from *sender, row sites.Row) {
	fresh := row.Received == 0 || w.now-row.Received <= w.interval
	if row.Device <= w.now || fresh && row.Device <= w.now+w.tracker.Tolerance() {
		return
	}
	hidden.sites, hidden.before = append(hidden.sites, from.hex), append(hidden.before, w.now.Seconds())
	if !fresh {
		// The site's other rows may be ahead as well, only by less.
		hidden.sites, hidden.before = append(hidden.sites, from.hex), append(hidden.before, (row.Device-1).Seconds())
	}
}

// lookBelow shares rows out among the lookups, at least one to each.
func (w *Watcher) lookBelow(ctx context.Context, p *part, hidden hiddenRows, rows int) error {
	if len(hidden.sites) == 0 {
		return nil
	}
	visit := func(from *sender, row sites.Row) error { return w.observeNewest(p, from, row) }
	return w.readings(ctx, visit, w.indexed(p, queries.SitesBelow),
		hidden.sites, hidden.before, max(rows/len(hidden.sites), 1))
}

// seed looks up the usual gap of newly found sites, from each one's newest part backwards.
func (w *Watcher) seed(ctx context.Context) error {
	if len(w.unseeded) == 0 {
		return nil
	}
	parts := w.partsWhere(func(p *part) bool { return p.newest > 0 && p.index != nil && p.described })
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(b.newest, a.newest) })
	waiting := make(map[*part][]*sender, len(parts))
	for _, p := range parts {
		waiting[p] = nil
	}
	for _, from := range w.unseeded {
		if queue, readable := waiting[from.home]; readable {
			waiting[from.home] = append(queue, from)
		} else {
			delete(w.unseeded, from.name)
		}
	}
	for i, p := range parts {
		for batch := range slices.Chunk(waiting[p], sitesPerSeed) {
			settled, err := w.recall(ctx, p, batch)
			if err != nil {
				return dropped(p, err)
			}
			for _, from := range batch {
				if from.partsTried++; settled[from] || from.partsTried == partsPerSeed || i == len(parts)-1 {
					delete(w.unseeded, from.name)
					continue
				}
				from.home = parts[i+1]
				waiting[from.home] = append(waiting[from.home], from)
			}
		}
	}
	return nil
}

// recall walks back through the rows of some sites, and says whose usual gap that settled.
func (w *Watcher) recall(ctx context.Context, p *part, batch []*sender) (map[*sender]bool, error) {
	ids := make([]string, len(batch))
	for i, from := range batch {
		ids[i] = from.hex
	}
	history := make(map[*sender][]sites.Row, len(batch))
	err := w.readings(ctx, func(from *sender, row sites.Row) error {
		history[from] = append(history[from], row)
		return nil
	}, w.indexed(p, queries.SitesHistory), ids, w.tracker.Step().Seconds(), sites.GapsNeeded)
	if err != nil {
		return nil, err
	}
	settled := make(map[*sender]bool, len(history))
	for from, rows := range history {
		if settled[from], err = w.tracker.Recall(rows); err != nil {
			return nil, err
		}
	}
	return settled, nil
}
