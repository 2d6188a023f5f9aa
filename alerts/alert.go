// Package alerts turns snapshots into alerts, and alerts into messages that arrive.
//
// Rules read a snapshot and yield conditions. A tracker applies holds and
// hysteresis to those, and says what changed. Both are pure. The Manager saves
// each change together with its notifications, and delivers them.
package alerts

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// The names of the alerts. Each has a section in docs/runbook.md.
const (
	DatabaseUnreachable = "DatabaseUnreachable"
	HeadroomLow         = "HeadroomLow"
	FleetSilent         = "FleetSilent"
	SiteSilent          = "SiteSilent"
	ReplicaMissing      = "ReplicaMissing"
	SlotLost            = "SlotLost"
	MonitorBlind        = "MonitorBlind"
)

// Key identifies an alert. It holds no severity and no measurement, so it stays
// the same from the first warning to the recovery.
type Key struct {
	Target string `json:"target"`
	Name   string `json:"name"`
	Table  string `json:"table,omitempty"`
	// Subject is the site, replica, slot or source that the alert is about, if any.
	Subject string `json:"subject,omitempty"`
}

// Fingerprint is the key as 16 hexadecimal digits.
func (k Key) Fingerprint() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q", k.Target, k.Name, k.Table, k.Subject))
	return fmt.Sprintf("%x", sum[:8])
}

func (k Key) compare(other Key) int {
	if k.Name != other.Name {
		return cmp.Compare(k.Name, other.Name)
	}
	return cmp.Or(cmp.Compare(k.Subject, other.Subject), cmp.Compare(k.Table, other.Table))
}

// Event is what happened to an alert.
type Event string

// The events. Only Recovered is good news.
const (
	Fired     Event = "firing"
	Escalated Event = "escalated"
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
	SubjectLabel string         `json:"subject_label,omitempty"`
	Severity     model.Severity `json:"severity"`
	// Summary says what is wrong, Detail gives further numbers, and Advice says what to do.
	Summary  string    `json:"summary"`
	Detail   string    `json:"detail,omitempty"`
	Advice   string    `json:"advice,omitempty"`
	StartsAt time.Time `json:"starts_at"`
	EndsAt   time.Time `json:"ends_at,omitzero"`
}

// Labels returns the alert's labels, leaving out the empty ones.
func (a Alert) Labels() map[string]string {
	labels := map[string]string{"alertname": a.Name, "target": a.Target, "severity": string(a.Severity)}
	if a.Table != "" {
		labels["table"] = a.Table
	}
	if a.SubjectLabel != "" && a.Subject != "" {
		labels[a.SubjectLabel] = a.Subject
	}
	return labels
}

// Record is a firing alert with all that must outlast a restart.
type Record struct {
	Alert
	// Peak is the highest severity so far. The recovery carries it, so that it
	// reaches whoever was paged.
	Peak model.Severity `json:"peak"`
	// Basis lists the limits that must be measured again before the alert may ease.
	Basis []model.LimitName `json:"basis,omitempty"`
	// Fleet is how many sites there were when FleetSilent fired.
	Fleet int `json:"fleet,omitempty"`
	// Told lists the receivers for which it has been queued.
	Told []string `json:"told,omitempty"`
}

// Store keeps alerts and the outbox across restarts.
type Store interface {
	// LoadAlerts returns the firing alerts, and the outbox with its oldest entry first.
	LoadAlerts() ([]Record, []Notification, error)
	// SaveAlerts applies all of an update or none of it.
	SaveAlerts(Update) error
}

// Update is one transaction on a Store, applied in the order of its fields.
type Update struct {
	// Reset first removes every alert and notification.
	Reset   bool
	Put     []Record
	Delete  []Key
	Enqueue []Notification
	// Dequeue holds ids of notifications.
	Dequeue []string
}

func (u Update) empty() bool {
	return !u.Reset && len(u.Put)+len(u.Delete)+len(u.Enqueue)+len(u.Dequeue) == 0
}
