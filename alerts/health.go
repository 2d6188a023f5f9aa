package alerts

import (
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
)

// stuckSamples is how long every receiver must have failed for delivery to count as stuck.
const stuckSamples = 5

// Health says how alerting itself is doing.
type Health struct {
	// Unsaved is true while the store cannot be written.
	Unsaved bool `json:"unsaved"`
	// Stuck is true when there are receivers, and all have been failing for a while.
	Stuck     bool             `json:"stuck"`
	Receivers []ReceiverHealth `json:"receivers"`
}

// ReceiverHealth describes one receiver.
type ReceiverHealth struct {
	Name string `json:"name"`
	// Pending notifications wait or are being tried. Those given up wait for Retry.
	Pending int `json:"pending"`
	GivenUp int `json:"given_up"`
	// Since the process started: notifications delivered, attempts failed, and notifications lost for good.
	Delivered int `json:"delivered"`
	Failed    int `json:"failed"`
	Dropped   int `json:"dropped"`
	// LastError and FailingSince are empty when the latest attempt worked.
	LastError    string    `json:"last_error,omitempty"`
	FailingSince time.Time `json:"failing_since,omitzero"`
}

// Health reports on the store and on every configured receiver.
func (m *Manager) Health() Health {
	m.mu.Lock()
	defer m.mu.Unlock()
	health := Health{Unsaved: m.unsaved, Stuck: len(m.settings.Receivers) > 0, Receivers: []ReceiverHealth{}}
	for _, r := range m.settings.Receivers {
		q := m.queues[r.Name]
		health.Stuck = health.Stuck && q.failing() && time.Since(q.FailingSince) >= stuckSamples*m.settings.Interval
		health.Receivers = append(health.Receivers, ReceiverHealth{
			Name: q.name, Pending: len(q.pending), GivenUp: len(q.givenUp), Delivered: q.delivered, Failed: q.failed, Dropped: q.dropped,
			LastError: q.LastError, FailingSince: q.FailingSince,
		})
	}
	return health
}

// review runs once an interval. It clears out what has expired, and judges delivery itself.
func (m *Manager) review(now time.Time) {
	var out rules.Outcome
	m.change(func() {
		m.tidy(now)
		m.endSilences(func(s Silence) bool { return !now.Before(s.Until) })
		var states []rules.ReceiverState
		for _, r := range m.settings.Receivers {
			q := m.queues[r.Name]
			state := rules.ReceiverState{Name: q.name, Failing: q.failing(), LastError: q.LastError, Undeliverable: len(q.givenUp)}
			if state.Failing {
				state.FailingFor = now.Sub(q.FailingSince)
			}
			states = append(states, state)
		}
		t := m.target(agentItself, nil)
		out = t.tracker.StepDelivery(now, m.settings.Interval, states)
		m.apply(t, out, now)
	})
	m.logChanges(out.Changes)
	m.change(m.touchPostponed)
}
