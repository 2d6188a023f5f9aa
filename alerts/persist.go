package alerts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
)

// change runs edit under the lock, and then saves what it touched in one transaction.
func (m *Manager) change(edit func()) {
	if m.stage(edit) {
		m.save()
	}
}

func (m *Manager) stage(edit func()) (needsSaving bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
	if m.edited.empty() {
		return m.unsaved
	}
	m.unwritten.add(m.edited)
	m.edited = State{}
	return true
}

func (m *Manager) touch(a *AlertState) {
	a.postponed = false
	m.edited.Alerts.set(a.fingerprint, a)
}

func (m *Manager) touchPostponed() {
	for a := range m.allFiring() {
		if a.postponed {
			m.touch(a)
		}
	}
}

// save writes all that is unwritten, and then lets its notifications go. They go
// even if the write fails, and the changes are then kept for the next one.
func (m *Manager) save() {
	m.saving.Lock()
	defer m.saving.Unlock()
	m.mu.Lock()
	changes, position, wasUnsaved := m.unwritten, m.position, m.unsaved
	m.unwritten = State{}
	m.mu.Unlock()

	var err error
	if m.store != nil && !changes.empty() {
		err = m.store.SaveAlerts(changes)
	}
	if err != nil && !wasUnsaved {
		m.log.Error("cannot save alerts; they still go out, but a restart may repeat or lose some", "error", err)
	} else if err == nil && wasUnsaved {
		m.log.Info("alerts are being saved again")
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unsaved = err != nil; m.unsaved {
		changes.add(m.unwritten)
		m.unwritten = changes
	}
	m.sendable = position
	for _, q := range m.queues {
		signal(q.wake)
	}
}

func (m *Manager) load() State {
	if m.store == nil {
		return State{}
	}
	saved, err := m.store.LoadAlerts()
	if err != nil {
		m.log.Error("cannot read the saved alerts; those still firing will be sent again, and silences are gone", "error", err)
		return State{Reset: true}
	}
	return saved
}

func (m *Manager) restore(saved State, now time.Time) {
	m.edited.Reset = saved.Reset
	m.restoreAlerts(saved.Alerts)
	for _, e := range slices.SortedFunc(maps.Values(saved.Outbox), func(a, b *Entry) int { return cmp.Compare(a.Position, b.Position) }) {
		if q := m.queue(e.Receiver); e.GivenUpAt.IsZero() {
			q.pending = append(q.pending, e)
		} else {
			q.givenUp = append(q.givenUp, e)
		}
		m.position, m.sendable = e.Position, e.Position
	}
	for name, state := range saved.Receivers {
		if state.NotBefore.Sub(now) > maxRetryAfter { // The clock was set back.
			state.NotBefore = now.Add(maxRetryAfter)
		}
		m.queue(name).ReceiverState = *state
	}
	for group, receipt := range saved.Threads {
		m.threads[group] = *receipt
	}
	for _, silence := range saved.Silences {
		m.silences = append(m.silences, *silence)
	}
	slices.SortFunc(m.silences, func(a, b Silence) int { return a.At.Compare(b.At) })
	for _, announcement := range saved.Announced {
		m.announced = append(m.announced, *announcement)
	}
	slices.SortFunc(m.announced, func(a, b Announcement) int { return cmp.Compare(a.Number, b.Number) })
}

func (m *Manager) restoreAlerts(saved Table[AlertState]) {
	records := map[string][]rules.Record{}
	for _, a := range saved {
		records[a.Target] = append(records[a.Target], a.Record)
	}
	for fingerprint, a := range saved {
		a.fingerprint = fingerprint
		m.target(a.Target, records[a.Target]).alerts[a.Key] = a
		for _, told := range a.Told {
			m.remaining[told.Group]++
		}
	}
	for _, t := range m.targets {
		t.refresh()
	}
}
