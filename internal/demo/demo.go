// Package demo runs the real agent against throwaway servers, and tells what happens.
package demo

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/fatih/color"
	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/report"
)

// patience is how long the story waits for an alert that it has provoked.
const patience = 90 * time.Second

// Run tells the story, and leaves nothing behind.
func Run(ctx context.Context, out io.Writer, version string) error {
	s := &stage{out: out}
	defer s.close()
	s.say("Starting a throwaway primary and replica.")
	if err := s.startServers(ctx); err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, s.primary.DSN())
	if err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, `CREATE TABLE readings (site_id text NOT NULL, device_id integer NOT NULL,
		device_ts timestamptz NOT NULL, value float8, received_at timestamptz NOT NULL DEFAULT now(),
		UNIQUE (site_id, device_ts, device_id))`); err != nil {
		return err
	}
	var sending atomic.Int32
	sending.Store(5)
	s.background(ctx, "the sites", func(ctx context.Context) error {
		defer conn.Close(ctx)
		for tick := time.Tick(250 * time.Millisecond); ; <-tick {
			if _, err := conn.Exec(ctx, `INSERT INTO readings (site_id, device_id, device_ts, value)
				SELECT 's-00' || site, device, now(), random() FROM generate_series(1, $1::int) site, generate_series(1, 200) device`, sending.Load()); err != nil {
				return err
			}
		}
	})
	if err := s.startAgent(ctx, version); err != nil {
		return err
	}
	s.say("Five sites are writing. The agent samples every second here, and every minute by default.")
	if err := s.showStatus(ctx); err != nil {
		return err
	}
	s.say("Site s-005 loses its uplink.")
	sending.Store(4)
	if err := s.await(ctx, alerts.SiteSilent, "firing"); err != nil {
		return err
	}
	s.say("It comes back.")
	sending.Store(5)
	if err := s.await(ctx, alerts.SiteSilent, "resolved"); err != nil {
		return err
	}
	s.say("Cleaning up. To watch your own database: ingestguard check --dsn DSN")
	return nil
}

func (s *stage) say(text string) {
	fmt.Fprintf(s.out, "\n%s\n", color.New(color.FgCyan, color.Bold).Sprint("== "+text))
}

func (s *stage) showStatus(ctx context.Context) error {
	status, err := s.agent.Status(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.out, "\n$ ingestguard status --listen %s\n", s.agent.Address())
	report.Status(s.out, status, report.StatusOptions{Now: time.Now()})
	return nil
}

// await shows each delivery until the named one has come, and then the status.
func (s *stage) await(ctx context.Context, name, status string) error {
	for timeout := time.After(patience); ; {
		select {
		case d := <-s.received:
			alert := d.Alerts[0]
			fmt.Fprintf(s.out, "webhook received: %s %s (%s): %s\n", alert.Labels.Alertname, d.Status, alert.Labels.Severity, alert.Annotations.Summary)
			if alert.Labels.Alertname == name && d.Status == status {
				return s.showStatus(ctx)
			}
		case <-timeout:
			return fmt.Errorf("%s was not %s within %s", name, status, patience)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
