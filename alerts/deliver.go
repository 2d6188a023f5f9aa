package alerts

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
)

const (
	sendTimeout = 15 * time.Second
	// shutdownGrace is how long delivery goes on after Run is cancelled.
	shutdownGrace = 2 * time.Second
	// maxRetryAfter keeps one absurd header from silencing a receiver for good.
	maxRetryAfter = 15 * time.Minute
	// brokenSamples is how long a destination may be broken before its backlog is given up.
	brokenSamples = 60
	// syncValidFor outlasts a restart of the agent, which would otherwise read as a recovery.
	syncValidFor = 10 * time.Minute
	// untilWoken is the wait of a queue that has nothing to do.
	untilWoken = time.Hour
)

// Run delivers the outbox, in order for each receiver and to each on its own.
// Once ctx is cancelled it makes a brief last attempt, and returns nil; what is
// left goes out after the next start.
func (m *Manager) Run(ctx context.Context) error {
	// A request cut off midway may have arrived, and would then be repeated.
	sending, stopSending := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSending()
	var workers sync.WaitGroup
	started := map[*queue]bool{}
	for lastReview := time.Now(); ; {
		m.mu.Lock()
		interval := m.settings.Interval
		for _, q := range m.queues {
			if !started[q] {
				started[q] = true
				workers.Go(func() { m.deliver(ctx, sending, q) })
			}
		}
		m.mu.Unlock()
		select {
		case <-m.reconfigured:
		case lastReview = <-time.After(time.Until(lastReview.Add(interval))):
			m.review(lastReview)
		case <-ctx.Done():
			defer time.AfterFunc(shutdownGrace, stopSending).Stop()
			workers.Wait()
			m.change(m.touchPostponed)
			return nil
		}
	}
}

// attempt is one try at a receiver's oldest entry or, with no entry, at a sync.
type attempt struct {
	entry *Entry
	send  func(context.Context) (receipt string, err error)
}

func (m *Manager) deliver(running, sending context.Context, q *queue) {
	for sending.Err() == nil {
		stopping := running.Err() != nil
		try, wait := m.next(q, stopping, time.Now())
		if try == nil {
			if stopping {
				return
			}
			select {
			case <-q.wake:
			case <-time.After(wait):
			case <-running.Done():
			}
			continue
		}
		ctx, cancel := context.WithTimeout(sending, sendTimeout)
		receipt, err := try.send(ctx)
		cancel()
		if err == nil {
			m.change(func() { m.succeeded(q, try.entry, receipt, time.Now()) })
			continue
		}
		if sending.Err() != nil {
			return // That was no fault of the receiver's.
		}
		m.log.Warn("delivery failed", "receiver", q.name, "error", err)
		m.change(func() { m.failed(q, try.entry, err, time.Now()) })
		if running.Err() != nil {
			return
		}
	}
}

// next returns what to try now, or else how long to wait.
func (m *Manager) next(q *queue, stopping bool, now time.Time) (*attempt, time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch syncer := q.syncer(); {
	case q.receiver == nil, q.stopped:
	case now.Before(q.NotBefore):
		return nil, q.NotBefore.Sub(now)
	case len(q.pending) > 0 && now.Before(q.retryAt) && !stopping:
		return nil, q.retryAt.Sub(now)
	case len(q.pending) > 0 && q.pending[0].Position <= m.sendable:
		destination, n := q.receiver.Destination, q.pending[0].Notification
		n.updateParts(func(part *Part) { part.Thread = m.threads[part.Group] })
		return &attempt{q.pending[0], func(ctx context.Context) (string, error) { return destination.Send(ctx, n) }}, 0
	case len(q.pending) > 0, syncer == nil, stopping:
	case now.Before(q.syncAt):
		return nil, q.syncAt.Sub(now)
	default:
		firing, links := m.knownTo(q.name), m.settings.Links
		q.syncAt = now.Add(min(m.settings.Interval, time.Minute))
		return &attempt{send: func(ctx context.Context) (string, error) { return "", syncer.Sync(ctx, firing, links, syncValidFor) }}, 0
	}
	return nil, untilWoken
}

func (q *queue) syncer() Syncer {
	if q.receiver == nil {
		return nil
	}
	syncer, _ := q.receiver.Destination.(Syncer)
	return syncer
}

// knownTo lists the alerts that a receiver has been told of, at the severity that it
// knows. One that was silenced since stays in, or it would seem to have recovered.
func (m *Manager) knownTo(receiver string) []rules.Alert {
	var known []rules.Alert
	for a := range m.allFiring() {
		if told := a.toldTo(receiver); told != nil {
			known = append(known, a.Alert)
			known[len(known)-1].Severity = told.Severity
		}
	}
	return known
}

func (m *Manager) succeeded(q *queue, e *Entry, receipt string, now time.Time) {
	if q.failing() {
		m.log.Info("delivery works again", "receiver", q.name, "after", now.Sub(q.FailingSince).Round(time.Second))
	}
	m.setState(q, ReceiverState{})
	q.pauses.Reset()
	if e == nil {
		return
	}
	q.delivered++
	m.remove(q, e.ID)
	if receipt != "" && e.Group != "" && (e.Kind == Firing || m.threads[e.Group] == "") {
		m.threads[e.Group] = receipt
		m.edited.Threads.set(e.Group, &receipt)
	}
}

func (m *Manager) failed(q *queue, e *Entry, err error, now time.Time) {
	failure := &SendError{}
	errors.As(err, &failure)
	q.failed++
	state := ReceiverState{FailingSince: cmp.Or(q.FailingSince, now), LastError: err.Error()}
	if failure.RetryAfter > 0 {
		state.NotBefore = now.Add(min(failure.RetryAfter, maxRetryAfter))
	}
	m.setState(q, state)
	if !slices.Contains(q.pending, e) {
		return // It was a sync, which comes round by itself, or it has been given up meanwhile.
	}
	e.Attempts++
	e.LastError = state.LastError
	switch {
	case failure.BadMessage:
		m.giveUp(q, e, causeRefused, now)
		q.pauses.Reset()
	case failure.Stop:
		q.stopped = true
		m.log.Error("nothing more is sent to this receiver until a reload or `ingestguard alerts retry`", "receiver", q.name)
	// The newest stays, to find out when the destination has been mended.
	case failure.Broken && now.Sub(q.FailingSince) >= brokenSamples*m.settings.Interval && len(q.pending) > 1:
		m.giveUp(q, e, causeBroken, now)
	}
	q.retryAt = now.Add(q.pauses.NextBackOff())
}
