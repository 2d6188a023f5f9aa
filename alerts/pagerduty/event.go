package pagerduty

import (
	"cmp"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/wording"
	"github.com/ingestguard/ingestguard/internal/model"
)

// Sizes are in bytes. They keep an event under PagerDuty's 512 KB even if JSON
// takes six bytes to write each one.
const (
	maxSummary = 1024
	maxName    = 255
	maxText    = 4000
	maxLine    = 500
	maxLines   = 100
)

type action string

const (
	trigger     action = "trigger"
	acknowledge action = "acknowledge"
	resolve     action = "resolve"
)

type event struct {
	RoutingKey string  `json:"routing_key"`
	Action     action  `json:"event_action"`
	DedupKey   string  `json:"dedup_key"`
	Payload    payload `json:"payload,omitzero"`
	Client     string  `json:"client,omitempty"`
	Links      []link  `json:"links,omitempty"`
}

type payload struct {
	Summary   string         `json:"summary"`
	Source    string         `json:"source"`
	Severity  model.Severity `json:"severity"`
	Timestamp time.Time      `json:"timestamp,omitzero"`
	Component string         `json:"component,omitempty"`
	Class     string         `json:"class,omitempty"`
	Details   details        `json:"custom_details"`
}

type details struct {
	Agent       string   `json:"agent,omitempty"`
	Alerts      []string `json:"alerts,omitempty"`
	Description string   `json:"description,omitempty"`
	Advice      string   `json:"advice,omitempty"`
	Runbook     string   `json:"runbook,omitempty"`
}

type link struct {
	Href string `json:"href"`
	Text string `json:"text"`
}

func newTrigger(n alerts.Notification, i incident) event {
	first := n.Alerts[0]
	e := baseTrigger(n, i.key(first.Severity), wording.Topic(n)+": "+wording.Gist(n), first.Detail)
	p := &e.Payload
	p.Severity, p.Class = first.Severity, wording.Cut(first.Name, maxName)
	p.Source = cmp.Or(wording.Cut(first.Target, maxName), p.Source)
	p.Details.Advice = wording.Cut(first.Advice, maxText)
	if wording.Count(n) == 1 {
		p.Component = wording.Cut(first.About(), maxName)
	} else {
		p.Details.Alerts = wording.Summaries(n, maxLines, maxLine)
	}
	if runbook := n.Links.RunbookFor(first.Name); n.Links.Runbook == "" {
		p.Details.Runbook = wording.Cut(runbook, maxText)
	} else {
		e.link("Runbook", runbook)
	}
	e.link("Dashboard", n.Links.Dashboard)
	return e
}

func testTrigger(n alerts.Notification, key string) event {
	e := baseTrigger(n, key, cmp.Or(n.Text.Title, "A test from ingestguard"), n.Text.Body)
	e.Payload.Severity = "info"
	return e
}

func baseTrigger(n alerts.Notification, key, summary, description string) event {
	agent := wording.Cut(n.Agent, maxName)
	return event{Action: trigger, DedupKey: key, Client: "ingestguard", Payload: payload{
		Summary: wording.Cut(summary, maxSummary), Source: cmp.Or(agent, "ingestguard"), Timestamp: n.At.UTC(),
		Details: details{Agent: agent, Description: wording.Cut(description, maxText)},
	}}
}

func (e *event) link(text, url string) {
	if url != "" && len(url) <= maxText {
		e.Links = append(e.Links, link{Href: url, Text: text})
	}
}
