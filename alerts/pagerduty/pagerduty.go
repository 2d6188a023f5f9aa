// Package pagerduty delivers alerts to PagerDuty's Events API, version 2.
package pagerduty

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/endpoint"
)

const (
	defaultURL = "https://events.pagerduty.com/v2/enqueue"
	keyLength  = 32
	// Together these stay within the 120 events a minute that a routing key is allowed.
	eventsPerSecond = 1
	burst           = 60
	// throttlePause follows a 429 that names no time. PagerDuty asks for minutes.
	throttlePause = 2 * time.Minute
)

// Destination sends to one integration.
type Destination struct {
	endpoint   *endpoint.Endpoint
	routingKey string
	pace       *rate.Limiter

	mu sync.Mutex
	// interrupted lets the next attempt go on where one failed, and not page twice.
	interrupted progress
}

// progress counts the events of a notification that were accepted.
type progress struct {
	id   string
	sent int
}

// New checks the key and the URL, and quotes neither in its error. An empty URL is PagerDuty's own, in the US.
func New(routingKey, url string) (*Destination, error) {
	checked, err := endpoint.New(cmp.Or(url, defaultURL))
	if err != nil {
		return nil, fmt.Errorf("pagerduty: %w", err)
	}
	routingKey = endpoint.Tidy(routingKey)
	if len(routingKey) != keyLength {
		return nil, fmt.Errorf("pagerduty: the routing key has %d characters, not %d: use the integration key of an Events API v2 integration, not an API key",
			len(routingKey), keyLength)
	}
	return &Destination{endpoint: checked, routingKey: routingKey, pace: rate.NewLimiter(eventsPerSecond, burst)}, nil
}

// Send posts a notification's events one after another. The receipt names the group's incident.
func (d *Destination) Send(ctx context.Context, n alerts.Notification) (string, error) {
	if n.Kind == alerts.Digest {
		return "", &alerts.SendError{Reason: "PagerDuty takes no digest", BadMessage: true}
	}
	events := plan(n)
	for sent := d.resume(n); sent < len(events); sent++ {
		if err := d.post(ctx, events[sent]); err != nil {
			d.interrupt(n, sent)
			return "", err
		}
	}
	if n.Group == "" || !slices.ContainsFunc(events, func(e event) bool { return e.Action == trigger }) {
		return "", nil
	}
	return string(groupIncident(n)), nil
}

func (d *Destination) resume(n alerts.Notification) (sent int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.interrupted.id == n.ID {
		sent, d.interrupted = d.interrupted.sent, progress{}
	}
	return sent
}

func (d *Destination) interrupt(n alerts.Notification, sent int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	// A test runs beside the outbox, and must not take its place here.
	if n.Kind != alerts.Test {
		d.interrupted = progress{n.ID, sent}
	}
}

func (d *Destination) post(ctx context.Context, e event) error {
	e.RoutingKey = d.routingKey
	body, err := endpoint.Encode(e)
	if err != nil {
		return err
	}
	if d.pace.Wait(ctx) != nil {
		return &alerts.SendError{Reason: "not every event could be sent in time under PagerDuty's rate limit"}
	}
	reply, err := d.endpoint.Post(ctx, body, nil)
	failure, failed := errors.AsType[*alerts.SendError](err)
	switch {
	case !failed && reply.Status != http.StatusAccepted:
		return endpoint.Impostor(reply, "PagerDuty's 202")
	case reply.Status == http.StatusTooManyRequests:
		failure.RetryAfter = cmp.Or(failure.RetryAfter, throttlePause)
	case reply.Status == http.StatusBadRequest && strings.Contains(strings.ToLower(reply.Body), "invalid routing key"):
		return &alerts.SendError{Reason: "PagerDuty does not know the routing key: check it, and whether the account needs the EU url", Broken: true, Stop: true}
	}
	return err
}
