package alerts

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

// Kind says why a notification is sent.
type Kind string

// The kinds. Only Recovered is good news.
const (
	// Firing is always the first that a receiver hears of an alert, and starts a group.
	Firing    Kind = "firing"
	Escalated Kind = "escalated"
	Eased     Kind = "eased"
	Recovered Kind = "recovered"
	// Ended means closed without a recovery, as when a site was forgotten.
	Ended        Kind = "ended"
	Repeated     Kind = "repeated"
	Acknowledged Kind = "acknowledged"
	// Digest and Test carry a Text, and neither alerts nor a group.
	Digest Kind = "digest"
	Test   Kind = "test"
)

// Closes reports whether the alerts are over.
func (k Kind) Closes() bool { return k == Recovered || k == Ended }

// Notification is one message for one receiver. Its alerts share a target, a name and a severity.
type Notification struct {
	// ID stays the same on every attempt, and across restarts.
	ID       string        `json:"id"`
	Receiver string        `json:"receiver"`
	Agent    string        `json:"agent"`
	At       time.Time     `json:"at"`
	Kind     Kind          `json:"kind"`
	Alerts   []rules.Alert `json:"alerts,omitempty"`
	// Truncated counts the alerts that did not fit.
	Truncated int  `json:"truncated,omitempty"`
	Text      Text `json:"text,omitzero"`
	// By is who acknowledged.
	By    string `json:"by,omitempty"`
	Links Links  `json:"links,omitzero"`

	// Group is the ID of the notification that first told this receiver of these alerts.
	Group string `json:"group,omitempty"`
	// Remaining counts the alerts of that group that still fire after this notification.
	Remaining int `json:"remaining,omitempty"`
	// Thread is the receipt that Send returned for the group, if any.
	Thread string `json:"thread,omitempty"`
	// Merged takes the place of those three when one notification for each group
	// would be a flood. It lists every group concerned, and there may be thousands.
	Merged []Part `json:"merged,omitempty"`
}

// Part is what a notification says about one group.
type Part struct {
	Group     string `json:"group"`
	Remaining int    `json:"remaining,omitempty"`
	Thread    string `json:"thread,omitempty"`
}

// Parts lists the groups that the notification is about, whether or not it is merged.
func (n Notification) Parts() []Part {
	if n.Group == "" {
		return n.Merged
	}
	return []Part{{Group: n.Group, Remaining: n.Remaining, Thread: n.Thread}}
}

// Text is a message that is not about alerts. It is plain text.
type Text struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// Links are the addresses that messages point to. Either may be empty.
type Links struct {
	Runbook   string `json:"runbook,omitempty"`
	Dashboard string `json:"dashboard,omitempty"`
}

// RunbookFor says where to read about the alert of that name: a URL if Runbook
// is set, and otherwise plain text.
func (l Links) RunbookFor(name string) string {
	switch {
	case l.Runbook != "":
		return l.Runbook + "#" + strings.ToLower(name)
	case slices.ContainsFunc(model.RuleKinds(), func(kind model.RuleKind) bool { return kind.Name == name }):
		return "docs/runbook.md, section " + name
	default:
		return "none; " + name + " is one of the config's sql_rules"
	}
}

// Destination delivers notifications.
type Destination interface {
	// Send makes one attempt, and succeeds only if the message was accepted. The
	// receipt, which may be empty, comes back as the Thread of the group's later
	// notifications. Errors hold no secret, and are retried as a *SendError says.
	// A test may be sent while another Send is under way.
	Send(ctx context.Context, notification Notification) (receipt string, err error)
}

// Syncer is a Destination that takes state and not events.
type Syncer interface {
	// Sync is given every firing alert that is routed here, at start and about
	// every minute, and only once all earlier notifications have been sent. The
	// next call is due well within validFor.
	Sync(ctx context.Context, firing []rules.Alert, links Links, validFor time.Duration) error
}

// SendError is a failed attempt that says how to go on.
type SendError struct {
	Reason string
	// RetryAfter is how long the receiver asked to be left alone.
	RetryAfter time.Duration
	// BadMessage is true when the receiver works, but refuses this message, which is then not tried again.
	BadMessage bool
	// Broken is true when the destination itself is misconfigured or gone.
	Broken bool
	// Stop is true when a broken destination wants no more requests.
	Stop bool
}

func (e *SendError) Error() string { return e.Reason }
