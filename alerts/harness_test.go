package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/store"
)

// inbox is a destination that answers as it is told to.
type inbox struct {
	mu sync.Mutex
	// refusal is the answer to every attempt; errHang is none at all.
	refusal            error
	attempts, accepted []alerts.Notification
	read               int
}

var errHang = errors.New("hang")

func (b *inbox) Send(ctx context.Context, n alerts.Notification) (string, error) {
	b.mu.Lock()
	refusal := b.refusal
	if b.attempts = append(b.attempts, n); refusal == nil {
		b.accepted = append(b.accepted, n)
	}
	b.mu.Unlock()
	if errors.Is(refusal, errHang) {
		<-ctx.Done()
		return "", ctx.Err()
	}
	return "thread of " + n.ID, refusal
}

func (b *inbox) answers(refusal error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refusal = refusal
}

func (b *inbox) tried() []alerts.Notification {
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.attempts)
}

// unread returns what was accepted since it was last called.
func (b *inbox) unread() []alerts.Notification {
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	news := b.accepted[b.read:]
	b.read = len(b.accepted)
	return news
}

func (b *inbox) got(t *testing.T, want ...string) []alerts.Notification {
	t.Helper()
	news := b.unread()
	var lines []string
	for _, n := range news {
		line := fmt.Sprint(n.Kind, " ", n.Text.Title)
		if len(n.Alerts) > 0 {
			line = fmt.Sprint(n.Alerts[0].Name, " ", n.Alerts[0].Severity, " ", n.Kind)
		}
		if count := len(n.Alerts) + n.Truncated; count > 1 {
			line += fmt.Sprint(" x", count)
		}
		lines = append(lines, line)
	}
	if !slices.Equal(lines, want) {
		t.Fatalf("received %q, want %q", lines, want)
	}
	return news
}

// disk is a real store whose writes can be watched, held up or refused.
type disk struct {
	*store.Store
	mu          sync.Mutex
	beforeWrite func(alerts.State) error
}

func (d *disk) onWrite(hook func(alerts.State) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.beforeWrite = hook
}

func (d *disk) SaveAlerts(changes alerts.State) error {
	d.mu.Lock()
	hook := d.beforeWrite
	d.mu.Unlock()
	if hook != nil {
		if err := hook(changes); err != nil {
			return err
		}
	}
	return d.Store.SaveAlerts(changes)
}

// rig is an agent without databases.
type rig struct {
	*alerts.Manager
	t        *testing.T
	settings alerts.Settings
	disk     *disk
	stop     func()
}

// inBubble runs a test on a fake clock, with a running manager and its state in memory.
func inBubble(t *testing.T, settings alerts.Settings, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, settings: settings, disk: &disk{Store: must(store.OpenMemory())}}
		r.start()
		defer func() {
			r.stop()
			_ = r.disk.Close()
		}()
		test(t, r)
	})
}

func (r *rig) start() {
	m := must(alerts.NewManager(r.settings, r.disk, slog.New(slog.DiscardHandler)))
	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error)
	go func() { done <- m.Run(ctx) }()
	r.Manager, r.stop = m, func() {
		cancel()
		if start, err := time.Now(), <-done; err != nil || time.Since(start) > 2*time.Second {
			r.t.Errorf("Run ended after %s with %v", time.Since(start), err)
		}
	}
}

// restart is a kill: nothing is saved on the way out.
func (r *rig) restart() {
	synctest.Wait()
	r.disk.onWrite(func(alerts.State) error { return errors.New("killed") })
	r.stop()
	r.disk.onWrite(nil)
	r.start()
}

func (r *rig) reload(receivers ...alerts.Receiver) {
	r.settings.Receivers = receivers
	if err := r.Reconfigure(r.settings); err != nil {
		r.t.Fatal(err)
	}
}

// run evaluates a snapshot once a minute, and returns the last verdict.
func (r *rig) run(minutes int, snapshot *model.Snapshot) (firing []model.Alert) {
	for range minutes {
		time.Sleep(time.Minute)
		synctest.Wait()
		snapshot.SampledAt = time.Now()
		firing = r.Evaluate(snapshot)
	}
	synctest.Wait()
	return firing
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sendingTo names its receivers r0, r1 and so on.
func sendingTo(destinations ...alerts.Destination) (settings alerts.Settings) {
	for i, destination := range destinations {
		settings.Receivers = append(settings.Receivers, alerts.Receiver{Name: fmt.Sprint("r", i), Destination: destination})
	}
	return settings
}

// withoutFleetRule lets any number of sites be silent, each in its own right.
func withoutFleetRule(settings alerts.Settings) alerts.Settings {
	off := model.RuleChange{Rule: rules.FleetSilent, RuleSettings: model.RuleSettings{Enabled: new(false)}}
	settings.Targets = map[string]model.AlertPolicy{"plant": {Changes: []model.RuleChange{off}}}
	return settings
}

func where(matcher string) model.Matchers { return model.Matchers{must(model.ParseMatcher(matcher))} }

// fleet has the sites s-0, s-1 and so on, the silent ones first.
func fleet(silent, size int) *model.Snapshot {
	s := &model.Snapshot{Name: "plant", Up: true, SampledAt: time.Now(), IntervalSeconds: 60}
	for i := range size {
		site := model.Site{ID: fmt.Sprint("s-", i), Table: "readings", State: model.SiteLive, SilentAfterSeconds: 300}
		if i < silent {
			site.State, site.SilenceSeconds = model.SiteSilent, new(400.0)
		}
		s.Sites = append(s.Sites, site)
	}
	return s
}

// Three samples of one of these move HeadroomLow.
func ample() *model.Snapshot { return using(0.1) }
func tight() *model.Snapshot { return using(0.75) }
func dire() *model.Snapshot  { return using(0.95) }

func using(ratio float64) *model.Snapshot {
	s := fleet(0, 0)
	s.Headroom.Limits = []model.Limit{{Name: model.LimitWriters, State: model.LimitOK, UsedRatio: &ratio}}
	return s
}
