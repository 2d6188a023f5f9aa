package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/store"
)

// inbox is a destination that answers as it is told to.
type inbox struct {
	answer func(ctx context.Context, attempt int) error

	mu       sync.Mutex
	ids      []string
	times    []time.Time
	accepted []string
}

func (b *inbox) Send(ctx context.Context, n alerts.Notification) error {
	b.mu.Lock()
	b.ids, b.times = append(b.ids, n.ID), append(b.times, time.Now())
	attempt := len(b.ids)
	b.mu.Unlock()
	if b.answer != nil {
		if err := b.answer(ctx, attempt); err != nil {
			return err
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accepted = append(b.accepted, fmt.Sprint(n.Alerts[0].Target, " ", n.Event))
	return nil
}

func (b *inbox) got(t *testing.T, want ...string) {
	t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Equal(b.accepted, want) {
		t.Fatalf("received %q, want %q", b.accepted, want)
	}
}

func hang(ctx context.Context, _ int) error {
	<-ctx.Done()
	return ctx.Err()
}

// watched is a real store that counts its writes, and can be made to fail.
type watched struct {
	*store.Store
	broken       bool
	writes, puts int
}

func (w *watched) SaveAlerts(update alerts.Update) error {
	if w.broken {
		return errors.New("disk full")
	}
	w.writes++
	w.puts += len(update.Put)
	return w.Store.SaveAlerts(update)
}

func openStore(tb testing.TB) *watched {
	s, err := store.Open(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = s.Close() })
	return &watched{Store: s}
}

func newManager(tb testing.TB, options alerts.Options, inboxes ...*inbox) *alerts.Manager {
	for i, b := range inboxes {
		options.Receivers = append(options.Receivers, alerts.Receiver{Name: fmt.Sprint("r", i), Destination: b})
	}
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	m, err := alerts.NewManager(options)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// runFor delivers for a while on the bubble's clock, and then stops.
func runFor(t *testing.T, m *alerts.Manager, d time.Duration) {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	start := time.Now()
	if err := m.Run(ctx); err != nil || time.Since(start) > d+2*time.Second {
		t.Fatalf("Run ended after %s with %v", time.Since(start), err)
	}
}

func fleet(target string, silent, live int) *model.Snapshot {
	s := &model.Snapshot{Name: target, Up: true, SampledAt: time.Now(), IntervalSeconds: 60}
	for i := range silent + live {
		site := model.Site{ID: fmt.Sprint("s-", i), Table: "readings", State: model.SiteLive, SilentAfterSeconds: 300}
		if i < silent {
			site.State, site.SilenceSeconds = model.SiteSilent, new(400.0)
		}
		s.Sites = append(s.Sites, site)
	}
	return s
}

func TestRetriesKeepOrderAndDelayNoOtherReceiver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dead, healthy := &inbox{answer: hang}, &inbox{}
		limited := &inbox{answer: func(_ context.Context, attempt int) error {
			if attempt <= 2 {
				return &alerts.SendError{Reason: "429", RetryAfter: 30 * time.Second}
			}
			return nil
		}}
		m, start := newManager(t, alerts.Options{}, dead, limited, healthy), time.Now()
		m.Evaluate(fleet("a", 1, 0))
		go func() {
			time.Sleep(time.Second)
			m.Evaluate(fleet("a", 0, 1))
		}()
		runFor(t, m, time.Hour)
		healthy.got(t, "a firing", "a recovered")
		limited.got(t, "a firing", "a recovered")
		if took := healthy.times[1].Sub(start); took != time.Second {
			t.Errorf("the healthy receiver heard after %s", took)
		}
		if took := limited.times[2].Sub(start); took != time.Minute {
			t.Errorf("two pauses of 30s took %s", took)
		}
		if h := m.Health().Receivers[0]; h.Pending != 2 || h.LastError == "" || h.Failed < 10 || h.Failed > 100 {
			t.Errorf("the dead receiver: %+v", h)
		}
	})
}

func TestRefusedMessageMakesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		picky := &inbox{answer: func(_ context.Context, attempt int) error {
			if attempt <= 5 {
				return &alerts.SendError{Reason: "400", BadMessage: true}
			}
			return nil
		}}
		m := newManager(t, alerts.Options{}, picky)
		m.Evaluate(fleet("a", 1, 0))
		m.Evaluate(fleet("b", 1, 0))
		runFor(t, m, time.Minute)
		picky.got(t, "b firing")
		if dropped := m.Health().Receivers[0].Dropped; dropped != 1 {
			t.Errorf("dropped %d", dropped)
		}
	})
}

func TestRestartNeitherRepeatsNorForgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options := alerts.Options{Store: openStore(t)}
		healthy, flaky, added := &inbox{}, &inbox{answer: hang}, &inbox{}
		m := newManager(t, options, healthy, flaky)
		since := m.Evaluate(fleet("a", 1, 0))[0].Since
		runFor(t, m, 0)
		healthy.got(t, "a firing")

		flaky.answer = nil
		for range 2 {
			m = newManager(t, options, healthy, flaky, added)
			if firing := m.Evaluate(fleet("a", 1, 0)); len(firing) != 1 || !firing[0].Since.Equal(since) {
				t.Fatalf("after a restart: %+v", firing)
			}
			runFor(t, m, time.Minute)
		}
		m.Evaluate(fleet("a", 0, 1))
		runFor(t, m, 0)
		for _, b := range []*inbox{healthy, flaky, added} {
			b.got(t, "a firing", "a recovered")
		}
		if flaky.ids[0] != flaky.ids[1] {
			t.Errorf("the id changed across the restart: %q", flaky.ids)
		}
	})
}

func TestRemovedTargetsAndReceiversLeaveNothingBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, kept := openStore(t), &inbox{}
		m := newManager(t, alerts.Options{Store: s}, kept, &inbox{})
		m.Evaluate(fleet("old", 1, 0))
		runFor(t, newManager(t, alerts.Options{Store: s, Targets: []string{"new"}}, kept), 0)
		kept.got(t, "old firing", "old ended")
		if records, outbox, err := s.LoadAlerts(); len(records)+len(outbox) > 0 || err != nil {
			t.Errorf("left: %v, %v, %v", records, outbox, err)
		}
	})
}

func TestAlertsOutliveTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		s, b := openStore(t), &inbox{}
		m := newManager(t, alerts.Options{Store: s, Logger: slog.New(slog.NewTextHandler(&log, nil))}, b)
		m.Evaluate(fleet("a", 1, 0))
		s.broken = true
		m.Evaluate(fleet("a", 0, 1))
		m.Evaluate(fleet("b", 1, 0))
		runFor(t, m, 0)
		b.got(t, "a firing", "a recovered", "b firing")
		for _, line := range []string{"disk full", "alert firing", "alert recovered"} {
			if !m.Health().Unsaved || !strings.Contains(log.String(), line) {
				t.Errorf("health is %+v, and the log should hold %q:\n%s", m.Health(), line, &log)
			}
		}
		s.broken = false
		m.Evaluate(fleet("b", 1, 0))
		if records, outbox, _ := s.LoadAlerts(); len(records) != 1 || records[0].Target != "b" || len(outbox) > 0 {
			t.Errorf("the mended store holds %+v and %+v", records, outbox)
		}
	})
}

func TestOnlyChangesAreWritten(t *testing.T) {
	s := openStore(t)
	m := newManager(t, alerts.Options{Store: s}, &inbox{})
	for _, silent := range []int{0, 100, 100, 100, 101, 101} {
		m.Evaluate(fleet("a", silent, 1000))
	}
	if s.writes != 2 || s.puts != 101 {
		t.Errorf("%d writes of %d alerts", s.writes, s.puts)
	}
}

func TestFullOutboxKeepsPages(t *testing.T) {
	var targets sync.WaitGroup
	s := openStore(t)
	m := newManager(t, alerts.Options{Store: s}, &inbox{})
	for i := range 7 {
		targets.Go(func() { m.Evaluate(fleet(fmt.Sprint(i), 900, 0)) })
	}
	targets.Wait()
	_, outbox, err := s.LoadAlerts()
	counts := map[string]int{}
	for _, n := range outbox {
		counts[n.Alerts[0].Name]++
	}
	if err != nil || counts[alerts.FleetSilent] != 7 || counts[alerts.SiteSilent] != 5 || m.Health().Receivers[0].Dropped != 2 {
		t.Errorf("the outbox holds %v (%v); %+v", counts, err, m.Health())
	}
}

func BenchmarkEvaluate(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		live, silent := fleet("a", 0, size), fleet("a", size, 0)
		for _, c := range []struct {
			name      string
			snapshots []*model.Snapshot
		}{{"live", []*model.Snapshot{live}}, {"silent", []*model.Snapshot{silent}}, {"changing", []*model.Snapshot{live, silent}}} {
			b.Run(fmt.Sprint(size, "/", c.name), func(b *testing.B) {
				m := newManager(b, alerts.Options{Store: openStore(b)}, &inbox{})
				m.Evaluate(c.snapshots[len(c.snapshots)-1])
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					m.Evaluate(c.snapshots[i%len(c.snapshots)])
				}
			})
		}
	}
}
