package alerts

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// keptAnnouncements is how many keys are remembered, in case the clock is set back.
const keptAnnouncements = 400

// Announcement is a key that has been announced.
type Announcement struct {
	Key string    `json:"key"`
	At  time.Time `json:"at"`
	// Number counts up from 1, whatever the clock does.
	Number int64 `json:"number"`
}

// Announce queues a text for the receivers of the digest, unless its key has been
// announced before. The key and the notifications are saved together.
func (m *Manager) Announce(key, title, body string) (announced bool) {
	m.change(func() {
		if announced = !slices.ContainsFunc(m.announced, func(a Announcement) bool { return a.Key == key }); !announced {
			return
		}
		announcement := Announcement{Key: key, At: time.Now(), Number: m.lastAnnounced().Number + 1}
		m.announced = append(m.announced, announcement)
		m.edited.Announced.set(key, &announcement)
		if len(m.announced) > keptAnnouncements {
			m.edited.Announced.set(m.announced[0].Key, nil)
			m.announced = m.announced[1:]
		}
		for _, r := range m.settings.Receivers {
			if r.Digest {
				n := m.notification(r.Name, Digest, announcement.At)
				n.Text = Text{Title: title, Body: body}
				m.enqueue(n, n.At)
			}
		}
	})
	return announced
}

func (m *Manager) lastAnnounced() Announcement {
	if len(m.announced) == 0 {
		return Announcement{}
	}
	return m.announced[len(m.announced)-1]
}

// TestResult is how one receiver took a test.
type TestResult struct {
	Receiver string `json:"receiver"`
	// Error is empty if the message was accepted.
	Error   string  `json:"error,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Test sends a real message to one receiver or, given no name, to all. It makes one
// attempt at each, past the outbox, and does not need Run.
func (m *Manager) Test(ctx context.Context, receiver string) ([]TestResult, error) {
	var names []string
	var sends []func() error
	m.mu.Lock()
	all := m.settings.Receivers
	for _, r := range all {
		if receiver != "" && r.Name != receiver {
			continue
		}
		n := m.notification(r.Name, Test, time.Now())
		n.Text = Text{Title: "Test from ingestguard", Body: fmt.Sprintf("The receiver %q works. Nothing is wrong, and there is nothing to do.", r.Name)}
		names = append(names, r.Name)
		sends = append(sends, func() error {
			ctx, cancel := context.WithTimeout(ctx, sendTimeout)
			defer cancel()
			_, err := r.Destination.Send(ctx, n)
			return err
		})
	}
	m.mu.Unlock()
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: there is no receiver to test; add one under receivers in the config", ErrBadRequest)
	}
	if len(names) == 0 {
		for _, r := range all {
			names = append(names, r.Name)
		}
		return nil, fmt.Errorf("%w: no receiver is named %q; there are %q", ErrBadRequest, receiver, names)
	}

	results := make([]TestResult, len(names))
	var tests sync.WaitGroup
	for i, send := range sends {
		tests.Go(func() {
			start := time.Now()
			err := send()
			results[i] = TestResult{Receiver: names[i], Seconds: time.Since(start).Seconds()}
			if err != nil {
				results[i].Error = err.Error()
				return
			}
			m.change(func() {
				m.setState(m.queues[names[i]], ReceiverState{})
				m.queues[names[i]].tryNow()
			})
		})
	}
	tests.Wait()
	return results, nil
}
