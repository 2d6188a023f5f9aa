// Package agent wires the parts together: for each target a loop that samples,
// judges and publishes, and around them the state file, receivers and servers.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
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
	cfg     *config.Config
	version string
	logger  *slog.Logger

	state    *store.Store
	alerts   *alerts.Manager
	loops    []*loop
	listener net.Listener
}

// New opens the state directory and the listen address, but no database: one
// that is down is an alert, not a reason not to start. Run must follow.
func New(cfg *config.Config, version string, logger *slog.Logger) (_ *Agent, err error) {
	a := &Agent{cfg: cfg, version: version, logger: logger}
	receivers, err := newReceivers(cfg.Receivers)
	if err != nil {
		return nil, err
	}
	if a.state, err = store.OpenOrMemory(cfg.StateDir, logger); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, a.state.Close())
		}
	}()
	options := alerts.Options{Agent: name(), Receivers: receivers, Store: a.state, Logger: logger}
	for _, target := range cfg.Targets {
		options.Targets = append(options.Targets, target.Name)
	}
	if a.alerts, err = alerts.NewManager(options); err != nil {
		return nil, err
	}
	for _, target := range cfg.Targets {
		l, err := a.newLoop(target)
		if err != nil {
			return nil, err
		}
		a.loops = append(a.loops, l)
	}
	if a.listener, err = net.Listen("tcp", cfg.Listen); err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return a, nil
}

func (a *Agent) newLoop(target config.Target) (*loop, error) {
	logger := a.logger.With("target", target.Name)
	memory, err := loadMemory(a.state, target.Name)
	if err != nil {
		logger.Error("starting without some of what was learned before", "error", err)
	}
	w, err := newWatch(target, a.cfg.Interval, memory)
	if err != nil {
		return nil, err
	}
	return &loop{alerts: a.alerts, state: a.state, logger: logger, watch: w, published: make(chan struct{})}, nil
}

// name tells this agent's messages from those of another that watches the same target.
func name() string {
	host, err := os.Hostname()
	if err != nil {
		return "ingestguard"
	}
	return host
}

// Address is where metrics and status are served.
func (a *Agent) Address() string { return a.listener.Addr().String() }

// Run works until the context ends, and then saves its state.
func (a *Agent) Run(ctx context.Context) error {
	a.logger.Info("started", "version", a.version, "listen", a.Address(), "state_dir", a.cfg.StateDir,
		"interval", a.cfg.Interval, "targets", len(a.loops), "receivers", len(a.cfg.Receivers))
	if len(a.cfg.Receivers) == 0 {
		a.logger.Warn("no receiver is configured, so alerts are only logged; use --slack-webhook-file, --webhook-url or a config file")
	}
	group, ctx := errgroup.WithContext(ctx)
	// Delivery outlasts sampling, so that the last sample's alerts get their attempt.
	delivering, stopDelivering := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error {
		defer stopDelivering()
		var loops sync.WaitGroup
		for _, l := range a.loops {
			loops.Go(func() { l.run(ctx) })
		}
		loops.Wait()
		return nil
	})
	group.Go(func() error { return a.alerts.Run(delivering) })
	group.Go(func() error { a.prune(ctx); return nil })
	group.Go(func() error { a.serveControl(ctx); return nil })
	group.Go(func() error {
		return api.Serve(ctx, a.listener, api.ReadHandler(a, metrics.Handler(a.snapshots, a.alerts.Health, a.version, a.logger)))
	})
	err := errors.Join(group.Wait(), a.state.Close())
	a.logger.Info("stopped")
	return err
}

func (a *Agent) serveControl(ctx context.Context) {
	if !a.state.Durable() {
		return
	}
	listener, err := api.ListenControl(a.cfg.StateDir)
	if err == nil {
		err = api.Serve(ctx, listener, api.ControlHandler(a))
	}
	if err != nil {
		a.logger.Error("no control socket: monitoring goes on, but commands that change the agent cannot reach it", "error", err)
	}
}

func (a *Agent) prune(ctx context.Context) {
	for next := time.Now(); sleepUntil(ctx, next); next = time.Now().Add(min(pruneEvery, a.cfg.History)) {
		if err := a.state.Prune(time.Now().Add(-a.cfg.History)); err != nil {
			a.logger.Error("cannot drop old history", "error", err)
		}
	}
}

// snapshots returns the newest snapshot of each target that has one.
func (a *Agent) snapshots() []*model.Snapshot {
	var all []*model.Snapshot
	for _, l := range a.loops {
		if snapshot := l.snapshot.Load(); snapshot != nil {
			all = append(all, snapshot)
		}
	}
	return all
}

// Status returns every target's newest snapshot. Just after the start it waits
// for the first ones, rather than leave a target out.
func (a *Agent) Status(ctx context.Context) (model.Status, error) {
	for _, l := range a.loops {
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
	for _, l := range a.loops {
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
