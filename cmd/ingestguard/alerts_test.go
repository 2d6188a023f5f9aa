package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/agenttest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// shop is an agent with a SQL rule on the stock in each zone, so that a test can raise any alert it likes.
type shop struct {
	t      *testing.T
	server *pgtest.Server
	agent  *agenttest.Agent
	config string
}

func shopConfig(server *pgtest.Server, warnBelow int, rest string) string {
	return fmt.Sprintf(`interval: 200ms
targets:
  - name: plant
    dsn: %s
    sql_rules:
      - {name: StockShort, sql: TABLE stock, warn_below: %d, page_below: 2, for: 0s, clear_after: 0s, summary: "Zone {zone} has {value} left."}
%s
`, server.DSNAs(pgtest.MonitorRole), warnBelow, rest)
}

func openShop(t *testing.T, rest string) *shop {
	t.Parallel()
	s := &shop{t: t, server: pgtest.Start(t, pgtest.PG18)}
	s.server.CreateReadings(t)
	s.server.Exec(t, "CREATE TABLE stock (zone text, value int); INSERT INTO stock VALUES ('north', 50), ('south', 50)")
	s.server.CreateMonitor(t)
	s.config = writeFile(t, shopConfig(s.server, 10, rest))
	s.agent = program().Start(t, "--config", s.config)
	return s
}

// stock sets a zone's stock, and returns once the agent has judged that.
func (s *shop) stock(zone string, value float64) {
	s.server.Exec(s.t, "UPDATE stock SET value = $2 WHERE zone = $1", zone, int(value))
	s.agent.Await(s.t, "the new stock", func(snapshot *model.Snapshot) bool {
		return slices.ContainsFunc(snapshot.SQLResults[0].Rows, func(row model.SQLRow) bool { return row.Labels[0].Value == zone && *row.Value == value })
	})
}

func (s *shop) alerts(exit int, text string, args ...string) string {
	s.t.Helper()
	return run(s.t, exit, text, append(append([]string{"alerts"}, args...), "--state-dir", s.agent.StateDir)...).Stdout
}

func (s *shop) rewrite(text string) {
	if err := os.WriteFile(s.config, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func TestAnAlertIsSilencedAcknowledgedAndEscalated(t *testing.T) {
	chat, pager := agenttest.NewReceiver(t), agenttest.NewReceiver(t)
	s := openShop(t, fmt.Sprintf(`runbook_url: https://example.com/runbook
receivers:
  - {name: chat, slack: {webhook_url: %q}}
  - {name: pager, severity: critical, match: "zone=n*", webhook: {url: %q}}`, chat.URL, pager.URL))

	silence := decode[alerts.SilenceResult](t, s.alerts(0, "", "silence", "zone=north", "--reason", "counting", "--json"))
	s.stock("north", 5)
	s.agent.Kill()
	s.agent.Start(t)
	s.alerts(0, "Silenced by "+silence.ID, "list")
	if scrape := s.agent.Get(t, "/metrics"); !strings.Contains(scrape, `ingestguard_sql_rule_value{rule="StockShort",target="plant",zone="north"} 5`) {
		t.Errorf("the rule's value is not exported:\n%s", scrape)
	}
	if listing := decode[alerts.Listing](t, s.alerts(0, "", "list", "--json")); len(listing.Alerts) != 1 || len(listing.Alerts[0].Told) > 0 {
		t.Fatalf("a silenced alert was sent: %+v", listing)
	}
	s.alerts(0, "Ended", "unsilence", silence.ID)
	chat.AwaitText(t, "Zone north has 5 left.", "https://example.com/runbook")

	s.alerts(1, "", "ack", "zone=west")
	s.alerts(0, "Acknowledged 1 alert", "ack", s.agent.Snapshot(t).Alerts[0].ID, "--by", "night shift")
	chat.AwaitText(t, "night shift")

	s.stock("south", 1)
	s.stock("north", 1)
	s.stock("north", 50)
	pager.Await(t, "StockShort", "resolved")
	if got := pager.Notices(t); got[0].Labels.Severity != "critical" || slices.ContainsFunc(got, func(n agenttest.Notice) bool { return n.Labels.Zone != "north" }) {
		t.Errorf("the pager got %+v", got)
	}

	changed := shopConfig(s.server, 100, "receivers: [{name: chat, slack: {webhook_url_file: absent}}]")
	changed = strings.Replace(changed, s.server.DSNAs(pgtest.MonitorRole), "${UNSET_DSN}", 1)
	s.alerts(0, "StockShort", "backtest", "--config", writeFile(t, changed))
	s.alerts(1, "warn_below", "backtest", "--config", writeFile(t, strings.Replace(changed, "warn_below: 100", "warn_below: many", 1)))
}

func TestWhatFailsIsListedAndSentAgain(t *testing.T) {
	var mended atomic.Bool
	var delivered atomic.Int32
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if !mended.Load() {
			w.Header().Set("Retry-After", "600")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		delivered.Add(1)
	}))
	t.Cleanup(broken.Close)
	working := agenttest.NewReceiver(t)
	s := openShop(t, fmt.Sprintf("receivers:\n  - {name: broken, webhook: {url: %q}}\n  - {name: working, webhook: {url: %q}}", broken.URL+"/hunter2", working.URL))

	s.stock("north", 5)
	working.Await(t, "StockShort", "firing")
	working.Await(t, "DeliveryFailing", "firing")
	shown := s.alerts(0, "429", "failed") + s.alerts(1, "1 of 2 receivers", "test") + s.alerts(0, "1 of 1", "test", "working", "--config", s.config)
	if strings.Contains(shown+s.agent.Log(t), "hunter2") {
		t.Errorf("the URL shows:\n%s", shown)
	}
	mended.Store(true)
	s.alerts(0, "again", "retry")
	working.Await(t, "DeliveryFailing", "resolved")
	if s.alerts(0, "No notification has failed", "failed"); delivered.Load() == 0 {
		t.Error("nothing was delivered")
	}
}

