package alerts

import "slices"

// restore loads the saved state, and returns the update that clears out what no longer applies.
func (m *Manager) restore() Update {
	var update Update
	if m.store == nil {
		return update
	}
	records, outbox, err := m.store.LoadAlerts()
	if err != nil {
		m.log.Error("cannot read the saved alerts; those still firing will be sent again", "error", err)
		return Update{Reset: true}
	}
	for i := range records {
		m.tracker(records[i].Target).subjects[records[i].Key] = &tracked{record: &records[i]}
	}
	for _, n := range outbox {
		if i := slices.Index(m.receivers, n.Receiver); i >= 0 {
			m.queues[i].pending = append(m.queues[i].pending, n)
			continue
		}
		update.Dequeue = append(update.Dequeue, n.ID)
		m.logDropped(n, "its receiver is no longer configured")
	}
	return update
}

// save writes an update. After a failure the store has missed something, so
// each later call tries to write the whole state instead.
func (m *Manager) save(update Update) {
	if m.unsaved {
		update = m.everything()
	}
	if m.store == nil || update.empty() {
		return
	}
	err := m.store.SaveAlerts(update)
	switch {
	case err != nil && !m.unsaved:
		m.log.Error("cannot save alerts; they still go out, but a restart may repeat or lose some", "error", err)
	case err == nil && m.unsaved:
		m.log.Info("alerts are being saved again")
	}
	m.unsaved = err != nil
}

func (m *Manager) everything() Update {
	update := Update{Reset: true}
	for _, t := range m.trackers {
		for _, record := range t.firing() {
			update.Put = append(update.Put, *record)
		}
	}
	for _, q := range m.queues {
		update.Enqueue = append(update.Enqueue, q.pending...)
	}
	return update
}
