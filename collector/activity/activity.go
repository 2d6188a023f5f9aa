// Package activity measures how busy a database's writers are, from many cheap
// looks at pg_stat_activity through each interval. The server's own active_time
// is no substitute: it covers dashboards too, and misses most of a pipelined batch.
package activity

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

const (
	timeout = 2 * time.Second
	// A writer that has not been seen at work for this many samples is no part of the writers' capacity.
	recentSamples = 3
	// A writer that has waited for its client for more seconds than this, in an
	// open transaction or a streaming COPY, is not at work.
	clientPatience = 1
	// An idle writer is between statements for up to this many times the length
	// of its last one, and at most for longestTurnaround.
	turnaroundStatements = 3
	longestTurnaround    = 50 * time.Millisecond
	// anyStatement is a multiple so large that only the limit in seconds counts.
	anyStatement = 1e12
)

// Watcher gathers looks until they are taken as part of a sample.
type Watcher struct {
	conn       *pg.Conn
	interval   time.Duration
	classifier *classifier
	access     access

	looks   []model.Look
	blocked []session
	// atWork holds, by pid, the sample in which each writer was last seen at work.
	atWork  map[int]int
	samples int
}

type access struct {
	Database         uint32
	Granted, Tracked bool
}

// New returns a watcher for samples taken every interval.
func New(conn *pg.Conn, rules model.Sessions, interval time.Duration) *Watcher {
	return &Watcher{conn: conn, interval: interval, classifier: newClassifier(rules), atWork: map[int]int{}}
}

// Look counts the busy sessions now. It reports false when looking again before
// the next Take is of no use; Take then names the cause.
func (w *Watcher) Look(ctx context.Context) bool {
	if !w.access.Granted || !w.access.Tracked {
		return false
	}
	busy, err := w.sessions(ctx, longestTurnaround, turnaroundStatements)
	if err != nil {
		return false
	}
	var look model.Look
	w.blocked = w.blocked[:0]
	for _, s := range busy {
		switch class := w.classifier.classify(s); {
		case s.waitsForClient() && s.Seconds > clientPatience:
		case class == live:
			w.count(&look, s)
		case class == replay:
			look.Replay++
		case s.State == "active":
			look.Other++
		}
	}
	w.looks = append(w.looks, look)
	return true
}

func (w *Watcher) count(look *model.Look, s session) {
	w.atWork[s.PID] = w.samples
	if s.State == "idle" {
		look.Between++
		return
	}
	look.Busy++
	switch {
	case s.waitsForClient():
		look.Client++
	case s.WaitType == "":
		look.Running++
	case s.WaitType == "Lock":
		look.Blocked++
		w.blocked = append(w.blocked, s)
	}
}

// Take ends an interval, and returns what was seen in it or why nothing was.
func (w *Watcher) Take(ctx context.Context, tables []model.Table) (*model.Writers, *model.Problem) {
	w.samples++
	writers, blocked := &model.Writers{Looks: w.looks}, w.blocked
	w.Reset()
	w.classifier.watch(tables)

	var err error
	if w.access, err = pg.Row[access](ctx, w.conn, timeout, queries.ActivityAccess); err != nil {
		return nil, new(pg.Explain(model.SourceWriters, err))
	}
	if problem := w.invisible(); problem != nil {
		return nil, problem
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
	w.looks, w.blocked, w.access = nil, nil, access{}
}

func (w *Watcher) invisible() *model.Problem {
	switch {
	case !w.access.Granted:
		return &model.Problem{
			Source: model.SourceWriters, Cause: "the role cannot see other roles' sessions",
			Fix: "As a superuser, run: GRANT pg_monitor TO " + human.Name(pgx.Identifier{w.conn.User()}.Sanitize()) + ";",
		}
	case !w.access.Tracked:
		return &model.Problem{Source: model.SourceWriters, Cause: "track_activities is off", Fix: "Turn track_activities on."}
	}
	return nil
}

// census counts the writers that are still connected and were lately seen at
// work, or at least one if there is any. On the way it learns, from the last
// statements of idle sessions, which of them are writers.
func (w *Watcher) census(ctx context.Context) (writers int, err error) {
	all, err := w.sessions(ctx, (recentSamples+1)*w.interval, anyStatement)
	if err != nil {
		return 0, err
	}
	connected := map[int]bool{}
	for _, s := range all {
		if connected[s.PID] = true; w.classifier.classify(s) == live {
			writers = 1
		}
	}
	w.classifier.sweep()
	maps.DeleteFunc(w.atWork, func(pid, sample int) bool { return !connected[pid] || w.samples-sample > recentSamples })
	return max(writers, len(w.atWork)), nil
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

// sessions lists those at work, and those idle for less than both a time and a
// multiple of their last statement's length.
func (w *Watcher) sessions(ctx context.Context, idle time.Duration, statements float64) (all []session, err error) {
	err = w.conn.Read(ctx, timeout, func(batch *pgx.Batch) {
		batch.Queue(queries.ActivityBusy, w.access.Database, idle.Seconds(), statements).Query(func(rows pgx.Rows) (err error) {
			all, err = pgx.CollectRows(rows, pgx.RowToStructByPos[session])
			return err
		})
	})
	return all, err
}
