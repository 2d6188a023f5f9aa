// Package rules decides which alerts fire. It does no I/O and reads no clock, so
// the agent and a backtest run the very same code.
//
// A rule reads a snapshot and yields a condition for each of its subjects. A
// Tracker applies holds and hysteresis to those, and says what changed.
package rules

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// The names of the built-in alerts. Each has a section in docs/runbook.md.
const (
	HeadroomLow         = "HeadroomLow"
	ExhaustionNear      = "ExhaustionNear"
	DatabaseUnreachable = "DatabaseUnreachable"
	MonitorBlind        = "MonitorBlind"
	SiteSilent          = "SiteSilent"
	FleetSilent         = "FleetSilent"
	ReplayLag           = "ReplayLag"
	ClockSkew           = "ClockSkew"
	ReplicaMissing      = "ReplicaMissing"
	SlotLost            = "SlotLost"
	TimescaleJobFailing = "TimescaleJobFailing"
	DeliveryFailing     = "DeliveryFailing"
)

// Key identifies an alert. It holds no severity and no measurement, so it stays
// the same from the first warning to the recovery.
type Key struct {
	// Target is empty for an alert about the agent itself.
	Target string `json:"target"`
	Name   string `json:"name"`
	Table  string `json:"table,omitempty"`
	// Subject is the site, limit, replica, slot, job, source or receiver that the alert is about, if any.
	Subject string `json:"subject,omitempty"`
	// Labels is a SQL rule's labels, sorted, as in: device="d-7", zone="north".
	Labels string `json:"labels,omitempty"`
}

// Fingerprint is the key as 16 hexadecimal digits.
func (k Key) Fingerprint() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q%q", k.Target, k.Name, k.Table, k.Subject, k.Labels))
	return fmt.Sprintf("%x", sum[:8])
}

// Compare orders keys by target and name, then by what they are about.
func (k Key) Compare(other Key) int {
	switch {
	case k.Target != other.Target:
		return strings.Compare(k.Target, other.Target)
	case k.Name != other.Name:
		return strings.Compare(k.Name, other.Name)
	case k.Subject != other.Subject:
		return strings.Compare(k.Subject, other.Subject)
	default:
		return cmp.Or(strings.Compare(k.Table, other.Table), strings.Compare(k.Labels, other.Labels))
	}
}

// Event is what happened to an alert.
type Event string

// The events. Only Recovered says that the trouble is over.
const (
	Fired     Event = "firing"
	Escalated Event = "escalated"
	// Eased means that a critical alert is a warning again.
	Eased     Event = "eased"
	Recovered Event = "recovered"
	// Ended means closed without a recovery, as when its site was forgotten.
	Ended Event = "ended"
)

// Closes reports whether the alert is over after this event.
func (e Event) Closes() bool { return e == Recovered || e == Ended }

// Alert is one thing that is, or was, wrong.
type Alert struct {
	Key
	// SubjectLabel names the label that carries Subject, such as "site".
	SubjectLabel string `json:"subject_label,omitempty"`
	// Extra holds a SQL rule's labels, sorted by name.
	Extra    []model.Label  `json:"extra,omitempty"`
	Severity model.Severity `json:"severity"`
	// Summary says what is wrong, Detail gives further numbers, and Advice says what to do.
	Summary  string    `json:"summary"`
	Detail   string    `json:"detail,omitempty"`
	Advice   string    `json:"advice,omitempty"`
	StartsAt time.Time `json:"starts_at"`
	EndsAt   time.Time `json:"ends_at,omitzero"`
}

// Label returns a label's value, or "" if the alert has none. A SQL rule's
// columns cannot replace the alert's name, target or severity.
func (a Alert) Label(name string) string {
	switch {
	case name == "alertname":
		return a.Name
	case name == "target":
		return a.Target
	case name == "severity":
		return string(a.Severity)
	case name == "table" && a.Table != "":
		return a.Table
	case name == a.SubjectLabel && a.Subject != "":
		return a.Subject
	}
	for _, label := range a.Extra {
		if label.Name == name {
			return label.Value
		}
	}
	return ""
}

// Labels returns the alert's labels sorted by name, leaving out the empty ones.
// The Key's field of the same name is a.Key.Labels.
func (a Alert) Labels() []model.Label {
	names := []string{"alertname", "target", "severity", "table", a.SubjectLabel}
	for _, label := range a.Extra {
		names = append(names, label.Name)
	}
	slices.Sort(names)
	labels := make([]model.Label, 0, len(names))
	for _, name := range slices.Compact(names) {
		if value := a.Label(name); name != "" && value != "" {
			labels = append(labels, model.Label{Name: name, Value: value})
		}
	}
	return labels
}

// About names what the alert is about: its subject or a SQL rule's labels, if it has either.
func (k Key) About() string { return cmp.Or(k.Subject, k.Labels) }

// canonical writes sorted labels so that no two sets of them read alike.
func canonical(labels []model.Label) string {
	var text []byte
	for i, label := range labels {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = strconv.AppendQuote(append(append(text, label.Name...), '='), label.Value)
	}
	return string(text)
}

// Record is a firing alert with all that its rule needs to outlast a restart.
type Record struct {
	Alert
	// Peak is the highest severity so far. The recovery carries it, so that it
	// reaches whoever was paged.
	Peak model.Severity `json:"peak"`
	// Covered is true while another alert reports this one's cause, so that it
	// needs no message of its own. An alert that was announced is never covered again.
	Covered bool `json:"covered,omitempty"`
	// Basis lists the limits that must be measured again before the alert may ease.
	Basis []model.LimitName `json:"basis,omitempty"`
	// Fleet is how many sites there were when FleetSilent fired.
	Fleet int `json:"fleet,omitempty"`
	// LastSuccess is when a failing job last worked. It has recovered once that changes.
	LastSuccess time.Time `json:"last_success,omitzero"`
}

// Change is an event, with the alert as it was just then.
type Change struct {
	Event Event
	Alert Alert
	// Covered is true when the alert is covered, and nobody needs to be told.
	Covered bool
}

// Outcome is what one step did. Its lists are empty when nothing changed.
type Outcome struct {
	// Changes is sorted by key, and has at most one change for each.
	Changes []Change
	// Put and Deleted bring a saved copy of the firing records up to date.
	Put     []Record
	Deleted []Key
}

// ReceiverState is how delivery to one receiver is going.
type ReceiverState struct {
	Name string
	// Failing is true when the last attempt failed, and FailingFor is the time since attempts began to fail.
	Failing    bool
	FailingFor time.Duration
	LastError  string
	// Undeliverable counts the notifications that were given up on.
	Undeliverable int
}
