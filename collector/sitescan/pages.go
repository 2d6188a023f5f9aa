package sitescan

import (
	"context"
	"fmt"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/queries"
)

const (
	// tailPages at the end of a part are read whole, and sampledRows are picked from the other new pages.
	tailPages   = 48
	sampledRows = 384
	// firstSampledPages is how far back the sample goes when it is not known which pages are new.
	firstSampledPages = 4096
	// sitesPerPage is about how many sites can be looked up in the time that a page takes.
	sitesPerPage = 50

	// A part with no index is read pagesPerStatement at a time, and up to pagesPerPass in a pass.
	pagesPerStatement = 2048
	pagesPerPass      = 65536
	// overlapPages are read twice: PostgreSQL adds up to this many at once and
	// fills them later, and a row can be committed after its page was read.
	overlapPages = 512
)

// span is a piece of a part to read by page number.
type span struct {
	from, to int64
	// sampleFrom, if below from, is where a sample of single rows starts.
	sampleFrom int64
	// oddOnly leaves out the rows that are on time, which the index gives more cheaply.
	oddOnly bool
	// allNew is true when the span holds all the pages added since the last look.
	allNew bool
	since  sites.Millis
}

// look reads the pages where a part's new rows are. That finds late rows behind
// a site's live ones, which the index hides, and dates the rest of the part.
func (w *Watcher) look(ctx context.Context, p *part) error {
	var err error
	switch {
	case p.size == 0:
		p.readAt = w.now
	case !p.looked || p.pages == 0:
		err = w.firstLook(ctx, p)
	case p.index != nil:
		err = w.lookAgain(ctx, p)
	default:
		return w.readNewPages(ctx, p)
	}
	if err == nil {
		p.pages, p.looked, p.stale = p.size, true, false
	}
	return err
}

func (w *Watcher) firstLook(ctx context.Context, p *part) error {
	tail := max(p.size-tailPages, 0)
	piece := span{from: tail, to: p.size, sampleFrom: tail, since: p.readAt}
	if p.index != nil {
		piece.sampleFrom = max(tail-firstSampledPages, 0)
	}
	latest, err := w.readSpan(ctx, p, piece)
	if err != nil {
		return err
	}
	p.unreadUntil = w.boundBefore(p, latest)
	if p.index != nil && tail > 0 {
		p.walk = &walk{startedAt: w.now}
	} else {
		p.unreadPages, p.readAt = tail, w.now
	}
	return nil
}

// boundBefore is the latest arrival in the pages before those whose latest is given.
func (w *Watcher) boundBefore(p *part, latest sites.Millis) sites.Millis {
	if latest == 0 || p.holes || p.root {
		return farFuture
	}
	return latest + w.tracker.ShortestLimit()
}

func (w *Watcher) lookAgain(ctx context.Context, p *part) error {
	if done, err := w.readFewPages(ctx, p); done || err != nil {
		return err
	}
	piece := span{
		from: max(p.size-tailPages, 0), to: p.size, sampleFrom: max(p.pages-tailPages, 0),
		oddOnly: w.layout.received.Name != "", since: p.readAt,
	}
	if p.holes && p.size == p.pages {
		piece.sampleFrom = 0
	}
	if _, err := w.readSpan(ctx, p, piece); err != nil {
		return err
	}
	if p.walk == nil {
		p.walk = &walk{startedAt: w.now}
	}
	p.unreadUntil = farFuture
	return nil
}

// readFewPages spares the walk where sites send a row or two a sample, since a
// page is read in less time than its sites are looked up. Sites that are not in
// the new pages are looked up all the same. It leaves readAt alone, so that a
// walk still confirms each silence, and now and then finds a new site in an old page.
func (w *Watcher) readFewPages(ctx context.Context, p *part) (done bool, err error) {
	grown := p.size - p.pages
	if grown == 0 || grown*sitesPerPage > int64(len(w.senders)) || p.walk != nil ||
		w.layout.received.Name == "" || w.now-p.readAt >= w.tracker.ShortestLimit() {
		return false, nil
	}
	from := p.pages - 1
	if _, err := w.readSpan(ctx, p, span{from: from, to: p.size, sampleFrom: from, since: p.readAt, allNew: true}); err != nil {
		return false, err
	}
	var missing hiddenRows
	for _, known := range w.senders {
		if known.appendedAt != w.now {
			missing.sites, missing.before = append(missing.sites, known.hex), append(missing.before, w.now.Seconds())
		}
	}
	if len(missing.sites) > len(w.senders)/2 {
		return false, nil
	}
	return true, w.lookBelow(ctx, p, missing, 1)
}

