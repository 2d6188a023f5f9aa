package slack

import (
	"cmp"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/wording"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

func newMessage(n alerts.Notification) message {
	if len(n.Alerts) == 0 {
		c := content{title: cmp.Or(n.Text.Title, "ingestguard"), sections: paginate(n.Text.Body), footer: footer(n)}
		c.link("Dashboard", n.Links.Dashboard)
		return c.layOut()
	}
	c := frame(n)
	if wording.Count(n) > 1 {
		c.title += " (" + wording.Subjects(n) + ")"
	}
	c.sections = sections(n)
	return c.layOut()
}

// newParent is a thread's first message, rewritten to show how things now stand.
func newParent(n alerts.Notification, began string) message {
	c := frame(n)
	// A merged notification does not say which of its alerts are this thread's.
	if len(n.Merged) == 0 {
		c.sections = sections(n)
	}
	c.sections = append(c.sections, "At first: "+began)
	return c.layOut()
}

func frame(n alerts.Notification) content {
	c := content{title: state(n) + ": " + wording.Topic(n), footer: footer(n)}
	if n.Links.Runbook != "" {
		c.link("Runbook", n.Links.RunbookFor(n.Alerts[0].Name))
	}
	c.link("Dashboard", n.Links.Dashboard)
	return c
}

func state(n alerts.Notification) string {
	critical := n.Alerts[0].Severity == model.SeverityCritical
	switch {
	case n.Kind == alerts.Recovered:
		return "🟢 Resolved"
	case n.Kind == alerts.Ended:
		return "⚪ Ended"
	case n.Kind == alerts.Acknowledged:
		return "🔵 Acknowledged"
	case n.Kind == alerts.Escalated:
		return "🔴 Now critical"
	case n.Kind == alerts.Eased:
		return "🟠 Now a warning"
	case n.Kind == alerts.Repeated && critical:
		return "🔴 Still critical"
	case n.Kind == alerts.Repeated:
		return "🟠 Still a warning"
	case critical:
		return "🔴 Critical"
	default:
		return "🟠 Warning"
	}
}

// sections says what is wrong, and then what to do.
func sections(n alerts.Notification) []string {
	first := n.Alerts[0]
	what, lead := first.Summary, "What to do: "
	if wording.Count(n) > 1 {
		what = "• " + strings.Join(wording.Summaries(n, maxLines, maxLine), "\n• ")
		lead = "What to do, taking the first as an example: "
	}
	parts := []string{what, first.Detail}
	if first.Advice != "" {
		parts = append(parts, lead+first.Advice)
	}
	return append(parts, standing(n))
}

// standing says who has the alerts in hand, or how to take them.
func standing(n alerts.Notification) string {
	switch {
	case n.Kind == alerts.Acknowledged:
		return "Acknowledged by " + cmp.Or(n.By, "someone") + "."
	case n.Kind.Closes() && n.Remaining > 0:
		return "Still firing, of those that began together: " + human.Count(n.Remaining) + "."
	case n.Kind.Closes():
		return ""
	case n.Links.Runbook == "":
		return "To acknowledge: " + ackCommand(n) + "\nRunbook: " + n.Links.RunbookFor(n.Alerts[0].Name)
	default:
		return "To acknowledge: " + ackCommand(n)
	}
}

func ackCommand(n alerts.Notification) string {
	command := "ingestguard alerts ack"
	if first := n.Alerts[0]; wording.Count(n) > maxLines {
		// Without its severity, this would also take pages that the message does not show.
		for _, label := range []string{"alertname", "target", "severity"} {
			command += " " + label + "=" + human.ShellWord(strings.ReplaceAll(first.Label(label), "*", `\*`))
		}
		return command
	}
	for _, alert := range n.Alerts {
		command += " " + alert.Fingerprint()[:alerts.ShortIDLength]
	}
	return command
}

// footer dates the message, since one that was retried may arrive long after.
func footer(n alerts.Notification) string {
	text := n.At.UTC().Format(time.DateTime) + " UTC"
	if len(n.Alerts) == 1 && n.At.After(n.Alerts[0].StartsAt) {
		text += ", " + human.Seconds(n.At.Sub(n.Alerts[0].StartsAt).Seconds()) + " after it fired"
	}
	return strings.TrimSpace(text + " · ingestguard " + n.Agent)
}
