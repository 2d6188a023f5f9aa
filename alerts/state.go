package alerts

import (
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

// Store keeps a State across restarts.
type Store interface {
	LoadAlerts() (State, error)
	// SaveAlerts applies all of the changes or none.
	SaveAlerts(changes State) error
}

// State is what outlasts the process, or a set of changes to that.
type State struct {
	// Reset first removes everything.
	Reset bool
	// Alerts is keyed by fingerprint, Threads by group, Receivers by name, and the rest by their ids.
	Alerts    Table[AlertState]
	Outbox    Table[Entry]
	Threads   Table[string]
	Receivers Table[ReceiverState]
	Silences  Table[Silence]
	Announced Table[Announcement]
}

func (s *State) empty() bool {
	return !s.Reset && len(s.Alerts)+len(s.Outbox)+len(s.Threads)+len(s.Receivers)+len(s.Silences)+len(s.Announced) == 0
}

// add lays later changes over these.
func (s *State) add(later State) {
	s.Reset = s.Reset || later.Reset
	s.Alerts.add(later.Alerts)
	s.Outbox.add(later.Outbox)
	s.Threads.add(later.Threads)
	s.Receivers.add(later.Receivers)
	s.Silences.add(later.Silences)
	s.Announced.add(later.Announced)
}

// Table is rows by key. Among changes, a nil row is one to delete.
type Table[Row any] map[string]*Row

func (t *Table[Row]) set(key string, row *Row) {
	if *t == nil {
		*t = Table[Row]{}
	}
	(*t)[key] = row
}

// add copies the rows, so that the store can read them while the originals change.
// The copies are shallow: a row's slices are replaced, and never written to.
func (t *Table[Row]) add(later Table[Row]) {
	if *t == nil {
		*t = make(Table[Row], len(later))
	}
	for key, row := range later {
		if row != nil {
			row = new(*row)
		}
		(*t)[key] = row
	}
}

// AlertState is a firing alert, and who knows of it.
type AlertState struct {
	rules.Record
	Told []Told           `json:"told,omitempty"`
	Ack  *Acknowledgement `json:"ack,omitempty"`

	fingerprint string
	// postponed is true while its saving waits for the next review.
	postponed bool
	// silenced is as of the last routing.
	silenced bool
}

// Told is the last that was queued for one receiver about an alert.
type Told struct {
	Receiver string         `json:"receiver"`
	Group    string         `json:"group"`
	Severity model.Severity `json:"severity"`
	// At is when the wait for the next repeat began.
	At time.Time `json:"at"`
}

// ShortIDLength is how much of a fingerprint people see and type. Two like ids
// among 10,000 alerts are a chance of 1 in 20,000.
const ShortIDLength = 10

func (a *AlertState) shortID() string { return a.fingerprint[:ShortIDLength] }

// toldTo returns nil if that receiver has not heard of the alert.
func (a *AlertState) toldTo(receiver string) *Told {
	for i := range a.Told {
		if a.Told[i].Receiver == receiver {
			return &a.Told[i]
		}
	}
	return nil
}

func (a *AlertState) setTold(told Told) {
	a.Told = append(slices.DeleteFunc(slices.Clone(a.Told), func(t Told) bool { return t.Receiver == told.Receiver }), told)
}

// Entry is a notification in the outbox.
type Entry struct {
	Notification
	// Position orders the outbox.
	Position int64 `json:"position"`
	// Attempts and LastError are saved only once it is given up.
	Attempts  int    `json:"attempts,omitempty"`
	LastError string `json:"last_error,omitempty"`
	// GivenUpAt is zero while it is still being tried, and Cause says why it no longer is.
	GivenUpAt time.Time `json:"given_up_at,omitzero"`
	Cause     string    `json:"cause,omitempty"`
}

// ReceiverState is zero for a receiver that works.
type ReceiverState struct {
	FailingSince time.Time `json:"failing_since,omitzero"`
	LastError    string    `json:"last_error,omitempty"`
	// NotBefore is the end of the pause that it asked for.
	NotBefore time.Time `json:"not_before,omitzero"`
}
