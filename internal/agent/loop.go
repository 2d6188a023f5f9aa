package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/store"
)

const (
	// firstInterval is short so that a new agent has an answer at once.
	firstInterval = 2 * time.Second
	// saveSitesEvery is in samples.
	saveSitesEvery = 10
)

// loop runs one target's watch, and hands each snapshot to alerts, history and readers.
type loop struct {
	alerts *alerts.Manager
	state  *store.Store
	logger *slog.Logger
	// evaluated is told of each finished evaluation.
	evaluated func()
	// stop ends the loop, and returns once it has saved what it learned.
	stop func()

	// mu keeps forgetting from running during a pass.
	mu           sync.Mutex
	watch        *watch
	samples      int
	stateFailing bool

	snapshot atomic.Pointer[model.Snapshot]
	// published is closed, by publish, once there is a snapshot or the loop has ended.
	published chan struct{}
	publish   func()
}

func (a *Agent) newLoop(s *setup, target config.Target) *loop {
	l := &loop{alerts: a.alerts, state: a.state, logger: a.logger.With("target", target.Name), published: make(chan struct{})}
	memory, err := loadMemory(a.state, target.Name)
	if err != nil {
		l.logger.Error("starting without some of what was learned before", "error", err)
	}
	l.watch = newWatch(target, s.links[target.Name], s.Interval, memory)
	l.publish = sync.OnceFunc(func() { close(l.published) })
	l.evaluated = func() {
		select {
		case a.evaluated <- struct{}{}:
		default:
		}
	}
	return l
}

func (l *loop) start(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { l.run(ctx) })
	l.stop = func() { cancel(); running.Wait() }
}

func (l *loop) run(ctx context.Context) {
	defer l.watch.close()
	defer l.publish()
	next := time.Now()
	if l.watch.prime(ctx).Up {
		next = time.Now().Add(min(l.watch.interval, firstInterval))
	}
	for {
		l.watch.lookUntil(ctx, next)
		if !l.pass(ctx, time.Now()) {
			break
		}
		// After a slow pass, the next interval is still long enough to measure.
		if next = next.Add(l.watch.interval); time.Until(next) < l.watch.interval/4 {
			next = time.Now().Add(l.watch.interval / 2)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noteState(l.saveSites())
}

// pass reports false when the agent is stopping.
func (l *loop) pass(ctx context.Context, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	snapshot := l.watch.pass(ctx, now)
	if ctx.Err() != nil {
		// What failed, failed because of the shutdown.
		return false
	}
	snapshot.Alerts = append(snapshot.Alerts, l.alerts.Evaluate(snapshot)...)
	previous := l.snapshot.Swap(snapshot)
	l.publish()
	l.evaluated()
	logChanges(l.logger, previous, snapshot)

	err := errors.Join(l.state.AddSample(snapshot), l.state.AddEvidence(snapshot), l.saveHeadroom())
	if l.samples%saveSitesEvery == 0 || len(snapshot.Sites) != len(previous.Sites) {
		err = errors.Join(err, l.saveSites())
	}
	l.samples++
	l.noteState(err)
	return true
}

func (l *loop) saveHeadroom() error {
	return save(l.state, l.watch.target.Name, headroomKey, l.watch.estimator.Memory())
}

func (l *loop) saveSites() error {
	return save(l.state, l.watch.target.Name, sitesKey, l.watch.fleet.memory())
}

// noteState logs a failure to write the state file once, not at every sample.
func (l *loop) noteState(err error) {
	switch {
	case err == nil && l.stateFailing:
		l.logger.Info("the state file is being written again")
		l.stateFailing = false
	case err != nil && !l.stateFailing:
		l.logger.Error("cannot write the state file; alerts still go out, but history is being lost", "error", err)
		l.stateFailing = true
	}
}

// forget drops a site or a missing replica that the newest snapshot has.
func (l *loop) forget(request model.ForgetRequest) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := *l.snapshot.Load()
	if request.Site != nil {
		l.watch.fleet.forget(*request.Site)
		next.Sites = slices.DeleteFunc(slices.Clone(next.Sites), func(s model.Site) bool { return s.ID == *request.Site })
	} else {
		l.watch.estimator.ForgetReplica(*request.Replica)
		next.MissingReplicas = l.watch.estimator.MissingReplicas()
	}
	l.snapshot.Store(&next)
	l.logger.Info("forgotten", "what", request.String())
	if err := errors.Join(l.saveSites(), l.saveHeadroom()); err != nil {
		return fmt.Errorf("forgotten, but only until the agent restarts: %w", err)
	}
	return nil
}

// logChanges logs the first sample, and after it only problems that come and go.
func logChanges(logger *slog.Logger, previous, current *model.Snapshot) {
	var before []model.Problem
	level := slog.LevelInfo
	if previous != nil {
		before, level = previous.Problems, slog.LevelDebug
	}
	if percent := current.Headroom.Percent; current.Up && percent != nil {
		logger.Log(context.Background(), level, "sampled",
			"headroom_percent", *percent, "binding", current.Headroom.Binding, "sites", len(current.Sites))
	}
	for _, problem := range absentFrom(before, current.Problems) {
		logger.Warn("cannot read a source", "source", problem.Source, "table", problem.Table, "cause", problem.Cause, "fix", problem.Fix)
	}
	for _, problem := range absentFrom(current.Problems, before) {
		if current.Up {
			logger.Info("reading a source again", "source", problem.Source, "table", problem.Table)
		}
	}
}

// absentFrom returns the problems whose source and table are not among the others.
func absentFrom(others, problems []model.Problem) []model.Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p model.Problem) bool {
		return slices.ContainsFunc(others, func(o model.Problem) bool { return o.Source == p.Source && o.Table == p.Table })
	})
}
