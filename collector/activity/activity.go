// Package activity measures how busy a database's writers are, from many cheap
// looks at pg_stat_activity through each interval.
package activity

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

const (
	timeout = 2 * time.Second
	// A session that has been idle for more samples than this adds nothing to the writers' capacity.
	recentSamples = 3
)

// Watcher gathers looks until they are taken as part of a sample.
type Watcher struct {
	conn       *pg.Conn
	interval   time.Duration
	classifier *classifier

	looks   []model.Look
	blocked []session
	last    totals
	lastAt  time.Time
}

type totals struct {
	Database uint32
	BusyMS   float64
	Epoch    string
	Granted  bool
	Tracked  bool
}

// New returns a watcher for samples taken every interval.
func New(conn *pg.Conn, rules model.Sessions, interval time.Duration) *Watcher {
	return &Watcher{conn: conn, interval: interval, classifier: newClassifier(rules)}
}

// Look counts the busy sessions now. It reports false when looking again before
// the next Take is of no use; Take then names the cause.
func (w *Watcher) Look(ctx context.Context) bool {
	if !w.last.Granted || !w.last.Tracked {
		return false
	}
	var busy []session
	err := w.conn.Read(ctx, timeout, func(batch *pgx.Batch) {
		queueSessions(batch, &busy, queries.ActivityBusy, w.last.Database)
	})
	if err != nil {
		return false
	}
	var look model.Look
	w.blocked = w.blocked[:0]
	for _, s := range busy {
		switch w.classifier.classify(s) {
		case live:
			w.count(&look, s)
		case replay:
			look.Replay++
		case other:
			if s.Active {
				look.Other++
			}
		}
	}
	w.looks = append(w.looks, look)
	return true
}

func (w *Watcher) count(look *model.Look, s session) {
	look.Busy++
	switch {
	case !s.Active || s.WaitType == "Client":
		look.Client++
	case s.WaitType == "":
		look.Running++
	case s.WaitType == "Lock":
		look.Blocked++
		w.blocked = append(w.blocked, s)
	}
}

// Take ends an interval, and returns what was seen in it or why nothing was.
func (w *Watcher) Take(ctx context.Context, now time.Time, tables []model.Table) (*model.Writers, *model.Problem) {
	writers := &model.Writers{Looks: w.looks}
	before, beforeAt, blocked := w.last, w.lastAt, w.blocked
	w.Reset()
	w.classifier.watch(tables)

	after, err := pg.Row[totals](ctx, w.conn, timeout, queries.ActivityTotals)
	if err != nil {
		return nil, new(pg.Explain(model.SourceWriters, err))
	}
	w.last, w.lastAt = after, now
	if problem := w.invisible(after); problem != nil {
		return nil, problem
	}
	if after.Epoch == before.Epoch && after.BusyMS >= before.BusyMS {
		writers.Seconds, writers.BusySeconds = now.Sub(beforeAt).Seconds(), new((after.BusyMS-before.BusyMS)/1000)
	}
	if writers.Sessions, err = w.census(ctx); err != nil {
		return nil, new(pg.Explain(model.SourceWriters, err))
	}
	if writers.Blocker, err = w.blocker(ctx, blocked); err != nil {
		return nil, new(pg.Explain(model.SourceWriters, err))
	}
	return writers, nil
}

// Reset drops the interval so far. There are no looks until after the next Take.
func (w *Watcher) Reset() {
	w.looks, w.blocked, w.last = nil, nil, totals{}
}

func (w *Watcher) invisible(t totals) *model.Problem {
	switch {
	case !t.Granted:
		return &model.Problem{
			Source: model.SourceWriters, Cause: "the role cannot see other roles' sessions",
			Fix: "GRANT pg_monitor TO " + human.Name(pgx.Identifier{w.conn.User()}.Sanitize()) + ";",
		}
	case !t.Tracked:
		return &model.Problem{Source: model.SourceWriters, Cause: "track_activities is off", Fix: "Turn track_activities on."}
	}
	return nil
}

// census counts the sessions that are writing, or have written lately.
func (w *Watcher) census(ctx context.Context) (int, error) {
	var all []session
	err := w.conn.Read(ctx, timeout, func(batch *pgx.Batch) {
		// Both statements see the same snapshot of the sessions.
		queueSessions(batch, &all, queries.ActivityBusy, w.last.Database)
		queueSessions(batch, &all, queries.ActivityIdle, w.last.Database, recentSamples*w.interval.Seconds())
	})
	if err != nil {
		return 0, err
	}
	count := 0
	for _, s := range all {
		if w.classifier.classify(s) == live {
			count++
		}
	}
	w.classifier.sweep()
	return count, nil
}

// blocker names what has kept writers waiting for a second or more. Shorter
// waits are ordinary, and pg_blocking_pids is too costly to spend on them.
func (w *Watcher) blocker(ctx context.Context, blocked []session) (*model.Blocker, error) {
	var longest session
	for _, s := range blocked {
		if s.Seconds > longest.Seconds {
			longest = s
		}
	}
	if longest.Seconds < 1 {
		return nil, nil
	}
	head, err := pg.Row[struct {
		PID  int
		Role string
	}](ctx, w.conn, timeout, queries.ActivityBlocker, longest.PID)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return &model.Blocker{PID: head.PID, Role: human.Name(head.Role), Waiting: len(blocked), WaitSeconds: longest.Seconds}, err
}

func queueSessions(batch *pgx.Batch, into *[]session, sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.AppendRows(*into, rows, pgx.RowToStructByPos[session])
		return err
	})
}
