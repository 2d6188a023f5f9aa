package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/fatih/color"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/report"
)

const (
	// patience is how long the story waits for something that it has provoked.
	patience = 90 * time.Second
	perLine  = 3 * time.Second
	// maxRows bounds the disk that the demo takes, should an alert never come.
	maxRows = 5_000_000
)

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

// watch shows the load and each delivery until done, and calls step after each line of load.
func (s *stage) watch(ctx context.Context, what string, done func() bool, step func()) error {
	before := s.fleet.Stats()
	for tick, timeout := time.Tick(perLine), time.After(patience); !done(); {
		select {
		case d := <-s.received:
			s.showDelivery(d)
		case <-tick:
			now := s.fleet.Stats()
			if now.Written > maxRows {
				return fmt.Errorf("wrote the demo's limit of %s rows while waiting for %s", human.Count(maxRows), what)
			}
			fmt.Fprintf(s.out, "%4.0fs  offered %7s rows/s   written %7s rows/s   headroom %s\n",
				now.Elapsed.Seconds(), human.Count(now.OfferedSince(before)), human.Count(now.WrittenSince(before)), s.headroom(ctx))
			before = now
			step()
		case <-timeout:
			return fmt.Errorf("waited %s in vain for %s", patience, what)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *stage) showDelivery(d delivery) {
	for _, alert := range d.Alerts {
		name, hue := alert.Labels.Alertname, color.FgGreen
		// Another site may lag or pause on a busy machine; the story follows one.
		if site := alert.Labels.Site; site == "" || site == lostSite {
			s.firing[name] = alert.Status == "firing"
		}
		if alert.Status == "firing" {
			hue = color.FgRed
		}
		fmt.Fprintf(s.out, "webhook received: %s (%s): %s\n",
			color.New(hue, color.Bold).Sprint(name+" "+alert.Status), alert.Labels.Severity, alert.Annotations.Summary)
	}
}

func (s *stage) headroom(ctx context.Context) string {
	status, err := s.agent.Status(ctx)
	if err != nil || len(status.Targets) == 0 || status.Targets[0].Headroom.Percent == nil {
		return "unknown"
	}
	headroom := status.Targets[0].Headroom
	return fmt.Sprintf("%3.0f%% (%s)", *headroom.Percent, headroom.Binding)
}

// replayed reports whether all but a moment's worth of the offered rows have been dealt with.
func (s *stage) replayed() bool {
	stats := s.fleet.Stats()
	return float64(stats.Offered-stats.Written-stats.Lost) <= stats.RowsPerSecond/4
}
