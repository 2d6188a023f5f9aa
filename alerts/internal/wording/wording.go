// Package wording holds the phrases that more than one destination uses.
package wording

import (
	"cmp"
	"unicode/utf8"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/human"
)

// Ellipsis ends a text that was cut.
const Ellipsis = "…"

// Count is how many alerts a notification is about, listed or not.
func Count(n alerts.Notification) int { return len(n.Alerts) + n.Truncated }

// CoversGroup reports whether a notification is about every alert of a group that
// still fires or, if it closes alerts, whether it leaves none.
func CoversGroup(n alerts.Notification, part alerts.Part) bool {
	switch {
	case n.Kind.Closes():
		return part.Remaining == 0
	case len(n.Merged) > 0: // Its alerts are spread over the groups, at least one in each.
		return part.Remaining <= 1
	default:
		return part.Remaining <= Count(n)
	}
}

// Topic is the alert's name and target, such as "SiteSilent on plant".
func Topic(n alerts.Notification) string {
	first := n.Alerts[0]
	if first.Target == "" {
		return first.Name
	}
	return first.Name + " on " + first.Target
}

// Subjects counts what the alerts are about, such as "12 sites".
func Subjects(n alerts.Notification) string {
	return human.Plural(Count(n), cmp.Or(n.Alerts[0].SubjectLabel, "alert"))
}

// Gist says in one line what is wrong.
func Gist(n alerts.Notification) string {
	if Count(n) == 1 {
		return n.Alerts[0].Summary
	}
	return Subjects(n) + ". The first: " + n.Alerts[0].Summary
}

// Summaries gives those of the first alerts, each within a size, and then counts the rest.
func Summaries(n alerts.Notification, most, size int) []string {
	var lines []string
	for _, alert := range n.Alerts[:min(len(n.Alerts), most)] {
		lines = append(lines, Cut(alert.Summary, size))
	}
	if more := Count(n) - len(lines); more > 0 {
		lines = append(lines, "and "+human.Count(more)+" more; see ingestguard alerts list")
	}
	return lines
}

// Cut shortens a text to a number of bytes, between characters.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit - len(Ellipsis)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + Ellipsis
}
