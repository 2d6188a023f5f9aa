package alerts

import (
	"context"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// maxListed bounds the alerts that one notification carries.
const maxListed = 1000

// Notification is one message for one receiver. Its alerts, of which there is at
// least one, share a target, a name and a severity, and changed in the same sample.
type Notification struct {
	// ID stays the same on every attempt, and across restarts.
	ID       string    `json:"id"`
	Receiver string    `json:"receiver"`
	Agent    string    `json:"agent"`
	At       time.Time `json:"at"`
	Event    Event     `json:"event"`
	Alerts   []Alert   `json:"alerts"`
	// Truncated counts the alerts that did not fit.
	Truncated int `json:"truncated,omitempty"`
}

func (n Notification) pages() bool {
	return !n.Event.Closes() && n.Alerts[0].Severity == model.SeverityCritical
}

// Receiver is a named destination. Its part of the outbox is kept under that name.
type Receiver struct {
	Name        string
	Destination Destination
}

// Destination delivers notifications.
type Destination interface {
	// Send makes one attempt, and returns nil only if the message was accepted.
	// Its errors hold no secret, and are retried as a *SendError says.
	Send(ctx context.Context, notification Notification) error
}

// SendError is a failed attempt that says how to go on.
type SendError struct {
	Reason string
	// RetryAfter is how long the receiver asked to be left alone.
	RetryAfter time.Duration
	// BadMessage is true when the receiver works, but refuses this message.
	BadMessage bool
}

func (e *SendError) Error() string { return e.Reason }

// group makes one notification, as yet without a receiver, of each set of like
// changes. Pages come first.
func group(changes []change, at time.Time) []Notification {
	var groups []Notification
	for _, c := range changes {
		i := slices.IndexFunc(groups, func(n Notification) bool {
			return n.Event == c.event && n.Alerts[0].Name == c.alert.Name && n.Alerts[0].Severity == c.alert.Severity
		})
		switch {
		case i < 0:
			groups = append(groups, Notification{At: at, Event: c.event, Alerts: []Alert{*c.alert}})
		case len(groups[i].Alerts) < maxListed:
			groups[i].Alerts = append(groups[i].Alerts, *c.alert)
		default:
			groups[i].Truncated++
		}
	}
	var pages, others []Notification
	for _, n := range groups {
		if n.pages() {
			pages = append(pages, n)
		} else {
			others = append(others, n)
		}
	}
	return append(pages, others...)
}
