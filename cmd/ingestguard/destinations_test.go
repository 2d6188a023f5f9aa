package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/amtest"
	"github.com/ingestguard/ingestguard/internal/agenttest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/store"
)

const routingKey = "hunter2hunter2hunter2hunter2abcd"

// hosted stands in for PagerDuty and for Slack's API, and notes what a person would see in each.
type hosted struct {
	url string
	// refusals is how many of the next events PagerDuty answers with 400.
	refusals atomic.Int32

	mu              sync.Mutex
	open            map[string]bool
	incidents, chat []string
}

func host(t *testing.T) *hosted {
	h, mux := &hosted{open: map[string]bool{}}, http.NewServeMux()
	mux.HandleFunc("POST /enqueue", h.enqueue)
	mux.HandleFunc("POST /chat.update", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok":true,"channel":"C1","ts":"1.1"}`) })
	mux.HandleFunc("POST /chat.postMessage", func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		title, _, _ := strings.Cut(r.FormValue("text"), ":")
		_, title, _ = strings.Cut(title, " ")
		h.chat = append(h.chat, strings.TrimSpace(title+" "+r.FormValue("thread_ts")))
		fmt.Fprintf(w, `{"ok":true,"channel":"C1","ts":"%d.1"}`, len(h.chat))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func (h *hosted) enqueue(w http.ResponseWriter, r *http.Request) {
	var event struct {
		Action  string `json:"event_action"`
		Key     string `json:"dedup_key"`
		Payload struct{ Severity string }
	}
	if json.NewDecoder(r.Body).Decode(&event) != nil || h.refusals.Add(-1) >= 0 {
		http.Error(w, `{"status":"invalid event"}`, http.StatusBadRequest)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch open := h.open[event.Key]; {
	case event.Action == "trigger" && !open:
		h.open[event.Key], h.incidents = true, append(h.incidents, event.Payload.Severity)
	case event.Action != "trigger" && open:
		h.open[event.Key], h.incidents = event.Action != "resolve", append(h.incidents, event.Action)
	}
	w.WriteHeader(http.StatusAccepted)
}

func (h *hosted) await(t *testing.T, seen *[]string, want ...string) {
	t.Helper()
	var got []string
	pgtest.Eventually(t, fmt.Sprint(want), func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		got = slices.Clone(*seen)
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("saw %q, want %q", got, want)
	}
}

func (h *hosted) pager() string {
	return fmt.Sprintf("{name: pager, pagerduty: {routing_key: %s, url: %q}}", routingKey, h.url+"/enqueue")
}

func TestOneStoryReachesEveryDestinationOnce(t *testing.T) {
	h, alertmanager := host(t), amtest.Start(t)
	s := openShop(t, fmt.Sprintf(`repeat: {warning: never, critical: never}
rules: {DatabaseUnreachable: {enabled: false}, MonitorBlind: {enabled: false}, HeadroomLow: {enabled: false}, ExhaustionNear: {enabled: false}}
maintenance: [{name: recount, start: "* * * * *", for: 2m, match: zone=south}]
receivers:
  - %s
  - {name: chat, slack: {token: xoxb-hunter2, channel: "#ingest", api_url: %q}}
  - {name: alertmanager, alertmanager: {url: %q}}`, h.pager(), h.url, alertmanager.URL))
	awaitAlertmanager := func(want ...string) {
		t.Helper()
		pgtest.Eventually(t, fmt.Sprint("Alertmanager to have ", want), func() bool {
			var got []string
			for _, alert := range alertmanager.Firing(t) {
				got = append(got, alert.Labels["zone"]+" "+alert.Labels["severity"])
			}
			return slices.Equal(got, want)
		})
	}

	s.stock("south", 1)
	s.alerts(0, "In maintenance: recount", "list")
	s.stock("north", 5)
	awaitAlertmanager("north warning")
	s.stock("north", 1)
	awaitAlertmanager("north critical")
	pgtest.Eventually(t, "an empty outbox", func() bool {
		return strings.Count(s.agent.Get(t, "/metrics"), "\ningestguard_notifications_pending{") == 3 && !s.sending()
	})

	// None of these is a recovery, or a reason to page again.
	s.agent.Kill()
	s.agent.Start(t)
	s.agent.Reload(t, "config reloaded")
	s.server.Exec(t, "REVOKE SELECT ON stock FROM "+pgtest.MonitorRole)
	s.agent.Await(t, "the rule to fail", func(now *model.Snapshot) bool { return !now.SQLResults[0].Known })
	s.server.Stop(t)
	s.agent.Await(t, "the outage", func(now *model.Snapshot) bool { return !now.Up })
	s.server.Start(t)
	s.server.Exec(t, "GRANT SELECT ON stock TO "+pgtest.MonitorRole)
	s.agent.Await(t, "the rule to work", func(now *model.Snapshot) bool { return now.Up && now.SQLResults[0].Known })
	awaitAlertmanager("north critical")

	s.alerts(0, "Acknowledged 1 alert", "ack", "zone=north")
	s.stock("north", 50)
	awaitAlertmanager()
	h.await(t, &h.incidents, "warning", "critical", "resolve", "acknowledge", "resolve")
	h.await(t, &h.chat, "Warning", "Now critical 1.1", "Acknowledged 1.1", "Resolved 1.1")
	if shown := s.agent.Log(t) + s.agent.Get(t, "/metrics") + s.agent.Get(t, "/api/v1/status"); strings.Contains(shown, "hunter2") || strings.Contains(shown, "p%40ss") {
		t.Errorf("a secret shows:\n%s", shown)
	}
}

// sending reports whether any notification waits in the outbox.
func (s *shop) sending() bool {
	return slices.ContainsFunc(strings.Split(s.agent.Get(s.t, "/metrics"), "\n"), func(line string) bool {
		return strings.HasPrefix(line, "ingestguard_notifications_pending{") && !strings.HasSuffix(line, " 0")
	})
}

func TestARefusedPageIsRetriedOrDiscardedOnlyByHand(t *testing.T) {
	h, other := host(t), agenttest.NewReceiver(t)
	s := openShop(t, fmt.Sprintf(`repeat: {critical: 1s}
rules: {HeadroomLow: {enabled: false}, ExhaustionNear: {enabled: false}, MonitorBlind: {enabled: false}}
receivers: [%s, {name: other, webhook: {url: %q}}]`, h.pager(), other.URL))

	// The repeat opens the incident, and the page that is retried after it must not open another.
	h.refusals.Store(1)
	s.stock("north", 1)
	h.await(t, &h.incidents, "critical")
	s.alerts(0, "given up", "failed")
	s.alerts(0, "Sending 1 notification again", "retry")
	s.stock("north", 50)
	h.await(t, &h.incidents, "critical", "resolve")
	pgtest.Eventually(t, "an empty outbox", func() bool { return !s.sending() })

	deliveryFailing := func() bool { return strings.Contains(s.alerts(0, "", "list"), "DeliveryFailing") }
	pgtest.Eventually(t, "delivery to recover", func() bool { return !deliveryFailing() })
	h.refusals.Store(1)
	s.stock("south", 5)
	pgtest.Eventually(t, "DeliveryFailing", deliveryFailing)
	failed := decode[[]alerts.Failure](t, s.alerts(0, "", "failed", "--json"))
	if len(failed) != 1 || failed[0].Attempts != 1 {
		t.Fatalf("%+v", failed)
	}
	s.alerts(1, "--all", "discard")
	s.alerts(0, "Discarded 1 notification", "discard", failed[0].ID)
	pgtest.Eventually(t, "DeliveryFailing to end", func() bool { return !deliveryFailing() })
}

func TestLateAndSkewedSitesAlertAndAMissedDigestIsSentOnce(t *testing.T) {
	t.Parallel()
	server, webhook := pgtest.Start(t, pgtest.PG18), agenttest.NewReceiver(t)
	server.CreateReadings(t)
	config := writeFile(t, fmt.Sprintf(`interval: 500ms
digest: "0 %d * * *"
targets: [{name: plant, dsn: %q, tables: [{name: readings, silent_after: 1m}]}]`, (time.Now().UTC().Hour()+12)%24, server.CreateMonitor(t)))
	const sql = "INSERT INTO readings VALUES ($1, 1, 1, clock_timestamp() + $2::interval, 1)"
	stopLate, stopFast := repeat(t, server, 100*time.Millisecond, sql, "late", "-1h"), repeat(t, server, 100*time.Millisecond, sql, "fast", "1h")
	agent := program().Start(t, "--config", config, "--webhook-url", webhook.URL)
	if late, fast := webhook.Await(t, "ReplayLag", "firing"), webhook.Await(t, "ClockSkew", "firing"); late.Labels.Site != "late" || fast.Labels.Site != "fast" {
		t.Errorf("got %+v and %+v", late, fast)
	}

	agent.Stop(t)
	backdateDigest(t, agent.StateDir)
	agent.Start(t)
	webhook.AwaitText(t, "IngestguardDigest", "plant: lowest headroom", "• late", "• fast")
	agent.Stop(t)
	agent.Start(t)
	if slices.ContainsFunc(webhook.Notices(t), func(n agenttest.Notice) bool { return n.Status == "resolved" && n.Labels.Site != "" }) {
		t.Errorf("a restart was taken for a recovery: %+v", webhook.Notices(t))
	}

	stopLate()
	stopFast()
	send(t, server, "late")
	send(t, server, "fast")
	webhook.Await(t, "ReplayLag", "resolved")
	webhook.Await(t, "ClockSkew", "resolved")
	if digests := slices.DeleteFunc(webhook.Notices(t), func(n agenttest.Notice) bool { return n.Labels.Alertname != "IngestguardDigest" }); len(digests) != 1 {
		t.Errorf("%d digests were sent", len(digests))
	}
}

// backdateDigest makes it look as if the agent had been down for two days.
func backdateDigest(t *testing.T, stateDir string) {
	state, err := store.Open(stateDir)
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	if err := state.SaveMemory("", "digest", fmt.Appendf(nil, "%q", time.Now().Add(-48*time.Hour).Format(time.RFC3339))); err != nil {
		t.Fatal(err)
	}
}
