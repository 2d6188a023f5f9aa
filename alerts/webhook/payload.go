package webhook

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/amformat"
	"github.com/ingestguard/ingestguard/alerts/rules"
)

type payload struct {
	Version           string         `json:"version"`
	GroupKey          string         `json:"groupKey"`
	TruncatedAlerts   int            `json:"truncatedAlerts"`
	Status            string         `json:"status"`
	Receiver          string         `json:"receiver"`
	GroupLabels       amformat.Pairs `json:"groupLabels"`
	CommonLabels      amformat.Pairs `json:"commonLabels"`
	CommonAnnotations amformat.Pairs `json:"commonAnnotations"`
	ExternalURL       string         `json:"externalURL"`
	Alerts            []payloadAlert `json:"alerts"`
}

type payloadAlert struct {
	Status string `json:"status"`
	amformat.Alert
	Fingerprint string `json:"fingerprint"`
}

func newPayload(n alerts.Notification) payload {
	p := payload{Version: "4", Status: "firing", Receiver: n.Receiver, TruncatedAlerts: n.Truncated}
	if n.Kind.Closes() || len(n.Alerts) == 0 {
		p.Status = "resolved"
	}
	for _, alert := range n.Alerts {
		p.add(n, amformat.New(alert, n.Links), alert.Fingerprint())
	}
	if len(n.Alerts) == 0 {
		p.add(n, amformat.Notice(n), rules.Key{Name: string(n.Kind), Subject: n.ID}.Fingerprint())
	}
	name, target := p.CommonLabels["alertname"], p.CommonLabels["target"]
	p.GroupLabels = amformat.Pairs{"alertname": name}
	if target != "" {
		p.GroupLabels["target"] = target
	}
	p.GroupKey = fmt.Sprintf("{}/%s:{alertname=%q, target=%q}", group(n), name, target)
	return p
}

// group keeps a receiver that tracks groups from taking one site's recovery for
// everyone's: only the last recovery has the key under which the group fired.
func group(n alerts.Notification) string {
	switch {
	case len(n.Merged) > 0:
		return "merged"
	case n.Kind.Closes() && n.Remaining > 0:
		return n.ID
	default:
		return cmp.Or(n.Group, n.ID)
	}
}

func (p *payload) add(n alerts.Notification, alert amformat.Alert, fingerprint string) {
	// A SQL rule's own label of that name tells its alerts apart, and so it stays.
	if alert.Labels["agent"] == "" && n.Agent != "" {
		alert.Labels["agent"] = n.Agent
	}
	alert.Annotations["event"] = string(n.Kind)
	if n.By != "" {
		alert.Annotations["acknowledged_by"] = n.By
	}
	if len(p.Alerts) == 0 {
		p.CommonLabels, p.CommonAnnotations = maps.Clone(alert.Labels), maps.Clone(alert.Annotations)
	}
	keepShared(p.CommonLabels, alert.Labels)
	keepShared(p.CommonAnnotations, alert.Annotations)
	p.Alerts = append(p.Alerts, payloadAlert{Status: p.Status, Alert: alert, Fingerprint: fingerprint})
}

func keepShared(common, other amformat.Pairs) {
	maps.DeleteFunc(common, func(name, value string) bool { return other[name] != value })
}
