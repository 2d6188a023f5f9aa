// Package amformat writes alerts as Alertmanager does, in its API and in its webhooks alike.
package amformat

import (
	"maps"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/rules"
)

// Pairs is a set of labels or annotations.
type Pairs map[string]string

// Alert is identified by its labels, so measurements are in its annotations.
type Alert struct {
	Labels       Pairs     `json:"labels"`
	Annotations  Pairs     `json:"annotations"`
	StartsAt     time.Time `json:"startsAt"`
	EndsAt       time.Time `json:"endsAt"`
	GeneratorURL string    `json:"generatorURL"`
}

// New converts an alert, leaving out what is empty.
func New(alert rules.Alert, links alerts.Links) Alert {
	labels := Pairs{}
	for _, label := range alert.Labels() {
		labels[label.Name] = label.Value
	}
	annotations := Pairs{"summary": alert.Summary, "description": alert.Detail, "advice": alert.Advice, "dashboard_url": links.Dashboard}
	if links.Runbook != "" {
		annotations["runbook_url"] = links.RunbookFor(alert.Name)
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	return Alert{Labels: labels, Annotations: annotations, StartsAt: alert.StartsAt.UTC(), EndsAt: alert.EndsAt.UTC(), GeneratorURL: links.Dashboard}
}

// Notice puts a digest or a test in the form of an alert that is over as it begins.
func Notice(n alerts.Notification) Alert {
	name := "IngestguardTest"
	if n.Kind == alerts.Digest {
		name = "IngestguardDigest"
	}
	return New(rules.Alert{
		Key: rules.Key{Name: name}, Severity: "info", Summary: n.Text.Title, Detail: n.Text.Body, StartsAt: n.At, EndsAt: n.At,
	}, alerts.Links{Dashboard: n.Links.Dashboard})
}