func TestABadReloadIsRefusedAndAGoodOneApplied(t *testing.T) {
	first, second, pulse := agenttest.NewReceiver(t), agenttest.NewReceiver(t), agenttest.NewReceiver(t)
	receivers := fmt.Sprintf("repeat: {warning: never}\nreceivers:\n  - {name: first, webhook: {url: %q}}\n", first.URL)
	s := openShop(t, receivers)
	s.stock("north", 5)
	first.Await(t, "StockShort", "firing")

	s.rewrite("targets: []\nintervall: 1s\n")
	s.agent.Reload(t, "config refused")
	s.stock("south", 20)
	if !strings.Contains(s.agent.Get(t, "/metrics"), "ingestguard_config_reload_successful 0") {
		t.Error("the refusal is not exported")
	}

	s.rewrite(shopConfig(s.server, 30, fmt.Sprintf("%s  - {name: second, webhook: {url: %q}}\nheartbeat: {url: %q}", receivers, second.URL, pulse.URL)))
	s.agent.Reload(t, "config reloaded")
	pulse.AwaitText(t)
	zones := func(r *agenttest.Receiver) (told []string) {
		for _, notice := range r.Notices(t) {
			told = append(told, notice.Labels.Zone)
		}
		return slices.Sorted(slices.Values(told))
	}
	for _, receiver := range []*agenttest.Receiver{first, second} {
		pgtest.Eventually(t, "one notice of each zone", func() bool { return slices.Equal(zones(receiver), []string{"north", "south"}) })
	}
}

func TestAFleetGoingSilentIsOneMessageAndOnePage(t *testing.T) {
	t.Parallel()
	server, webhook := pgtest.Start(t, pgtest.PG18), agenttest.NewReceiver(t)
	server.CreateReadings(t)
	config := writeFile(t, fmt.Sprintf("interval: 1s\ntargets: [{name: plant, dsn: %q, tables: [{name: readings, silent_after: 8s}]}]", server.CreateMonitor(t)))
	stop := repeat(t, server, time.Second, "INSERT INTO readings SELECT 's-' || n, 1, 1, clock_timestamp(), 1 FROM generate_series(1, 1000) n")
	agent := program().Start(t, "--config", config, "--webhook-url", webhook.URL)
	agent.Await(t, "the fleet", func(s *model.Snapshot) bool { return len(s.Sites) == 1000 && siteState(s, "s-1") == model.SiteLive })
	stop()
	webhook.Await(t, "FleetSilent", "firing")
	agent.Await(t, "each site's own alert", func(s *model.Snapshot) bool { return len(s.Alerts) > 1000 })
	agent.Stop(t)
	if got := webhook.Notices(t); len(got) != 1 || got[0].Labels.Severity != "critical" {
		t.Errorf("%d alerts were sent, the first %+v", len(got), got[0])
	}
}
