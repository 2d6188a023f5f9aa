package webhook

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/model"
)

func silent(site string) alerts.Alert {
	return alerts.Alert{
		Key:          alerts.Key{Target: "plant", Name: alerts.SiteSilent, Table: "readings", Subject: site},
		SubjectLabel: "site", Severity: model.SeverityWarning, Summary: site + " is silent.", Advice: "Look.",
		StartsAt: time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC),
	}
}

func TestPayloadIsAlertmanagersVersion4(t *testing.T) {
	bodies := make(chan []byte, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Webhook-Id") != "N1" || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("headers: %v", r.Header)
		}
		body, _ := io.ReadAll(r.Body)
		bodies <- body
	}))
	defer server.Close()
	destination, err := New(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	n := alerts.Notification{ID: "N1", Receiver: "tickets", Agent: "mon", Event: alerts.Fired, Truncated: 3, Alerts: []alerts.Alert{silent("a"), silent("b")}}
	if err := destination.Send(t.Context(), n); err != nil {
		t.Fatal(err)
	}
	const labels = `"agent": "mon", "alertname": "SiteSilent", "severity": "warning", "table": "readings", "target": "plant"`
	entry := func(site string) string {
		return `{"status": "firing", "labels": {` + labels + `, "site": "` + site + `"},
			"annotations": {"summary": "` + site + ` is silent.", "advice": "Look.", "event": "firing"},
			"startsAt": "2027-01-02T03:00:00Z", "endsAt": "0001-01-01T00:00:00Z", "generatorURL": "",
			"fingerprint": "` + silent(site).Fingerprint() + `"}`
	}
	expected := `{"version": "4", "status": "firing", "receiver": "tickets", "truncatedAlerts": 3, "externalURL": "",
		"groupLabels": {"alertname": "SiteSilent", "target": "plant"}, "commonLabels": {` + labels + `},
		"commonAnnotations": {"advice": "Look.", "event": "firing"}, "alerts": [` + entry("a") + `, ` + entry("b") + `]}`
	var got, want map[string]any
	if err := json.Unmarshal(<-bodies, &got); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(expected), &want); err != nil {
		t.Fatal(err)
	}
	want["groupKey"] = newPayload(n).GroupKey
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestARecoveryClosesOnlyItsOwnAlert(t *testing.T) {
	of := func(event alerts.Event, list ...alerts.Alert) payload {
		return newPayload(alerts.Notification{Event: event, Alerts: list})
	}
	over := silent("a")
	over.Severity, over.EndsAt = model.SeverityCritical, over.StartsAt.Add(time.Hour)
	alone, both, resolved := of(alerts.Fired, silent("a")), of(alerts.Fired, silent("a"), silent("b")), of(alerts.Recovered, over)
	if resolved.Status != "resolved" || !resolved.Alerts[0].EndsAt.Equal(over.EndsAt) {
		t.Errorf("%+v", resolved)
	}
	if resolved.GroupKey != alone.GroupKey || resolved.GroupKey == both.GroupKey {
		t.Errorf("group keys: %s, %s, %s", alone.GroupKey, both.GroupKey, resolved.GroupKey)
	}
	if got := resolved.Alerts[0].Fingerprint; got != both.Alerts[0].Fingerprint || got == both.Alerts[1].Fingerprint {
		t.Errorf("fingerprint %s against %+v", got, both.Alerts)
	}
}
