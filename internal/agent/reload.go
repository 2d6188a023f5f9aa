package agent

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/config"
)

// reloadRequest reads the config again.
type reloadRequest func() (*config.Config, error)

// Reload has a running agent take up the config that load gives. If that is bad,
// the agent logs why and keeps the one it has.
func (a *Agent) Reload(ctx context.Context, load func() (*config.Config, error)) {
	select {
	case a.reloads <- load:
	case <-ctx.Done():
	}
}

// runLoops is the only place where loops start and stop.
func (a *Agent) runLoops(ctx context.Context) {
	for _, l := range a.current.Load().loops {
		l.start(ctx)
	}
	for {
		select {
		case load := <-a.reloads:
			err := a.reload(ctx, load)
			if a.reloadRefused.Store(err != nil); err != nil {
				a.logger.Error("config refused; the old one stays", "error", err)
			} else {
				a.logger.Info("config reloaded")
			}
		case <-ctx.Done():
			for _, l := range a.current.Load().loops {
				l.stop()
			}
			return
		}
	}
}

func (a *Agent) reload(ctx context.Context, load reloadRequest) error {
	old := a.current.Load()
	cfg, err := load()
	if err != nil {
		return err
	}
	if cfg.Listen != old.Listen || cfg.StateDir != old.StateDir {
		return errors.New("listen and state_dir change only with a restart")
	}
	next, err := newSetup(cfg)
	if err != nil {
		return err
	}
	if err := a.alerts.Reconfigure(next.alerting); err != nil {
		return err
	}
	kept := map[string]*loop{}
	for _, l := range old.loops {
		if slices.ContainsFunc(cfg.Targets, func(t config.Target) bool { return l.watch.serves(t, cfg.Interval) }) {
			kept[l.watch.target.Name] = l
		} else {
			l.stop()
		}
	}
	for _, target := range cfg.Targets {
		l := kept[target.Name]
		if l == nil {
			l = a.newLoop(next, target)
			l.start(ctx)
		}
		l.watch.judgeBy(target.Alerts)
		next.loops = append(next.loops, l)
	}
	a.current.Store(next)
	return nil
}

// serves reports whether the watch already samples a target as it should be
// sampled. How its samples are judged is the alert manager's business.
func (w *watch) serves(target config.Target, interval time.Duration) bool {
	target.Alerts.Changes = w.target.Alerts.Changes
	return w.interval == interval && reflect.DeepEqual(w.target, target)
}
