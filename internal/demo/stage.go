package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/agent"
	"github.com/ingestguard/ingestguard/internal/api"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/pgserver"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// stage is everything that the demo starts, and has to clean up.
type stage struct {
	out   io.Writer
	dsn   string
	fleet *simulate.Fleet
	agent *agent.Agent
	// firing says, by name, what the webhook last heard of an alert.
	firing   map[string]bool
	received chan delivery
	cleanups []func()
}

// delivery is the part of a webhook's payload that the demo shows.
type delivery struct {
	Alerts []struct {
		Status      string
		Labels      struct{ Alertname, Severity, Site string }
		Annotations struct{ Summary string }
	}
}

func (s *stage) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// background runs work until the stage closes.
func (s *stage) background(ctx context.Context, what string, work func(context.Context) error) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := work(ctx); err != nil && ctx.Err() == nil {
			fmt.Fprintf(s.out, "%s stopped: %v\n", what, err)
		}
	}()
	s.cleanups = append(s.cleanups, func() { cancel(); <-done })
}

func (s *stage) startServers(ctx context.Context) error {
	installation, err := pgserver.Newest(ctx)
	if err != nil {
		return err
	}
	primary, err := pgserver.StartPrimary(ctx, installation, pgserver.Options{})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { _ = primary.Close() })
	replica, err := primary.StartReplica(ctx, pgserver.ReplicaOptions{Slot: "standby"})
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { _ = replica.Close() })
	s.dsn = primary.DSN() + "&dbname=plant"
	return nil
}

func (s *stage) startFleet(ctx context.Context) (err error) {
	if err := simulate.Prepare(ctx, s.dsn); err != nil {
		return err
	}
	// Two writers with tiny batches reach their limit after few rows, which spares the disk.
	if s.fleet, err = simulate.Start(ctx, s.dsn, simulate.Options{Writers: 2, BatchRows: 4}); err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.fleet.Stop)
	return nil
}

// startReceiver returns the URL of a webhook that hands what it gets to the story.
func (s *stage) startReceiver(ctx context.Context) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	s.received = make(chan delivery)
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var d delivery
		if err := json.NewDecoder(r.Body).Decode(&d); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		select {
		case s.received <- d:
		case <-r.Context().Done():
		}
	})
	s.background(ctx, "the webhook", func(ctx context.Context) error { return api.Serve(ctx, listener, handler) })
	return "http://" + listener.Addr().String(), nil
}

func (s *stage) startAgent(ctx context.Context, version string) error {
	webhookURL, err := s.startReceiver(ctx)
	if err != nil {
		return err
	}
	stateDir, err := os.MkdirTemp("", "ingestguard-demo-")
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() { _ = os.RemoveAll(stateDir) })
	cfg, err := config.Load(config.Flags{
		DSN: s.dsn, Interval: time.Second, Listen: "127.0.0.1:0", StateDir: stateDir, WebhookURL: webhookURL,
	})
	if err != nil {
		return err
	}
	cfg.Targets[0].Name = "plant"
	if s.agent, err = agent.New(cfg, version, slog.New(slog.DiscardHandler)); err != nil {
		return err
	}
	s.background(ctx, "the agent", s.agent.Run)
	return nil
}
