package alerts

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Options is what a Manager needs.
type Options struct {
	// Agent is this agent's name, which every message carries.
	Agent string
	// Targets names every configured target. Saved alerts of any other are ended.
	// If it is nil, none is.
	Targets   []string
	Receivers []Receiver
	// Store may be nil, and nothing then outlasts the process.
	Store  Store
	Logger *slog.Logger
}

// Manager evaluates snapshots and delivers the resulting notifications. Its
// memory is the truth and the store a copy, so a failing store stops nothing.
type Manager struct {
	agent     string
	rules     []rule
	store     Store
	log       *slog.Logger
	queues    []*queue
	receivers []string

	mu       sync.Mutex
	trackers map[string]*tracker
	// unsaved is true from a failed write until the store has been written afresh.
	unsaved bool
}

// NewManager picks up the alerts and the outbox where the last run left them.
func NewManager(options Options) (*Manager, error) {
	m := &Manager{
		agent: options.Agent, rules: defaultRules(), store: options.Store,
		log: cmp.Or(options.Logger, slog.Default()), trackers: map[string]*tracker{},
	}
	for _, receiver := range options.Receivers {
		if receiver.Name == "" || receiver.Destination == nil {
			return nil, fmt.Errorf("receiver %q needs both a name and a destination", receiver.Name)
		}
		if slices.Contains(m.receivers, receiver.Name) {
			return nil, fmt.Errorf("two receivers are named %q: give each its own name", receiver.Name)
		}
		m.receivers = append(m.receivers, receiver.Name)
		m.queues = append(m.queues, newQueue(receiver))
	}
	update := m.restore()
	for name, t := range m.trackers {
		if options.Targets != nil && !slices.Contains(options.Targets, name) {
			now := time.Now()
			m.publish(t.endAll("This target is no longer configured, so its alerts are no longer watched.", now), now, &update)
			delete(m.trackers, name)
		}
	}
	m.save(update)
	return m, nil
}

// Evaluate judges one sample, queues a notification for whatever changed, and
// returns the target's firing alerts. It never waits for the network.
func (m *Manager) Evaluate(snapshot *model.Snapshot) []model.Alert {
	m.mu.Lock()
	defer m.mu.Unlock()
	t := m.tracker(snapshot.Name)
	var update Update
	m.publish(t.step(m.rules, snapshot), snapshot.SampledAt, &update)
	records := t.firing()
	if t.round == 1 {
		m.tellNewReceivers(records, snapshot.SampledAt, &update)
	}
	m.save(update)

	firing := make([]model.Alert, len(records))
	for i, r := range records {
		firing[i] = model.Alert{Name: r.Name, Severity: r.Severity, Subject: r.Subject, Summary: r.Summary, Since: r.StartsAt}
	}
	return firing
}

func (m *Manager) tracker(target string) *tracker {
	if m.trackers[target] == nil {
		m.trackers[target] = newTracker()
	}
	return m.trackers[target]
}

// publish logs an outcome, queues it for every receiver, and adds both to the update.
func (m *Manager) publish(out outcome, at time.Time, update *Update) {
	for _, c := range out.changes {
		m.logChange(c)
		if !c.event.Closes() {
			m.trackers[c.alert.Target].subjects[c.alert.Key].record.Told = m.receivers
		}
	}
	update.Put = slices.Grow(update.Put, len(out.put))
	for _, record := range out.put {
		update.Put = append(update.Put, *record)
	}
	update.Delete = append(update.Delete, out.deleted...)
	notifications := group(out.changes, at)
	for _, q := range m.queues {
		m.enqueue(q, notifications, update)
	}
}

// tellNewReceivers brings a receiver that was added since an alert fired up to date.
func (m *Manager) tellNewReceivers(records []*Record, at time.Time, update *Update) {
	for _, q := range m.queues {
		var news []change
		for _, record := range records {
			if !slices.Contains(record.Told, q.Name) {
				record.Told = append(slices.Clip(record.Told), q.Name)
				update.Put = append(update.Put, *record)
				news = append(news, change{Fired, &record.Alert})
			}
		}
		m.enqueue(q, group(news, at), update)
	}
}

func (m *Manager) enqueue(q *queue, notifications []Notification, update *Update) {
	for _, n := range notifications {
		n.ID, n.Receiver, n.Agent = rand.Text(), q.Name, m.agent
		update.Enqueue = append(update.Enqueue, n)
		for _, dropped := range q.push(n) {
			update.Dequeue = append(update.Dequeue, dropped.ID)
			m.logDropped(dropped, "its outbox is full")
		}
	}
}

func (m *Manager) logChange(c change) {
	level := slog.LevelWarn
	if c.event.Closes() {
		level = slog.LevelInfo
	} else if c.alert.Severity == model.SeverityCritical {
		level = slog.LevelError
	}
	m.log.LogAttrs(context.Background(), level, "alert "+string(c.event),
		slog.String("alert", c.alert.Name), slog.String("target", c.alert.Target),
		slog.String("severity", string(c.alert.Severity)), slog.String("summary", c.alert.Summary))
}

func (m *Manager) logDropped(n Notification, why string) {
	m.log.Error("notification dropped", "receiver", n.Receiver, "why", why, "event", n.Event,
		"alert", n.Alerts[0].Name, "target", n.Alerts[0].Target, "summary", n.Alerts[0].Summary)
}
