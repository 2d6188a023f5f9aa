package sitescan

import (
	"cmp"
	"context"
	"slices"

	"github.com/ingestguard/ingestguard/collector/sites"
)

// readChanges looks at every stale part, and at those of the suspects whose size changed.
func (w *Watcher) readChanges(ctx context.Context, suspects []*part) error {
	isStale := func(p *part) bool { return p.stale }
	if err := w.measure(ctx, w.partsWhere(isStale), true); err != nil {
		return err
	}
	if err := w.measure(ctx, suspects, false); err != nil {
		return err
	}
	if err := w.describe(ctx); err != nil {
		return err
	}
	// Parts that take rows come before a first look at the rest, however long that takes.
	changed := w.partsWhere(isStale)
	slices.SortStableFunc(changed, func(a, b *part) int { return cmp.Compare(b.heard, a.heard) })
	for _, p := range changed {
		if err := w.look(ctx, p); err != nil {
			return dropped(p, err)
		}
		if p.walk != nil && w.now-p.heard <= w.tracker.ShortestLimit() {
			if err := w.finishWalk(ctx, p); err != nil {
				return dropped(p, err)
			}
		}
	}
	return nil
}

// partsBeforeSeeding lets sites in the newest parts be judged while a long history is still being read.
const partsBeforeSeeding = 4

// readBacklog reads what the looks left, the most recently written part first.
func (w *Watcher) readBacklog(ctx context.Context) error {
	backlog := w.partsWhere((*part).backlog)
	slices.SortStableFunc(backlog, func(a, b *part) int { return cmp.Compare(b.unreadBound(), a.unreadBound()) })
	for i, p := range backlog {
		if i == partsBeforeSeeding {
			if err := w.seed(ctx); err != nil {
				return err
			}
		}
		for _, finish := range []func(context.Context, *part) error{w.finishWalk, w.readOldPages, w.readColumnstore} {
			if err := finish(ctx, p); err != nil {
				return dropped(p, err)
			}
		}
	}
	return w.seed(ctx)
}

// unreadBound is the latest arrival that the unread rows of a part can have, and 0 if there are none.
func (p *part) unreadBound() (bound sites.Millis) {
	if p.stale {
		return farFuture
	}
	if p.walk != nil || p.unreadPages > 0 {
		bound = p.unreadUntil
	}
	if p.columnstore.unread() {
		bound = max(bound, p.columnstore.until)
	}
	return bound
}

// unconfirmed finds the sites that have run out of time since a part in which
// their next row could be was last read, and those parts.
func (w *Watcher) unconfirmed() (parts []*part, ids map[string]bool) {
	overdue := w.tracker.Overdue()
	ids = map[string]bool{}
	for _, p := range w.parts {
		if p.readAt == w.now || p.walk != nil {
			continue
		}
		doubted := false
		for _, claim := range overdue {
			mayHoldNext := p.newest >= claim.Newest || p.newest == 0 && p.columnstore == nil
			if mayHoldNext && p.readAt < claim.Due {
				doubted, ids[claim.Site] = true, true
			}
		}
		if doubted {
			parts = append(parts, p)
		}
	}
	return parts, ids
}

// certainty says which claims the rows not yet read cannot overturn.
func (w *Watcher) certainty() func(sites.Claim) bool {
	var unreadUntil sites.Millis
	for _, p := range w.parts {
		unreadUntil = max(unreadUntil, p.unreadBound())
	}
	_, unconfirmed := w.unconfirmed()
	return func(claim sites.Claim) bool {
		if unreadUntil > 0 && unreadUntil >= claim.From || w.unseeded[claim.Site] != nil {
			return false
		}
		return claim.Due == 0 || claim.Due <= w.completeUntil && !unconfirmed[claim.Site]
	}
}
