package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/schedule"
)

// The default times between repeats, in samples.
const (
	repeatWarningSamples  = 240
	repeatCriticalSamples = 30
)

// Settings is all of the configuration that alerting needs.
type Settings struct {
	// Agent is this agent's name, which every message carries.
	Agent string
	// Interval is the time between samples. Zero is a minute.
	Interval time.Duration
	// Targets has the rules of every configured target, and the alerts of any other
	// are ended. If it is nil, any target is judged by the default rules.
	Targets map[string]model.AlertPolicy
	// Own has the changes to the rules about the agent itself.
	Own       model.AlertPolicy
	Receivers []Receiver
	// RepeatWarning and RepeatCritical are how often an alert that nobody has
	// acknowledged is sent again. Zero is the default, and math.MaxInt64 is never.
	RepeatWarning, RepeatCritical time.Duration
	Links                         Links
	Maintenance                   []Maintenance
}

// Receiver is a named destination. What it was told, and its part of the outbox, are kept under that name.
type Receiver struct {
	Name        string
	Destination Destination
	// Severities is empty for all of them.
	Severities []model.Severity
	Match      model.Matchers
	// Digest is true if it gets announcements.
	Digest bool
}

func (r *Receiver) takes(a *rules.Alert) bool {
	return (len(r.Severities) == 0 || slices.Contains(r.Severities, a.Severity)) && r.Match.Match(a.Label)
}

// Maintenance is a recurring silence.
type Maintenance struct {
	Name   string
	Window schedule.Window
	Match  model.Matchers
}

func (s *Settings) check() error {
	for i, receiver := range s.Receivers {
		if receiver.Name == "" || receiver.Destination == nil {
			return fmt.Errorf("receiver %q needs both a name and a destination", receiver.Name)
		}
		if slices.ContainsFunc(s.Receivers[:i], func(r Receiver) bool { return r.Name == receiver.Name }) {
			return fmt.Errorf("two receivers are named %q: give each its own name", receiver.Name)
		}
	}
	return nil
}

func (s *Settings) repeatAfter(severity model.Severity) time.Duration {
	if severity == model.SeverityCritical {
		return cmp.Or(s.RepeatCritical, repeatCriticalSamples*s.Interval)
	}
	return cmp.Or(s.RepeatWarning, repeatWarningSamples*s.Interval)
}

// Reconfigure takes new settings, also while Run is running, or changes nothing
// if they are bad. The new rules and routes apply from each target's next sample.
func (m *Manager) Reconfigure(settings Settings) error {
	if err := settings.check(); err != nil {
		return err
	}
	m.change(func() { m.configure(settings, time.Now()) })
	signal(m.reconfigured)
	return nil
}

func (m *Manager) configure(settings Settings, now time.Time) {
	settings.Interval = cmp.Or(settings.Interval, time.Minute)
	settings.Receivers = slices.Clone(settings.Receivers)
	m.settings = settings

	for _, q := range m.queues {
		q.receiver = nil
	}
	for i := range settings.Receivers {
		q := m.queue(settings.Receivers[i].Name)
		q.receiver = &settings.Receivers[i]
		q.tryNow() // The reload may be what mends it.
	}
	for _, q := range m.queues {
		for q.receiver == nil && len(q.pending) > 0 {
			m.giveUp(q, q.pending[0], causeRemoved, now)
		}
	}

	for name, t := range m.targets {
		policy, watched := m.policy(name)
		if watched {
			t.tracker.SetPolicy(policy)
			continue
		}
		m.apply(t, t.tracker.EndAll("This target is no longer configured, so its alerts are no longer watched.", now), now)
		delete(m.targets, name)
	}
}

func (m *Manager) policy(target string) (policy model.AlertPolicy, watched bool) {
	if target == agentItself {
		return m.settings.Own, true
	}
	policy, watched = m.settings.Targets[target]
	return policy, watched || m.settings.Targets == nil
}
