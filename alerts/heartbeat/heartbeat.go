// Package heartbeat pings a dead man's switch, so that someone else notices when the agent stops.
package heartbeat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/endpoint"
)

const (
	// minGap keeps under the five pings a minute that Healthchecks.io accepts.
	minGap = 15 * time.Second
	// maxGap keeps one absurd Retry-After from stopping the pings.
	maxGap  = 5 * time.Minute
	timeout = 5 * time.Second
)

// Heartbeat pings one URL. It is safe for concurrent use.
type Heartbeat struct {
	endpoint *endpoint.Endpoint
	now      func() time.Time

	mu      sync.Mutex
	due     time.Time
	outcome error
}

// New checks the URL. Its error does not quote it.
func New(url string) (*Heartbeat, error) {
	checked, err := endpoint.New(url)
	if err != nil {
		return nil, fmt.Errorf("heartbeat: %w", err)
	}
	return &Heartbeat{endpoint: checked, now: time.Now}, nil
}

// Ping says that the agent works, and takes at most five seconds. When it is too
// soon for another, it sends nothing and returns the outcome of the last one.
func (h *Heartbeat) Ping(ctx context.Context) error {
	h.mu.Lock()
	now, outcome := h.now(), h.outcome
	early := now.Before(h.due)
	if !early {
		h.due = now.Add(minGap)
	}
	h.mu.Unlock()
	if early {
		return outcome
	}

	outcome = h.ping(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	if failure, ok := errors.AsType[*alerts.SendError](outcome); ok && failure.RetryAfter > minGap {
		h.due = now.Add(min(failure.RetryAfter, maxGap))
	}
	h.outcome = outcome
	return outcome
}

func (h *Heartbeat) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := h.endpoint.Get(ctx)
	// Healthchecks.io answers 200 to pings that it drops, and says so in the body.
	switch body := strings.ToLower(reply.Body); {
	case err != nil:
		return fmt.Errorf("heartbeat: %w", err)
	case strings.Contains(body, "not found"):
		return errors.New(`heartbeat: the service answered "not found": check that the URL is right and that its check still exists`)
	case strings.Contains(body, "rate limited"):
		return errors.New(`heartbeat: the service answered "rate limited": give each agent a URL of its own`)
	}
	return nil
}
