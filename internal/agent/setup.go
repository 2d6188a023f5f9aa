package agent

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/heartbeat"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
)

// setup is everything that follows from one reading of the config.
type setup struct {
	*config.Config
	alerting alerts.Settings
	// heartbeat is nil when there is none.
	heartbeat *heartbeat.Heartbeat
	links     map[string]link
	loops     []*loop
}

// newSetup does all that can fail, and changes nothing, so that a reload can still be refused.
func newSetup(cfg *config.Config) (*setup, error) {
	receivers, err := newReceivers(cfg.Receivers)
	if err != nil {
		return nil, err
	}
	s := &setup{Config: cfg, links: map[string]link{}, alerting: alerts.Settings{
		Agent: name(), Interval: cfg.Interval, Targets: policies(cfg), Own: model.AlertPolicy{Changes: cfg.Rules},
		Receivers: receivers, RepeatWarning: cfg.RepeatWarning, RepeatCritical: cfg.RepeatCritical,
		Links: alerts.Links{Runbook: cfg.RunbookURL, Dashboard: cfg.DashboardURL},
	}}
	for _, window := range cfg.Maintenance {
		s.alerting.Maintenance = append(s.alerting.Maintenance, alerts.Maintenance(window))
	}
	if cfg.HeartbeatURL != "" {
		if s.heartbeat, err = heartbeat.New(string(cfg.HeartbeatURL)); err != nil {
			return nil, err
		}
	}
	for _, target := range cfg.Targets {
		if s.links[target.Name], err = newLink(target); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func policies(cfg *config.Config) map[string]model.AlertPolicy {
	byTarget := map[string]model.AlertPolicy{}
	for _, target := range cfg.Targets {
		byTarget[target.Name] = target.Alerts
	}
	return byTarget
}

// name tells this agent's messages from those of another that watches the same target.
func name() string {
	host, err := os.Hostname()
	if err != nil {
		return "ingestguard"
	}
	return host
}

// TestReceivers sends a test message to one receiver of a config, or to all, with no agent running.
func TestReceivers(ctx context.Context, cfg *config.Config, receiver string) ([]alerts.TestResult, error) {
	s, err := newSetup(cfg)
	if err != nil {
		return nil, err
	}
	if len(cfg.Receivers) == 0 {
		return nil, errors.New("the config has no receivers")
	}
	manager, err := alerts.NewManager(s.alerting, nil, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	return manager.Test(ctx, receiver)
}
