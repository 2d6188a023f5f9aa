// Package agent wires the parts together: for each target a loop that samples,
// judges and publishes, and around them the state file, receivers and servers.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/api"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/metrics"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/store"
)

const pruneEvery = time.Hour

// Agent is a monitor that is ready to run.
type Agent struct {
	version string
	logger  *slog.Logger

	state    *store.Store
	alerts   *alerts.Manager
	listener net.Listener

	// current is replaced whole by a reload.
	current       atomic.Pointer[setup]
	reloads       chan reloadRequest
	reloadRefused atomic.Bool
	// evaluated has a value when a target's evaluation has finished since it was last read.
	evaluated chan struct{}
}

// New opens the state directory and the listen address, but no database: one
// that is down is an alert, not a reason not to start. Run must follow.
func New(cfg *config.Config, version string, logger *slog.Logger) (_ *Agent, err error) {
	a := &Agent{version: version, logger: logger, reloads: make(chan reloadRequest), evaluated: make(chan struct{}, 1)}
	first, err := newSetup(cfg)
	if err != nil {
		return nil, err
	}
	a.current.Store(first)
	if a.state, err = store.OpenOrMemory(cfg.StateDir, logger); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, a.state.Close())
		}
	}()
	if a.alerts, err = alerts.NewManager(first.alerting, a.state, logger); err != nil {
		return nil, err
	}
	for _, target := range cfg.Targets {
		first.loops = append(first.loops, a.newLoop(first, target))
	}
	if a.listener, err = net.Listen("tcp", cfg.Listen); err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return a, nil
}

// Address is where metrics and status are served.
func (a *Agent) Address() string { return a.listener.Addr().String() }

// Run works until the context ends, and then saves its state.
func (a *Agent) Run(ctx context.Context) error {
	cfg := a.current.Load().Config
	a.logger.Info("started", "version", a.version, "listen", a.Address(), "state_dir", cfg.StateDir,
		"interval", cfg.Interval, "targets", len(cfg.Targets), "receivers", len(cfg.Receivers))
	if len(cfg.Receivers) == 0 {
		a.logger.Warn("no receiver is configured, so alerts are only logged; use --slack-webhook-file, --webhook-url or a config file")
	}
	group, ctx := errgroup.WithContext(ctx)
	// Delivery outlasts sampling, so that the last sample's alerts get their attempt.
	delivering, stopDelivering := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error { defer stopDelivering(); a.runLoops(ctx); return nil })
	group.Go(func() error { return a.alerts.Run(delivering) })
	for _, job := range []func(context.Context){a.prune, a.serveControl, a.beat, a.sendDigests} {
		group.Go(func() error { job(ctx); return nil })
	}
	group.Go(func() error {
		scrape := metrics.Handler(a.snapshots, a.alerts.Health, a.version, a.logger, metrics.Reloaded(&a.reloadRefused))
		return api.Serve(ctx, a.listener, api.ReadHandler(a, scrape))
	})
	err := errors.Join(group.Wait(), a.state.Close())
	a.logger.Info("stopped")
	return err
}

func (a *Agent) serveControl(ctx context.Context) {
	if !a.state.Durable() {
		return
	}
	listener, err := api.ListenControl(a.current.Load().StateDir)
	if err == nil {
		err = api.Serve(ctx, listener, api.ControlHandler(a, a.alerts))
	}
	if err != nil {
		a.logger.Error("no control socket: monitoring goes on, but commands that change the agent cannot reach it", "error", err)
	}
}

func (a *Agent) prune(ctx context.Context) {
	for next := time.Now(); sleepUntil(ctx, next); {
		kept := a.current.Load().History
		before := time.Now().Add(-kept)
		if err := errors.Join(a.state.Prune(before), a.state.PruneEvidence(before)); err != nil {
			a.logger.Error("cannot drop old history", "error", err)
		}
		next = time.Now().Add(min(pruneEvery, kept))
	}
}

func (a *Agent) snapshots() []*model.Snapshot { return a.current.Load().snapshots() }

// snapshots returns the newest snapshot of each target that has one.
func (s *setup) snapshots() []*model.Snapshot {
	var all []*model.Snapshot
	for _, l := range s.loops {
		if snapshot := l.snapshot.Load(); snapshot != nil {
			all = append(all, snapshot)
		}
	}
	return all
}

// Status returns every target's newest snapshot. Just after the start it waits
// for the first ones, rather than leave a target out.
func (a *Agent) Status(ctx context.Context) (model.Status, error) {
	for _, l := range a.current.Load().loops {
		select {
		case <-l.published:
		case <-ctx.Done():
			return model.Status{}, ctx.Err()
		}
	}
	return model.Status{Targets: a.snapshots()}, nil
}

// Forget stops expecting a site or a missing replica of one target.
func (a *Agent) Forget(request model.ForgetRequest) (model.Forgotten, error) {
	var holders []*loop
	var names []string
	for _, l := range a.current.Load().loops {
		if s := l.snapshot.Load(); s != nil && request.Matches(s) {
			holders, names = append(holders, l), append(names, s.Name)
		}
	}
	switch len(holders) {
	case 0:
		return model.Forgotten{}, fmt.Errorf("there is no %s; `ingestguard status --sites` lists the names", request)
	case 1:
		return model.Forgotten{Target: names[0]}, holders[0].forget(request)
	default:
		return model.Forgotten{}, fmt.Errorf("targets %s each have a %s; choose one with --target", strings.Join(names, ", "), request)
	}
}
