// Package sitescan finds out when each site of a table was last heard, at a cost
// that follows the number of sites and not the number of chunks or rows.
//
// It reads one chunk or partition (a "part") in each transaction, and after the
// first pass only the parts that may have changed.
package sitescan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// Watcher follows the sites of one table. It is for one goroutine.
type Watcher struct {
	conn     *pg.Conn
	table    model.Table
	interval sites.Millis
	tracker  *sites.Tracker

	layout *layout
	byOID  map[int64]*part
	// parts are in order of creation, newest first.
	parts []*part
	// senders holds the sites found in the table, by their id in hex; unseeded
	// holds those whose usual gap has not been looked up yet, by their id as shown.
	senders, unseeded map[string]*sender
	// listed stands for the known sites that the tracker has; nil if the last try failed.
	listed *listDigest

	// The server's time in this pass and the one before.
	now, previous sites.Millis
	// completeUntil is the time up to which the server holds all rows; a standby may be behind.
	completeUntil sites.Millis
	// hinted is true when the insert counters move with the rows.
	hinted bool
	// pagesLeft is what this pass may still read of parts that have no index.
	pagesLeft int64
}

// New prepares to watch a table, starting from what an earlier run remembered.
func New(conn *pg.Conn, table model.Table, interval time.Duration, memory sites.Memory) *Watcher {
	return &Watcher{
		conn:     conn,
		table:    table,
		interval: sites.Millis(interval.Milliseconds()),
		tracker:  sites.New(table, interval, memory),
		senders:  map[string]*sender{},
		unseeded: map[string]*sender{},
	}
}

// Scan makes one pass and returns every site, sorted by id. What it cannot
// finish before ctx's deadline it takes up in the next call. It goes by the
// server's clock, not the caller's.
func (w *Watcher) Scan(ctx context.Context, _ time.Time) ([]model.Site, []model.Problem) {
	if err := w.begin(ctx); err != nil {
		return w.fail(err)
	}
	err := w.catchUp(ctx)
	unfinished := errors.Is(err, errOutOfTime)
	if err != nil && !unfinished {
		return w.fail(err)
	}
	problems := w.shortfalls()
	// The user's query goes last, so that a slow one takes no time from the rest.
	if err = w.readKnownSites(ctx); errors.Is(err, sites.ErrTooMany) {
		return w.fail(err)
	} else if err != nil {
		w.tracker.ExpectFailed()
		if !unfinished {
			problem := w.explain(err)
			problem.Cause = "the known_sites query failed: " + problem.Cause
			problem.Fix = "Correct known_sites, or grant SELECT on what it reads. Until then, sites that never sent are not reported."
			problems = append(problems, problem)
		}
	}
	return w.tracker.Report(w.certainty()), problems
}

// Outage notes that the database is down, and returns every site as unknown.
func (w *Watcher) Outage(time.Time) []model.Site {
	w.tracker.Outage()
	return w.tracker.Unknown()
}

// Forget hides a site until it sends again, and reports whether it was shown.
func (w *Watcher) Forget(id string) bool { return w.tracker.Forget(id) }

// Memory is what to hand to New after a restart.
func (w *Watcher) Memory() sites.Memory { return w.tracker.Memory() }

// catchUp does the pass's reading, the most telling first.
func (w *Watcher) catchUp(ctx context.Context) error {
	w.pagesLeft = pagesPerPass
	if err := w.readChanges(ctx, w.suspects()); err != nil {
		return err
	}
	if err := w.readBacklog(ctx); err != nil {
		return err
	}
	// Counters are only hints: a site is not called silent on their word.
	doubted, _ := w.unconfirmed()
	if len(doubted) == 0 {
		return nil
	}
	for _, p := range doubted {
		p.stale = true
	}
	if err := w.readChanges(ctx, nil); err != nil {
		return err
	}
	return w.readBacklog(ctx)
}

func (w *Watcher) fail(err error) ([]model.Site, []model.Problem) {
	// A column, grant or index may have changed.
	if w.layout != nil {
		w.layout.doubted = true
	}
	for _, p := range w.parts {
		p.described = false
	}
	return w.tracker.Unknown(), []model.Problem{w.explain(err)}
}

// refusal is a problem that comes with its own fix.
type refusal struct{ cause, fix string }

func (r refusal) Error() string { return r.cause }

func (w *Watcher) explain(err error) model.Problem {
	problem := pg.Explain(model.SourceSites, err)
	problem.Table = human.Name(w.table.Name)
	if refused, ok := errors.AsType[refusal](err); ok {
		problem.Fix = refused.fix
	}
	if errors.Is(err, sites.ErrTooMany) {
		problem.Fix = "Check that site_column names the site or gateway, not a device or a reading."
	}
	return problem
}

func (w *Watcher) unfinished(cause, fix string) model.Problem {
	problem := w.explain(refusal{cause, fix})
	problem.Unfinished = true
	return problem
}

// shortfalls says why sites are unknown after a pass that did not fail.
func (w *Watcher) shortfalls() []model.Problem {
	var problems []model.Problem
	left, unindexed := 0, false
	for _, p := range w.parts {
		if p.stale || p.backlog() {
			left++
			unindexed = unindexed || p.described && p.index == nil && p.columnstore == nil
		}
	}
	if left > 0 {
		fix := "The next sample takes up from here. Until then, sites whose state depends on the rest are unknown."
		if unindexed {
			fix += fmt.Sprintf(" An index on (%s, %s) makes this quick.", human.Name(w.table.SiteColumn), human.Name(w.table.DeviceTimeColumn))
		}
		cause := fmt.Sprintf("the search for sites has %s left to read", human.Plural(left, "part")+" of the table")
		problems = append(problems, w.unfinished(cause, fix))
	} else if len(w.unseeded) > 0 {
		problems = append(problems, w.unfinished(
			fmt.Sprintf("the usual gap of %s is still to be looked up", human.Plural(len(w.unseeded), "site")),
			"The next sample takes up from here.",
		))
	}
	if w.now-w.completeUntil > w.tracker.ShortestLimit() {
		problems = append(problems, w.explain(refusal{
			"this standby is behind its primary, so it cannot tell which sites have gone silent since",
			"Mend replication, or watch the primary.",
		}))
	}
	return problems
}