// readNewPages stands in for the index. The part stays stale if the pass's allowance runs out.
func (w *Watcher) readNewPages(ctx context.Context, p *part) error {
	for from := max(p.pages-overlapPages, 0); from < p.size; from += pagesPerStatement {
		if w.pagesLeft <= 0 {
			return nil
		}
		to := min(from+pagesPerStatement, p.size)
		if _, err := w.readSpan(ctx, p, span{from: from, to: to, sampleFrom: from, since: p.readAt}); err != nil {
			return err
		}
		p.pages, w.pagesLeft = max(p.pages, to), w.pagesLeft-(to-from)
	}
	if p.holes && p.unreadPages == 0 {
		p.unreadPages, p.unreadUntil, p.unreadSince = max(p.size-overlapPages, 0), farFuture, p.readAt
	}
	p.stale, p.readAt = false, w.now
	return nil
}

// readOldPages works back towards the start of a part that has no index.
func (w *Watcher) readOldPages(ctx context.Context, p *part) error {
	if p.unreadPages > 0 && p.index != nil {
		p.unreadPages, p.walk = 0, &walk{startedAt: w.now}
		return w.finishWalk(ctx, p)
	}
	for p.unreadPages > 0 && w.pagesLeft > 0 {
		from := max(p.unreadPages-pagesPerStatement, 0)
		latest, err := w.readSpan(ctx, p, span{from: from, to: p.unreadPages, sampleFrom: from, since: p.unreadSince})
		if err != nil {
			return err
		}
		w.pagesLeft -= p.unreadPages - from
		p.unreadPages, p.unreadUntil = from, w.boundBefore(p, latest)
	}
	return nil
}

// readSpan returns the latest arrival among the rows that it found.
func (w *Watcher) readSpan(ctx context.Context, p *part, piece span) (latest sites.Millis, err error) {
	ahead, late := -w.tracker.Tolerance().Seconds(), w.tracker.ShortestLimit().Seconds()
	lagEdges := []float64{ahead, late, 3 * late, 9 * late, 27 * late, 81 * late}
	if !piece.oddOnly {
		ahead, late = 1, 0
	}
	// Without an index, these rows are all there is to learn usual gaps from.
	gapsFrom := farFuture
	if p.index == nil {
		gapsFrom = w.now - 2*sites.LongestLimit
	}
	appendedFrom := p.pages
	if piece.since == 0 {
		appendedFrom = p.size
	}
	visit := func(from *sender, row sites.Row) error {
		at := row.Received
		if at == 0 {
			at = row.Device
		}
		latest = max(latest, at)
		row.Since, row.Alone = piece.since, at < gapsFrom && !piece.allNew
		if row.Appended {
			from.appendedAt = w.now
		}
		return w.observe(p, from, row)
	}
	err = w.readings(ctx, visit, w.layout.statement(queries.SitesPages, "{{rows}}", w.rows(p)),
		place(piece.from, 0), place(piece.to, 0), sample(piece.sampleFrom, piece.from), place(appendedFrom, 0),
		lagEdges, w.tracker.Step().Seconds(), gapsFrom.Seconds(), ahead, late)
	return latest, err
}

// sample spreads places evenly over pages. It keeps to the first rows of a page, which even wide rows fill.
func sample(from, to int64) []string {
	const rowsPerPage = 16
	count := max(min(sampledRows, (to-from)*rowsPerPage), 0)
	places := make([]string, count)
	for i := range count {
		places[i] = place(from+i*(to-from)/count, 1+i%rowsPerPage)
	}
	return places
}

func place(page, row int64) string { return fmt.Sprintf("(%d,%d)", page, row) }
