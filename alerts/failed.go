package alerts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

// Failure is a notification that has not arrived.
type Failure struct {
	ID       string    `json:"id"`
	Receiver string    `json:"receiver"`
	At       time.Time `json:"at"`
	Kind     Kind      `json:"kind"`
	// Target, Alert and Severity are empty for a digest. Count is the number of
	// alerts, and Summary is that of the first.
	Target   string         `json:"target,omitempty"`
	Alert    string         `json:"alert,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	Count    int            `json:"count"`
	Summary  string         `json:"summary"`
	Attempts int            `json:"attempts"`
	// GivenUp says why only Retry will send it. It is empty while the agent keeps trying.
	GivenUp string `json:"given_up,omitempty"`
	// Held is true while it waits for a receiver that has said to stop.
	Held      bool   `json:"held,omitempty"`
	LastError string `json:"last_error,omitempty"`
}

// Failed lists what was given up, and what waits for a failing receiver, oldest first.
func (m *Manager) Failed() []Failure {
	m.mu.Lock()
	defer m.mu.Unlock()
	failures := []Failure{}
	for _, e := range m.undelivered() {
		failures = append(failures, m.failure(e))
	}
	return failures
}

func (m *Manager) undelivered() []*Entry {
	var entries []*Entry
	for _, q := range m.queues {
		entries = append(entries, q.givenUp...)
		if q.failing() {
			entries = append(entries, q.pending...)
		}
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return cmp.Compare(a.Position, b.Position) })
	return entries
}

func (m *Manager) failure(e *Entry) Failure {
	f := Failure{
		ID: e.ID, Receiver: e.Receiver, At: e.At, Kind: e.Kind, Count: len(e.Alerts) + e.Truncated, Summary: e.about(),
		Attempts: e.Attempts, GivenUp: e.Cause, LastError: cmp.Or(e.LastError, m.queues[e.Receiver].LastError),
	}
	f.Held = e.Cause == "" && m.queues[e.Receiver].stopped
	if len(e.Alerts) > 0 {
		f.Target, f.Alert, f.Severity = e.Alerts[0].Target, e.Alerts[0].Name, e.Alerts[0].Severity
	}
	return f
}

// RetryRequest names notifications by their ids or the starts of those, or asks for all.
type RetryRequest struct {
	IDs []string `json:"ids,omitempty"`
	All bool     `json:"all,omitempty"`
}

// RetryResult says what became of each notification.
type RetryResult struct {
	// Queued ones are being sent now.
	Queued []Failure `json:"queued"`
	// Outdated ones were discarded, because their alerts have since ended or changed.
	Outdated []Failure `json:"outdated"`
	// NoReceiver ones stay where they are, until their receiver is configured again.
	NoReceiver []Failure `json:"no_receiver"`
}

// Retry sends failed notifications again at once, each under its old id.
func (m *Manager) Retry(request RetryRequest) (result RetryResult, err error) {
	result = RetryResult{Queued: []Failure{}, Outdated: []Failure{}, NoReceiver: []Failure{}}
	if request.All == (len(request.IDs) > 0) {
		return result, fmt.Errorf("%w: name either some notifications or all", ErrBadRequest)
	}
	m.change(func() {
		entries := m.undelivered()
		if !request.All {
			entries, err = pick(entries, request.IDs, func(e *Entry) string { return e.ID }, "failed notification", "ingestguard alerts failed")
		}
		now := time.Now()
		for _, e := range entries {
			switch q, failure := m.queues[e.Receiver], m.failure(e); {
			case q.receiver == nil:
				result.NoReceiver = append(result.NoReceiver, failure)
			case e.GivenUpAt.IsZero() || m.requeue(q, e.Notification, now):
				result.Queued = append(result.Queued, failure)
				m.setState(q, ReceiverState{FailingSince: q.FailingSince, LastError: q.LastError})
				q.tryNow()
			default:
				result.Outdated = append(result.Outdated, failure)
			}
		}
	})
	return result, err
}

// Discard deletes notifications that were given up: those named, or else all.
// What is still being tried stays, since what follows it in the outbox builds on it.
func (m *Manager) Discard(ids []string) (discarded []Failure, err error) {
	discarded = []Failure{}
	m.change(func() {
		entries := slices.DeleteFunc(m.undelivered(), func(e *Entry) bool { return e.GivenUpAt.IsZero() })
		if len(ids) > 0 {
			entries, err = pick(entries, ids, func(e *Entry) string { return e.ID }, "given-up notification", "ingestguard alerts failed")
		}
		for _, e := range entries {
			discarded = append(discarded, m.failure(e))
			m.drop(m.queues[e.Receiver], e, "it was discarded by hand")
		}
	})
	return discarded, err
}

// requeue puts a notification at the end of its queue. Behind newer ones, it may
// say only what is still true, and requeue is false if nothing is.
func (m *Manager) requeue(q *queue, n Notification, now time.Time) bool {
	m.remove(q, n.ID)
	if len(n.Alerts) > 0 {
		t := cmp.Or(m.targets[n.Alerts[0].Target], &target{})
		if n.Kind.Closes() {
			n.Alerts = slices.DeleteFunc(slices.Clone(n.Alerts), func(ended rules.Alert) bool {
				back := t.alerts[ended.Key]
				return back != nil && back.toldTo(q.name) != nil
			})
			n.updateParts(func(part *Part) { part.Remaining = m.remaining[part.Group] })
		} else {
			m.fill(&n, t.stillAsIn(n))
		}
		if len(n.Alerts) == 0 {
			return false
		}
	}
	m.enqueue(n, now)
	return true
}

// stillAsIn lists the alerts of a notification that are as it says they are.
func (t *target) stillAsIn(n Notification) (items []item) {
	listed, groups := map[rules.Key]bool{}, map[string]bool{}
	for i := range n.Alerts {
		listed[n.Alerts[i].Key] = true
	}
	for _, part := range n.Parts() {
		groups[part.Group] = true
	}
	for _, a := range t.firing {
		told := a.toldTo(n.Receiver)
		inIt := told != nil && groups[told.Group] && (listed[a.Key] || n.Truncated > 0)
		if inIt && a.Severity == n.Alerts[0].Severity && (n.Kind != Acknowledged || a.Ack != nil) {
			items = append(items, item{a, &a.Alert})
		}
	}
	return items
}

// minIDLength keeps a slip of the finger from matching something.
const minIDLength = 4

// pick keeps the things that the ids name. Each id must be the start of exactly one thing's, in either case.
func pick[T any](things []T, ids []string, idOf func(T) string, what, listedBy string) ([]T, error) {
	wanted := map[string]bool{}
	for _, id := range ids {
		id = strings.TrimSpace(id)
		var found []string
		for _, thing := range things {
			if full := idOf(thing); len(id) >= minIDLength && strings.EqualFold(full[:min(len(id), len(full))], id) {
				found = append(found, full)
			}
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%w: no %s has the id %q; `%s` shows the ids", ErrBadRequest, what, id, listedBy)
		}
		if len(found) > 1 {
			return nil, fmt.Errorf("%w: %q could be %s or %s; give more of it", ErrBadRequest, id, found[0], found[1])
		}
		wanted[found[0]] = true
	}
	return slices.DeleteFunc(slices.Clone(things), func(thing T) bool { return !wanted[idOf(thing)] }), nil
}
