package alerts

import (
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

// route adds to the post whatever differs between a target's firing alerts and
// what each receiver has been told of them.
func (m *Manager) route(t *target, post post, now time.Time) {
	if len(t.firing) == 0 {
		return
	}
	quiet := m.quietAt(now)
	for _, a := range t.firing {
		a.silenced = quiet.holds(a)
	}
	for i := range m.settings.Receivers {
		m.routeTo(&m.settings.Receivers[i], t, post, now)
	}
}

func (m *Manager) routeTo(r *Receiver, t *target, post post, now time.Time) {
	_, takesState := r.Destination.(Syncer)
	causes := t.causes()
	var repeatable []*AlertState
	due := map[topic]bool{}
	for _, a := range t.firing {
		switch told := a.toldTo(r.Name); {
		case told != nil && told.Severity == model.SeverityCritical && a.Severity != told.Severity:
			post.add(r.Name, Eased, a, &a.Alert)
		case a.silenced, a.Covered && r.hearsOfCause(a, causes), !r.takes(&a.Alert), isAbout(a, r):
		case told == nil:
			if a.Ack == nil || takesState {
				post.add(r.Name, Firing, a, &a.Alert)
			}
		case told.Severity != a.Severity:
			post.add(r.Name, Escalated, a, &a.Alert)
		case a.Ack == nil && !takesState:
			repeatable = append(repeatable, a)
			// Half an interval early, so that jitter does not put it off by a whole one.
			if now.Sub(told.At) >= m.settings.repeatAfter(a.Severity)-m.settings.Interval/2 {
				due[topicOf(r.Name, Repeated, &a.Alert)] = true
			}
		}
	}
	for topic := range due {
		due[topic] = m.queues[r.Name].hasRoomToRepeat(topic)
	}
	// Alerts that began one by one are repeated together, when the first is due.
	for _, a := range repeatable {
		if due[topicOf(r.Name, Repeated, &a.Alert)] {
			post.add(r.Name, Repeated, a, &a.Alert)
		}
	}
}

// isAbout is true for the alert that this very receiver is failing.
func isAbout(a *AlertState, r *Receiver) bool {
	return a.Name == rules.DeliveryFailing && a.Subject == r.Name
}

// hearsOfCause is false for a receiver that does not take the alert that covers
// this one, as when it takes only its own sites. It has to be told directly.
func (r *Receiver) hearsOfCause(covered *AlertState, causes []*AlertState) bool {
	cause := causeOf(covered, causes)
	return cause == nil || r.takes(&cause.Alert)
}

// causes lists the few alerts that may be covering others.
func (t *target) causes() (causes []*AlertState) {
	var covering []string
	for _, a := range t.firing {
		if name := a.CoveringRule(); name != "" && !slices.Contains(covering, name) {
			covering = append(covering, name)
		}
	}
	for _, a := range t.firing {
		if !a.Covered && slices.Contains(covering, a.Name) {
			causes = append(causes, a)
		}
	}
	return causes
}

// causeOf is nil also for an alert whose cause is about to fire, or has just ended.
func causeOf(a *AlertState, causes []*AlertState) *AlertState {
	for _, cause := range causes {
		if cause.Name == a.CoveringRule() && cause.Table == a.Table {
			return cause
		}
	}
	return nil
}
