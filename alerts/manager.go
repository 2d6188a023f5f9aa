// Package alerts turns the verdicts of package rules into messages that arrive.
//
// After each sample, the Manager compares every firing alert with what each
// receiver was last told of it, and queues the difference. So a new receiver, the
// end of a silence and a restart need no logic of their own. Each change is saved
// together with its notifications, and only then sent.
package alerts

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

// agentItself is the target of the alerts about delivery.
const agentItself = ""

// Manager evaluates snapshots and delivers the resulting notifications. Its
// memory is the truth and the store a copy, so a failing store stops nothing.
type Manager struct {
	store        Store
	log          *slog.Logger
	reconfigured chan struct{}

	// saving keeps writes in order. It is taken before mu.
	saving sync.Mutex

	// mu guards the rest, and is never held across the store or the network.
	mu       sync.Mutex
	settings Settings
	targets  map[string]*target
	// queues also has those of receivers that were removed.
	queues    map[string]*queue
	silences  []Silence
	announced []Announcement
	// remaining counts the firing alerts of each group, and threads has their receipts.
	remaining map[string]int
	threads   map[string]string
	// position numbers the outbox. Entries up to sendable have been offered to the store.
	position, sendable int64
	// edited is what the present change has touched, and unwritten what earlier ones have.
	edited, unwritten State
	unsaved           bool
}

// target is the alerts of one database.
type target struct {
	tracker *rules.Tracker
	alerts  map[rules.Key]*AlertState
	// firing has the same alerts, the critical ones first.
	firing []*AlertState
}

// NewManager picks up where the last run left off. The store may be nil, and
// nothing then outlasts the process.
func NewManager(settings Settings, store Store, logger *slog.Logger) (*Manager, error) {
	if err := settings.check(); err != nil {
		return nil, err
	}
	m := &Manager{
		store: store, log: cmp.Or(logger, slog.Default()), reconfigured: make(chan struct{}, 1), settings: settings,
		targets: map[string]*target{}, queues: map[string]*queue{}, remaining: map[string]int{}, threads: map[string]string{},
	}
	saved := m.load()
	m.change(func() {
		now := time.Now()
		m.restore(saved, now)
		m.configure(settings, now)
	})
	return m, nil
}

// Evaluate judges one sample, queues whatever receivers should hear, and returns
// the target's firing alerts. It never waits for the network, and waits for the
// store only if it has something to save.
func (m *Manager) Evaluate(snapshot *model.Snapshot) []model.Alert {
	var out rules.Outcome
	var firing []model.Alert
	m.change(func() {
		// A target that was just removed may still have had a sample under way.
		if _, watched := m.policy(snapshot.Name); !watched {
			return
		}
		now, t := time.Now(), m.target(snapshot.Name, nil)
		out = t.tracker.Step(snapshot)
		m.apply(t, out, now)
		firing = make([]model.Alert, len(t.firing))
		for i, a := range t.firing {
			firing[i] = model.Alert{
				ID: a.shortID(), Name: a.Name, Severity: a.Severity, Subject: a.About(), Summary: a.Summary, Since: a.StartsAt,
				Acknowledged: a.Ack != nil, Silenced: a.silenced,
			}
		}
	})
	m.logChanges(out.Changes)
	return firing
}

// target finds a target, or starts one with the given alerts.
func (m *Manager) target(name string, restored []rules.Record) *target {
	if m.targets[name] == nil {
		newTracker := rules.NewTracker
		if name == agentItself {
			newTracker = rules.NewDeliveryTracker
		}
		policy, _ := m.policy(name)
		m.targets[name] = &target{tracker: newTracker(policy, restored), alerts: map[rules.Key]*AlertState{}}
	}
	return m.targets[name]
}

// apply takes over what a tracker has decided, and tells the receivers.
func (m *Manager) apply(t *target, out rules.Outcome, now time.Time) {
	post := post{}
	for i := range out.Changes {
		if c := &out.Changes[i]; c.Event.Closes() {
			post.toAllTold(Kind(c.Event), t.alerts[c.Alert.Key], &c.Alert)
		}
	}
	for _, key := range out.Deleted {
		m.edited.Alerts.set(t.alerts[key].fingerprint, nil)
		delete(t.alerts, key)
	}
	for i := range out.Put {
		m.put(t, &out.Put[i])
	}
	t.refresh()
	m.route(t, post, now)
	m.queuePost(post, now)
}

func (m *Manager) put(t *target, record *rules.Record) {
	a := t.alerts[record.Key]
	if a == nil {
		a = &AlertState{fingerprint: record.Fingerprint()}
		t.alerts[record.Key] = a
	}
	// A fleet's page should not wait for thousands of rows that nobody has heard of.
	if a.postponed = record.Covered && a.Told == nil && a.Ack == nil; a.postponed {
		return
	}
	if a.Severity == model.SeverityWarning && record.Severity == model.SeverityCritical {
		a.Ack = nil // Whoever took on a warning has not taken on a page.
	}
	m.touch(a)
}

// refresh copies the tracker's records, whose numbers change with every sample.
func (t *target) refresh() {
	records := t.tracker.Firing()
	t.firing = make([]*AlertState, len(records))
	for i := range records {
		t.firing[i] = t.alerts[records[i].Key]
		t.firing[i].Record = *records[i]
	}
}

func (m *Manager) logChanges(changes []rules.Change) {
	for i := range changes {
		c, level := &changes[i], slog.LevelWarn
		switch {
		case c.Covered:
			level = slog.LevelDebug
		case c.Event.Closes():
			level = slog.LevelInfo
		case c.Alert.Severity == model.SeverityCritical:
			level = slog.LevelError
		}
		m.log.LogAttrs(context.Background(), level, "alert "+string(c.Event),
			slog.String("alert", c.Alert.Name), slog.String("target", c.Alert.Target),
			slog.String("severity", string(c.Alert.Severity)), slog.String("summary", c.Alert.Summary))
	}
}

// signal wakes whoever waits on a channel of one slot.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
