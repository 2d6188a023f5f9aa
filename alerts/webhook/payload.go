package webhook

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
)

type payload struct {
	Version           string         `json:"version"`
	GroupKey          string         `json:"groupKey"`
	TruncatedAlerts   int            `json:"truncatedAlerts"`
	Status            string         `json:"status"`
	Receiver          string         `json:"receiver"`
	GroupLabels       pairs          `json:"groupLabels"`
	CommonLabels      pairs          `json:"commonLabels"`
	CommonAnnotations pairs          `json:"commonAnnotations"`
	ExternalURL       string         `json:"externalURL"`
	Alerts            []payloadAlert `json:"alerts"`
}

type payloadAlert struct {
	Status       string    `json:"status"`
	Labels       pairs     `json:"labels"`
	Annotations  pairs     `json:"annotations"`
	StartsAt     time.Time `json:"startsAt"`
	EndsAt       time.Time `json:"endsAt"`
	GeneratorURL string    `json:"generatorURL"`
	Fingerprint  string    `json:"fingerprint"`
}

// pairs is a set of labels or annotations.
type pairs map[string]string

func (p pairs) withoutEmpty() pairs {
	maps.DeleteFunc(p, func(_, value string) bool { return value == "" })
	return p
}

func (p pairs) keepShared(other pairs) {
	maps.DeleteFunc(p, func(name, value string) bool { return other[name] != value })
}

func newPayload(n alerts.Notification) payload {
	first := n.Alerts[0]
	p := payload{
		Version: "4", Status: "firing", Receiver: n.Receiver, TruncatedAlerts: n.Truncated,
		GroupLabels: pairs{"alertname": first.Name, "target": first.Target},
	}
	if n.Event.Closes() {
		p.Status = "resolved"
	}
	members := sha256.New()
	for i, alert := range n.Alerts {
		labels := pairs(alert.Labels())
		labels["agent"] = n.Agent
		annotations := pairs{"summary": alert.Summary, "description": alert.Detail, "advice": alert.Advice, "event": string(n.Event)}
		entry := payloadAlert{
			Status: p.Status, Labels: labels.withoutEmpty(), Annotations: annotations.withoutEmpty(),
			StartsAt: alert.StartsAt.UTC(), EndsAt: alert.EndsAt.UTC(), Fingerprint: alert.Fingerprint(),
		}
		if i == 0 {
			p.CommonLabels, p.CommonAnnotations = maps.Clone(labels), maps.Clone(annotations)
		}
		p.CommonLabels.keepShared(labels)
		p.CommonAnnotations.keepShared(annotations)
		p.Alerts = append(p.Alerts, entry)
		members.Write([]byte(entry.Fingerprint))
	}
	// A payload holds only what changed. Were the key the same for all sites, a
	// receiver that tracks groups would take one site's recovery for everyone's.
	p.GroupKey = fmt.Sprintf("{}/%x:{alertname=%q, target=%q}", members.Sum(nil)[:8], first.Name, first.Target)
	return p
}
