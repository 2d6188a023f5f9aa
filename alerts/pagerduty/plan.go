package pagerduty

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/wording"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	warning   = model.SeverityWarning
	critical  = model.SeverityCritical
	keyPrefix = "ingestguard-"
)

// incident names one group of alerts, as told by one agent.
type incident string

// newIncident depends only on who tells of which alerts, so that an agent that
// has lost its state finds the incident that it opened before.
func newIncident(n alerts.Notification) incident {
	var members []string
	for _, alert := range n.Alerts {
		members = append(members, alert.Fingerprint())
	}
	slices.Sort(members)
	if n.Truncated > 0 { // Two groups may then list the same alerts.
		members = append(members, n.ID)
	}
	return hash(n.Agent, members...)
}

// incidentOf reports false for a group whose first notification never arrived here.
func incidentOf(agent string, part alerts.Part) (_ incident, opened bool) {
	if strings.HasPrefix(part.Thread, keyPrefix) {
		return incident(part.Thread), true
	}
	return hash(agent, part.Group), false
}

// groupIncident is that of a notification about one group. A first notification
// that is retried after a later one has opened the incident joins it.
func groupIncident(n alerts.Notification) incident {
	i, opened := incidentOf(n.Agent, alerts.Part{Group: n.Group, Thread: n.Thread})
	if n.Kind == alerts.Firing && !opened {
		return newIncident(n)
	}
	return i
}

func hash(agent string, parts ...string) incident {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q", agent, parts))
	return incident(fmt.Sprintf("%s%x", keyPrefix, sum[:16]))
}

// key differs by severity, since a trigger that joins an open incident pages nobody.
func (i incident) key(severity model.Severity) string { return string(i) + "-" + string(severity) }

func (i incident) event(action action, severity model.Severity) event {
	return event{Action: action, DedupKey: i.key(severity)}
}

// plan gives a notification's events in order. PagerDuty drops an acknowledge or a
// resolve that finds nothing open, so we need not remember which severity is.
func plan(n alerts.Notification) []event {
	switch n.Kind {
	case alerts.Test:
		test := testTrigger(n, hash(n.Agent, n.ID).key("test"))
		return []event{test, {Action: resolve, DedupKey: test.DedupKey}}
	case alerts.Firing:
		return []event{newTrigger(n, groupIncident(n))}
	}
	var events, tidying []event
	for _, part := range n.Parts() {
		i, opened := incidentOf(n.Agent, part)
		whole := wording.CoversGroup(n, part)
		switch {
		case n.Kind == alerts.Escalated:
			if whole {
				// All were warnings until now, so a page that is still open is one from before they eased.
				events = append(events, i.event(resolve, critical))
			}
			events = append(events, newTrigger(n, i))
			tidying = append(tidying, i.event(resolve, warning))
		case n.Kind == alerts.Repeated && !opened:
			// Otherwise PagerDuty does its own reminding, and a trigger would reopen what a person has resolved.
			events = append(events, newTrigger(n, i))
		case n.Kind == alerts.Acknowledged && whole:
			events = append(events, i.event(acknowledge, critical), i.event(acknowledge, warning))
		case n.Kind.Closes() && whole:
			events = append(events, i.event(resolve, critical), i.event(resolve, warning))
		}
	}
	return append(events, tidying...)
}
