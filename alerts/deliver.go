package alerts

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	sendTimeout = 15 * time.Second
	// shutdownGrace is how long delivery goes on after Run is cancelled.
	shutdownGrace = 2 * time.Second
	// maxRetryAfter keeps one absurd header from silencing a receiver for good.
	maxRetryAfter = 15 * time.Minute
	// maxRefusals is how often a message may be called bad before it makes way for the next.
	maxRefusals = 5
)

// Run delivers the outbox, in order for each receiver and to each on its own.
// Once ctx is cancelled it makes a brief last attempt, and returns nil; what is
// left goes out after the next start.
func (m *Manager) Run(ctx context.Context) error {
	// A request cut off midway may have arrived, and would then be repeated.
	sending, stopSending := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSending()
	var workers sync.WaitGroup
	for _, q := range m.queues {
		workers.Go(func() { m.deliver(ctx, sending, q) })
	}
	<-ctx.Done()
	defer time.AfterFunc(shutdownGrace, stopSending).Stop()
	workers.Wait()
	return nil
}

func (m *Manager) deliver(running, sending context.Context, q *queue) {
	for sending.Err() == nil {
		stopping := running.Err() != nil
		if n, ok := m.oldest(q); ok {
			if !m.sendUntilSettled(running, sending, q, n) {
				return
			}
			continue
		}
		if stopping {
			return
		}
		select {
		case <-q.wake:
		case <-running.Done():
		}
	}
}

// sendUntilSettled returns false if it was stopped with the notification still pending.
func (m *Manager) sendUntilSettled(running, sending context.Context, q *queue, n Notification) bool {
	pauses := backoff.NewExponentialBackOff()
	for refusals := 0; ; {
		attempt, cancel := context.WithTimeout(sending, sendTimeout)
		err := q.Destination.Send(attempt, n)
		cancel()
		failure := &SendError{}
		if errors.As(err, &failure) && failure.BadMessage {
			refusals++
		}
		if m.settle(q, n, err, refusals >= maxRefusals) {
			return true
		}
		m.log.Warn("notification not delivered yet", "receiver", q.Name, "alert", n.Alerts[0].Name, "error", err)
		if running.Err() != nil {
			return false
		}
		select {
		case <-time.After(max(pauses.NextBackOff(), min(failure.RetryAfter, maxRetryAfter))):
		case <-running.Done():
			if failure.RetryAfter > 0 {
				return false
			}
		}
	}
}

func (m *Manager) oldest(q *queue) (Notification, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(q.pending) == 0 {
		return Notification{}, false
	}
	return q.pending[0], true
}

// settle records an attempt, and reports whether the notification has left the outbox.
func (m *Manager) settle(q *queue, n Notification, err error, giveUp bool) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil {
		q.health.Delivered++
		q.health.LastError = ""
	} else {
		q.health.Failed++
		q.health.LastError = err.Error()
	}
	i := slices.IndexFunc(q.pending, func(other Notification) bool { return other.ID == n.ID })
	switch {
	case i < 0: // A full outbox has dropped it meanwhile.
		return true
	case err != nil && !giveUp:
		return false
	case err != nil:
		q.health.Dropped++
		m.logDropped(n, err.Error())
	}
	q.pending = slices.Delete(q.pending, i, i+1)
	m.save(Update{Dequeue: []string{n.ID}})
	return true
}
