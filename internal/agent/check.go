package agent

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
)

// checkSamples is how many samples a check divides its time into.
const checkSamples = 3

// Check watches every target for a while, with no state and no receivers, and
// returns what it saw.
func Check(ctx context.Context, cfg *config.Config, length time.Duration) (model.Status, error) {
	status := model.Status{Targets: make([]*model.Snapshot, len(cfg.Targets))}
	judge, err := alerts.NewManager(alerts.Settings{Interval: cfg.Interval, Targets: policies(cfg)}, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return status, err
	}
	var group errgroup.Group
	for i, target := range cfg.Targets {
		group.Go(func() error {
			link, err := newLink(target)
			if err != nil {
				return err
			}
			// Thresholds follow the configured interval, so that a check and the agent agree.
			w := newWatch(target, link, cfg.Interval, memory{})
			defer w.close()
			status.Targets[i] = w.check(ctx, length, judge)
			return ctx.Err()
		})
	}
	return status, group.Wait()
}

func (w *watch) check(ctx context.Context, length time.Duration, judge *alerts.Manager) *model.Snapshot {
	if first := w.prime(ctx); !first.Up {
		return w.interpret(first, []model.Site{}, nil)
	}
	var snapshot *model.Snapshot
	var rows, wal []*float64
	for range checkSamples {
		w.lookUntil(ctx, time.Now().Add(length/checkSamples))
		snapshot = w.pass(ctx, time.Now())
		snapshot.Alerts = append(snapshot.Alerts, judge.Evaluate(snapshot)...)
		rows, wal = append(rows, snapshot.RowsPerSecond), append(wal, snapshot.WALBytesPerSecond)
	}
	// The server's counters move once a second, so one short sample's rate is rough.
	snapshot.RowsPerSecond, snapshot.WALBytesPerSecond = meanOfKnown(rows), meanOfKnown(wal)
	// What cannot be read makes a check's verdict unknown, not a warning.
	snapshot.Alerts = slices.DeleteFunc(snapshot.Alerts, func(a model.Alert) bool { return a.Name == rules.MonitorBlind })
	return snapshot
}

func meanOfKnown(rates []*float64) *float64 {
	var sum, count float64
	for _, rate := range rates {
		if rate != nil {
			sum, count = sum+*rate, count+1
		}
	}
	if count == 0 {
		return nil
	}
	return new(sum / count)
}
