package alertmanager

import (
	"cmp"
	"sync"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/amformat"
	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// resendResolved is how long a recovery is posted again, for a member that missed it.
	resendResolved = 5 * time.Minute
	// firstValidFor serves until the first Sync gives one.
	firstValidFor = 5 * time.Minute
)

// ledger is what Alertmanager should believe. To it, each severity of an alert is
// an alert of its own, which fires until its end is posted or passes.
type ledger struct {
	mu       sync.Mutex
	validFor time.Duration
	entries  map[identity]entry
}

type identity struct {
	rules.Key
	severity model.Severity
}

type entry struct {
	alert rules.Alert
	// resolved is when we learned of the end, and zero while it fires.
	resolved time.Time
}

func newLedger() *ledger {
	return &ledger{validFor: firstValidFor, entries: map[identity]entry{}}
}

// apply records a notification, and returns what to post for it. Applying it again returns the same alerts.
func (l *ledger) apply(n alerts.Notification, now time.Time) []amformat.Alert {
	l.mu.Lock()
	defer l.mu.Unlock()
	var list []amformat.Alert
	for _, alert := range n.Alerts {
		ids := [...]identity{{alert.Key, model.SeverityWarning}, {alert.Key, model.SeverityCritical}}
		_, wasWarning := l.entries[ids[0]]
		_, wasCritical := l.entries[ids[1]]
		for _, id := range ids {
			e, known := l.entries[id]
			switch {
			case id.severity == alert.Severity && !n.Kind.Closes():
				e = entry{alert: alert}
			case known && !e.resolved.IsZero():
			case known, !wasWarning && !wasCritical && mayHaveFired(n.Kind, alert, id.severity):
				e = entry{alert: alert, resolved: now}
				e.alert.Severity = id.severity
			default:
				continue
			}
			l.entries[id] = e
			list = append(list, l.format(e, n.Links, now))
		}
	}
	return list
}

// mayHaveFired reports whether an alert can have been posted with a severity before
// a restart. One that closes carries the highest that it reached.
func mayHaveFired(kind alerts.Kind, alert rules.Alert, severity model.Severity) bool {
	if kind.Closes() {
		return severity == model.SeverityWarning || severity == alert.Severity
	}
	return kind == alerts.Escalated || kind == alerts.Eased
}

// replace resolves whatever is not in firing, and returns all that there is to post.
func (l *ledger) replace(firing []rules.Alert, links alerts.Links, validFor time.Duration, now time.Time) []amformat.Alert {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.validFor = validFor
	for id, e := range l.entries {
		if e.resolved.IsZero() {
			l.entries[id] = entry{alert: e.alert, resolved: now}
		} else if now.Sub(e.resolved) > resendResolved {
			delete(l.entries, id)
		}
	}
	for _, alert := range firing {
		l.entries[identity{alert.Key, alert.Severity}] = entry{alert: alert}
	}
	list := make([]amformat.Alert, 0, len(l.entries))
	for _, e := range l.entries {
		list = append(list, l.format(e, links, now))
	}
	return list
}

// format adds no label that names this agent, so that two agents' alerts merge.
func (l *ledger) format(e entry, links alerts.Links, now time.Time) amformat.Alert {
	alert := amformat.New(e.alert, links)
	if e.resolved.IsZero() {
		alert.EndsAt = now.Add(l.validFor).UTC()
	} else {
		alert.EndsAt = cmp.Or(e.alert.EndsAt, e.resolved).UTC()
	}
	// The clock may have been set back, and Alertmanager refuses an end before the start.
	if alert.EndsAt.Before(alert.StartsAt) {
		alert.StartsAt = alert.EndsAt
	}
	return alert
}
