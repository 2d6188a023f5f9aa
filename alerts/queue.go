package alerts

import "slices"

// The bounds of one receiver's outbox.
const (
	maxQueuedNotifications = 1000
	maxQueuedAlerts        = 5 * maxListed
)

// queue is one receiver's part of the outbox. The Manager's mutex guards it.
type queue struct {
	Receiver
	pending []Notification
	wake    chan struct{}
	health  ReceiverHealth
}

func newQueue(receiver Receiver) *queue {
	return &queue{Receiver: receiver, wake: make(chan struct{}, 1), health: ReceiverHealth{Name: receiver.Name}}
}

// push adds a notification, and returns those that had to make room for it:
// the oldest, and a page only when nothing else is left.
func (q *queue) push(n Notification) (dropped []Notification) {
	q.pending = append(q.pending, n)
	for q.overfull() {
		older := q.pending[:len(q.pending)-1]
		i := max(0, slices.IndexFunc(older, func(n Notification) bool { return !n.pages() }))
		dropped = append(dropped, q.pending[i])
		q.pending = slices.Delete(q.pending, i, i+1)
		q.health.Dropped++
	}
	select {
	case q.wake <- struct{}{}:
	default:
	}
	return dropped
}

func (q *queue) overfull() bool {
	var alerts int
	for i := range q.pending {
		alerts += len(q.pending[i].Alerts)
	}
	return len(q.pending) > maxQueuedNotifications || alerts > maxQueuedAlerts
}

// Health says how alerting itself is doing.
type Health struct {
	// Unsaved is true while the store cannot be written.
	Unsaved   bool
	Receivers []ReceiverHealth
}

// ReceiverHealth describes one receiver. The counts start with the process.
type ReceiverHealth struct {
	Name    string
	Pending int
	// Failed counts attempts; Delivered and Dropped count notifications.
	Delivered, Failed, Dropped int
	// LastError is empty when the latest attempt worked.
	LastError string
}

// Health reports on the store and on every receiver.
func (m *Manager) Health() Health {
	m.mu.Lock()
	defer m.mu.Unlock()
	health := Health{Unsaved: m.unsaved}
	for _, q := range m.queues {
		q.health.Pending = len(q.pending)
		health.Receivers = append(health.Receivers, q.health)
	}
	return health
}
