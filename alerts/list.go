package alerts

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// ErrBadRequest is in every error of a request that was refused, and changed nothing.
var ErrBadRequest = errors.New("refused")

// maxNote bounds a name or a reason, in bytes.
const maxNote = 1000

// Listing is all that is firing, and all that keeps it quiet.
type Listing struct {
	Alerts   []Listed  `json:"alerts"`
	Silences []Silence `json:"silences"`
	// Maintenance names the windows that are open.
	Maintenance []string `json:"maintenance"`
}

// Listed is a firing alert.
type Listed struct {
	ID       string         `json:"id"`
	Target   string         `json:"target,omitempty"`
	Name     string         `json:"name"`
	Severity model.Severity `json:"severity"`
	Labels   []model.Label  `json:"labels"`
	Summary  string         `json:"summary"`
	Since    time.Time      `json:"since"`
	// Told names the receivers for which it has been queued.
	Told         []string         `json:"told,omitempty"`
	Acknowledged *Acknowledgement `json:"acknowledged,omitempty"`
	// SilencedBy has ids of silences, and Maintenance names of windows.
	SilencedBy  []string `json:"silenced_by,omitempty"`
	Maintenance []string `json:"maintenance,omitempty"`
	// Covered is true while it needs no message of its own. CoveredBy names the
	// alert that reports its cause, if that is firing.
	Covered   bool   `json:"covered,omitempty"`
	CoveredBy string `json:"covered_by,omitempty"`
}

// List returns the firing alerts by target, the critical ones first.
func (m *Manager) List() Listing {
	m.mu.Lock()
	defer m.mu.Unlock()
	quiet := m.quietAt(time.Now())
	listing := Listing{Alerts: m.listed(slices.Collect(m.allFiring()), quiet), Silences: quiet.silences, Maintenance: []string{}}
	for _, window := range quiet.windows {
		listing.Maintenance = append(listing.Maintenance, window.Name)
	}
	return listing
}

func (m *Manager) allFiring() iter.Seq[*AlertState] {
	return func(yield func(*AlertState) bool) {
		for _, name := range slices.Sorted(maps.Keys(m.targets)) {
			for _, a := range m.targets[name].firing {
				if !yield(a) {
					return
				}
			}
		}
	}
}

func (m *Manager) listed(alerts []*AlertState, quiet quiet) []Listed {
	causes := map[string][]*AlertState{}
	for name, t := range m.targets {
		causes[name] = t.causes()
	}
	listed := make([]Listed, len(alerts))
	for i, a := range alerts {
		l := Listed{
			ID: a.shortID(), Target: a.Target, Name: a.Name, Severity: a.Severity, Labels: a.Labels(),
			Summary: a.Summary, Since: a.StartsAt, Acknowledged: a.Ack, Covered: a.Covered,
		}
		for _, told := range a.Told {
			l.Told = append(l.Told, told.Receiver)
		}
		slices.Sort(l.Told)
		l.SilencedBy, l.Maintenance = quiet.matching(a)
		if cause := causeOf(a, causes[a.Target]); cause != nil {
			l.CoveredBy = cause.Name
		}
		listed[i] = l
	}
	return listed
}

// Acknowledgement says that somebody is on it.
type Acknowledgement struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
}

// AckRequest names alerts either by their ids, or the starts of those, or by matchers.
type AckRequest struct {
	IDs   []string       `json:"ids,omitempty"`
	Match model.Matchers `json:"match,omitempty"`
	By    string         `json:"by"`
}

// Acknowledge stops the repeats of some alerts until they escalate, tells the
// receivers that know of them, and returns them. An earlier acknowledgement stands.
func (m *Manager) Acknowledge(request AckRequest, now time.Time) (acknowledged []Listed, err error) {
	if (len(request.IDs) == 0) == (len(request.Match) == 0) {
		return nil, fmt.Errorf("%w: name the alerts either by id or by matchers", ErrBadRequest)
	}
	if err := checkNotes(request.By); err != nil {
		return nil, err
	}
	m.change(func() {
		chosen := slices.DeleteFunc(slices.Collect(m.allFiring()), func(a *AlertState) bool { return !request.Match.Match(a.Label) })
		if len(request.IDs) > 0 {
			chosen, err = pick(chosen, request.IDs, func(a *AlertState) string { return a.fingerprint }, "firing alert", "ingestguard alerts list")
		} else if len(chosen) == 0 {
			err = fmt.Errorf("%w: no firing alert matches %s; `ingestguard alerts list` shows their labels", ErrBadRequest, request.Match)
		}
		post := post{}
		for _, a := range chosen {
			if a.Ack == nil {
				a.Ack = &Acknowledgement{By: request.By, At: now}
				m.touch(a)
				post.toAllTold(Acknowledged, a, &a.Alert)
			}
		}
		m.queuePost(post, now)
		acknowledged = m.listed(chosen, m.quietAt(now))
	})
	if err != nil {
		return nil, err
	}
	m.log.Info("alerts acknowledged", "count", len(acknowledged), "by", request.By)
	return acknowledged, nil
}

func checkNotes(notes ...string) error {
	if slices.ContainsFunc(notes, func(note string) bool { return len(note) > maxNote }) {
		return fmt.Errorf("%w: a name or a reason may have up to %d bytes", ErrBadRequest, maxNote)
	}
	return nil
}
