package slack

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// Sizes are in bytes, which are never fewer than the characters that Slack counts.
const (
	maxHeader  = 150
	maxSection = 3000
	maxText    = 4000
	maxLine    = 270
	maxLines   = 10
	ellipsis   = "…"
)

// newMessage puts everything in plain_text objects, in which Slack reads no
// mention, link or emphasis. The top-level text has no such form, and is escaped.
func newMessage(n alerts.Notification) *slackapi.WebhookMessage {
	title, parts := title(n), sections(n)
	blocks := []slackapi.Block{slackapi.NewHeaderBlock(plain(title, maxHeader))}
	for _, part := range parts {
		blocks = append(blocks, slackapi.NewSectionBlock(plain(part, maxSection), nil, nil))
	}
	blocks = append(blocks, slackapi.NewContextBlock("", plain(footer(n), maxLine)))
	return &slackapi.WebhookMessage{
		Text:   escape(title + "\n" + strings.Join(parts, "\n") + "\n" + footer(n)),
		Blocks: &slackapi.Blocks{BlockSet: blocks},
		Parse:  "none", UnfurlLinks: new(false), UnfurlMedia: new(false),
	}
}

func title(n alerts.Notification) string {
	first := n.Alerts[0]
	var state string
	switch {
	case n.Event == alerts.Recovered:
		state = "🟢 Resolved"
	case n.Event == alerts.Ended:
		state = "⚪ Ended"
	case n.Event == alerts.Escalated:
		state = "🔴 Now critical"
	case first.Severity == model.SeverityCritical:
		state = "🔴 Critical"
	default:
		state = "🟠 Warning"
	}
	title := fmt.Sprintf("%s: %s on %s", state, first.Name, first.Target)
	if count := len(n.Alerts) + n.Truncated; count > 1 {
		noun := first.SubjectLabel
		if noun == "" {
			noun = "alert"
		}
		title += " (" + human.Plural(count, noun) + ")"
	}
	return title
}

// sections says what is wrong, and then what to do.
func sections(n alerts.Notification) []string {
	first := n.Alerts[0]
	what, lead := first.Summary, "What to do: "
	if len(n.Alerts) > 1 {
		var lines []string
		for _, alert := range n.Alerts[:min(len(n.Alerts), maxLines)] {
			lines = append(lines, "• "+cut(alert.Summary, maxLine))
		}
		if more := len(n.Alerts) + n.Truncated - len(lines); more > 0 {
			lines = append(lines, "and "+human.Count(more)+" more; see ingestguard status")
		}
		what, lead = strings.Join(lines, "\n"), "What to do, taking the first as an example: "
	}
	parts := []string{what}
	if first.Detail != "" {
		parts = append(parts, first.Detail)
	}
	if first.Advice != "" {
		parts = append(parts, lead+first.Advice)
	}
	return parts
}

// footer dates the message, since one that was retried may arrive long after.
func footer(n alerts.Notification) string {
	text := n.At.UTC().Format(time.DateTime) + " UTC"
	if lasted := n.At.Sub(n.Alerts[0].StartsAt); lasted > 0 && len(n.Alerts) == 1 {
		text += ", " + human.Seconds(lasted.Seconds()) + " after it fired"
	}
	return strings.TrimSpace(text + " · ingestguard " + n.Agent)
}

func plain(text string, limit int) *slackapi.TextBlockObject {
	return &slackapi.TextBlockObject{Type: slackapi.PlainTextType, Text: cut(text, limit), Emoji: new(false)}
}

// escape makes text inert and short enough, without ending inside an entity.
func escape(text string) string {
	escaped := cut(slackutilsx.EscapeMessage(text), maxText)
	if open := strings.LastIndexByte(escaped, '&'); open > strings.LastIndexByte(escaped, ';') {
		return escaped[:open] + ellipsis
	}
	return escaped
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}
