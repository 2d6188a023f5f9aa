package alerts

import (
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/ingestguard/ingestguard/internal/model"
)

// The bounds for one receiver. They hold for what waits, and again for what was given up.
const (
	maxEntries      = 1000
	maxPendingItems = 10 * maxListed
	maxGivenUpItems = 20 * maxListed
	keepGivenUp     = 7 * 24 * time.Hour
)

// Why a notification is given up.
const (
	causeRefused = "the receiver refuses this message"
	causeFull    = "the receiver's outbox was full"
	causeRemoved = "the receiver is no longer configured"
	causeBroken  = "the destination stays broken"
)

// queue is one receiver's part of the outbox. The Manager's mutex guards it.
type queue struct {
	name string
	// receiver is nil once it has been removed.
	receiver *Receiver
	ReceiverState
	pending, givenUp []*Entry

	wake            chan struct{}
	pauses          *backoff.ExponentialBackOff
	retryAt, syncAt time.Time
	// stopped is true once the receiver has said to stop, until somebody may have mended it.
	stopped bool
	// The counts since the process started.
	delivered, failed, dropped int
}

func (m *Manager) queue(name string) *queue {
	if m.queues[name] == nil {
		m.queues[name] = &queue{name: name, wake: make(chan struct{}, 1), pauses: backoff.NewExponentialBackOff()}
	}
	return m.queues[name]
}

// tryNow ends any pause but a Retry-After.
func (q *queue) tryNow() {
	q.pauses.Reset()
	q.retryAt, q.syncAt, q.stopped = time.Time{}, time.Time{}, false
	signal(q.wake)
}

func (q *queue) failing() bool { return !q.FailingSince.IsZero() }

// hasRoomToRepeat keeps repeats from piling up behind a dead or slow receiver.
func (q *queue) hasRoomToRepeat(repeat topic) bool {
	return !slices.ContainsFunc(q.pending, func(e *Entry) bool {
		return q.failing() || e.Kind == Repeated && topicOf(q.name, e.Kind, &e.Alerts[0]) == repeat
	})
}

func (m *Manager) enqueue(n Notification, now time.Time) {
	m.position++
	q, e := m.queue(n.Receiver), &Entry{Notification: n, Position: m.position}
	q.pending = append(q.pending, e)
	m.edited.Outbox.set(e.ID, e)
	if q.receiver == nil {
		m.giveUp(q, e, causeRemoved, now)
	}
	for overfull(q.pending, maxPendingItems) {
		m.giveUp(q, leastUrgent(q.pending), causeFull, now)
	}
}

// giveUp moves an entry out of the way, to where Retry can find it.
func (m *Manager) giveUp(q *queue, e *Entry, cause string, now time.Time) {
	m.remove(q, e.ID)
	e.GivenUpAt, e.Cause = now, cause
	q.givenUp = append(q.givenUp, e)
	m.edited.Outbox.set(e.ID, e)
	m.log.Error("notification not delivered; `ingestguard alerts retry` sends it again",
		"receiver", q.name, "id", e.ID, "kind", e.Kind, "about", e.about(), "why", cause)
	for overfull(q.givenUp, maxGivenUpItems) {
		m.drop(q, leastUrgent(q.givenUp), "too many are undelivered")
	}
}

// drop is the only way in which a notification is lost.
func (m *Manager) drop(q *queue, e *Entry, why string) {
	m.remove(q, e.ID)
	q.dropped++
	m.log.Error("notification dropped for good", "receiver", q.name, "id", e.ID, "kind", e.Kind, "about", e.about(), "why", why)
}

func (m *Manager) remove(q *queue, id string) {
	same := func(e *Entry) bool { return e.ID == id }
	q.pending, q.givenUp = slices.DeleteFunc(q.pending, same), slices.DeleteFunc(q.givenUp, same)
	m.edited.Outbox.set(id, nil)
}

func overfull(entries []*Entry, maxItems int) bool {
	var items int
	for _, e := range entries {
		items += max(len(e.Alerts), len(e.Merged))
	}
	return len(entries) > maxEntries || len(entries) > 1 && items > maxItems
}

// leastUrgent is the oldest entry but the newest, and a critical one only when nothing else is left.
func leastUrgent(entries []*Entry) *Entry {
	return entries[max(0, slices.IndexFunc(entries[:len(entries)-1], func(e *Entry) bool {
		return len(e.Alerts) == 0 || e.Alerts[0].Severity != model.SeverityCritical
	}))]
}

// about is one line on what a notification says.
func (n *Notification) about() string {
	if len(n.Alerts) == 0 {
		return n.Text.Title
	}
	return n.Alerts[0].Summary
}

// tidy lets go of what is too old to send, and of the receipts that nothing refers to.
func (m *Manager) tidy(now time.Time) {
	queued := map[string]bool{}
	for _, q := range m.queues {
		for _, e := range slices.Clone(q.givenUp) {
			if now.Sub(e.GivenUpAt) > keepGivenUp {
				m.drop(q, e, "nobody retried it for a week")
			}
		}
		entries := slices.Concat(q.pending, q.givenUp)
		for _, e := range entries {
			for _, part := range e.Parts() {
				queued[part.Group] = true
			}
		}
		// With nothing left to send, no attempt would ever clear the failure.
		if q.syncer() == nil && len(entries) == 0 && !now.Before(q.NotBefore) {
			m.setState(q, ReceiverState{})
			q.stopped = false
		}
	}
	for group := range m.threads {
		if m.remaining[group] == 0 && !queued[group] {
			delete(m.threads, group)
			m.edited.Threads.set(group, nil)
		}
	}
}

func (m *Manager) setState(q *queue, state ReceiverState) {
	if state == q.ReceiverState {
		return
	}
	if q.ReceiverState = state; state == (ReceiverState{}) {
		m.edited.Receivers.set(q.name, nil)
	} else {
		m.edited.Receivers.set(q.name, &state)
	}
}
