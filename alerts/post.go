package alerts

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// maxListed bounds the alerts that one notification carries.
	maxListed = 1000
	// maxUnmerged is how many groups may each get their own notification about the same thing.
	maxUnmerged = 3
)

// post is what receivers are about to be told.
type post map[topic][]item

// topic is what the alerts of one notification have in common.
type topic struct {
	receiver     string
	kind         Kind
	target, name string
	severity     model.Severity
}

func topicOf(receiver string, kind Kind, a *rules.Alert) topic {
	return topic{receiver, kind, a.Target, a.Name, a.Severity}
}

// compare puts pages first.
func (t topic) compare(other topic) int {
	if t.pages() != other.pages() {
		if t.pages() {
			return -1
		}
		return 1
	}
	return cmp.Or(cmp.Compare(t.target, other.target), cmp.Compare(t.name, other.name),
		cmp.Compare(t.kind, other.kind), cmp.Compare(t.severity, other.severity))
}

func (t topic) pages() bool { return t.severity == model.SeverityCritical && !t.kind.Closes() }

// item is an alert, and how the message shows it.
type item struct {
	state *AlertState
	shown *rules.Alert
}

func (p post) add(receiver string, kind Kind, a *AlertState, shown *rules.Alert) {
	topic := topicOf(receiver, kind, shown)
	p[topic] = append(p[topic], item{a, shown})
}

func (p post) toAllTold(kind Kind, a *AlertState, shown *rules.Alert) {
	for _, told := range a.Told {
		p.add(told.Receiver, kind, a, shown)
	}
}

// queuePost makes notifications of the post, and notes who has been told what.
func (m *Manager) queuePost(p post, now time.Time) {
	for _, topic := range slices.SortedFunc(maps.Keys(p), topic.compare) {
		for _, items := range splitByGroup(topic, p[topic]) {
			n := m.notification(topic.receiver, topic.kind, now)
			for _, item := range items {
				m.noteTold(&n, item.state)
			}
			m.fill(&n, items)
			m.enqueue(n, now)
		}
	}
}

func splitByGroup(topic topic, items []item) [][]item {
	if topic.kind == Firing {
		return [][]item{items}
	}
	var groups []string
	var split [][]item
	for _, next := range items {
		group := next.state.toldTo(topic.receiver).Group
		i := slices.Index(groups, group)
		if i < 0 {
			if i = len(groups); i == maxUnmerged {
				return [][]item{items}
			}
			groups, split = append(groups, group), append(split, nil)
		}
		split[i] = append(split[i], next)
	}
	return split
}

func (m *Manager) notification(receiver string, kind Kind, now time.Time) Notification {
	return Notification{ID: rand.Text(), Receiver: receiver, Agent: m.settings.Agent, At: now, Kind: kind, Links: m.settings.Links}
}

func (m *Manager) noteTold(n *Notification, a *AlertState) {
	group := n.ID
	if told := a.toldTo(n.Receiver); told != nil {
		group = told.Group
	}
	switch n.Kind {
	case Acknowledged:
		n.By = a.Ack.By
	case Recovered, Ended:
		if m.remaining[group]--; m.remaining[group] == 0 {
			delete(m.remaining, group)
		}
	case Firing:
		m.remaining[group]++
		fallthrough
	default:
		a.setTold(Told{Receiver: n.Receiver, Group: group, Severity: a.Severity, At: n.At})
		m.touch(a)
	}
}

// fill gives a notification its alerts and their groups.
func (m *Manager) fill(n *Notification, items []item) {
	n.Alerts = make([]rules.Alert, min(len(items), maxListed))
	n.Truncated = len(items) - len(n.Alerts)
	for i := range n.Alerts {
		n.Alerts[i] = *items[i].shown
	}
	var parts []Part
	seen := map[string]bool{}
	for _, item := range items {
		if group := item.state.toldTo(n.Receiver).Group; !seen[group] {
			seen[group] = true
			parts = append(parts, Part{Group: group, Remaining: m.remaining[group]})
		}
	}
	n.setParts(parts)
}

func (n *Notification) setParts(parts []Part) {
	n.Group, n.Remaining, n.Thread, n.Merged = "", 0, "", parts
	if len(parts) == 1 {
		n.Group, n.Remaining, n.Thread, n.Merged = parts[0].Group, parts[0].Remaining, parts[0].Thread, nil
	}
}

// updateParts leaves the slice that it started from alone.
func (n *Notification) updateParts(update func(*Part)) {
	parts := slices.Clone(n.Parts())
	for i := range parts {
		update(&parts[i])
	}
	n.setParts(parts)
}
