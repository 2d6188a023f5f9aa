package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/agenttest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// repeat runs a statement over and over, with a pause between, until stop is called.
func repeat(t *testing.T, server *pgtest.Server, pause time.Duration, sql string, args ...any) (stop func()) {
	conn := server.Connect(t)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; <-time.After(pause) {
			if _, err := conn.Exec(context.WithoutCancel(ctx), sql, args...); err != nil {
				return
			}
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func send(t *testing.T, server *pgtest.Server, site string) (stop func()) {
	return repeat(t, server, 100*time.Millisecond, "INSERT INTO readings VALUES ($1, 1, 1, clock_timestamp(), 1)", site)
}

// overload keeps two writers at work without a pause.
func overload(t *testing.T, server *pgtest.Server) (stop func()) {
	const sql = "INSERT INTO readings SELECT 'busy', $1, 1, clock_timestamp(), 1 FROM pg_sleep(0.3)"
	first, second := repeat(t, server, 0, sql, 1), repeat(t, server, 0, sql, 2)
	return func() { first(); second() }
}

func siteState(s *model.Snapshot, id string) model.SiteState {
	if i := slices.IndexFunc(s.Sites, func(site model.Site) bool { return site.ID == id }); i >= 0 {
		return s.Sites[i].State
	}
	return ""
}

func TestAnIncidentReachesSlackAndTheWebhook(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, flavor pgtest.Flavor) {
		t.Parallel()
		const site = `<!channel> "north"`
		server := pgtest.Start(t, flavor)
		server.CreateReadings(t)
		slack, webhook := agenttest.NewReceiver(t), agenttest.NewReceiver(t)
		dsn := server.CreateMonitor(t)
		stopSite := send(t, server, site)
		agent := program().Start(t, "--dsn", dsn, "--interval", "500ms",
			"--slack-webhook-file", writeFile(t, slack.URL+"\n"), "--webhook-url", webhook.URL)
		agent.Await(t, "a complete answer", func(s *model.Snapshot) bool {
			return s.Headroom.Complete && siteState(s, site) == model.SiteLive && s.RowsPerSecond != nil && *s.RowsPerSecond > 0
		})
		for _, series := range []string{`ingestguard_up{target="postgres"} 1`, `ingestguard_headroom_percent{`, `ingestguard_site_silence_seconds{site="<!channel> \"north\""`} {
			if scrape := agent.Get(t, "/metrics"); !strings.Contains(scrape, series) {
				t.Fatalf("no %s in:\n%s", series, scrape)
			}
		}
		told := func(name, status, inSlack string) agenttest.Notice {
			t.Helper()
			slack.AwaitText(t, inSlack+": "+name)
			return webhook.Await(t, name, status)
		}

		stopSite()
		if notice := told(rules.SiteSilent, "firing", "Warning"); notice.Labels.Site != site {
			t.Errorf("the alert is about %q", notice.Labels.Site)
		}
		run(t, 0, "1 silent", "status", "--listen", agent.Listen)
		stopSite = send(t, server, site)
		told(rules.SiteSilent, "resolved", "Resolved")

		stopSite()
		stopOverload := overload(t, server)
		told(rules.HeadroomLow, "firing", "")
		stopOverload()
		told(rules.HeadroomLow, "resolved", "Resolved")

		server.Stop(t)
		told(rules.DatabaseUnreachable, "firing", "Critical")
		if s := agent.Snapshot(t); s.Headroom.Complete || siteState(s, site) != model.SiteUnknown || strings.Contains(agent.Get(t, "/metrics"), "site_silence_seconds{") {
			t.Errorf("old figures are served in an outage: %+v", s)
		}
		server.Start(t)
		told(rules.DatabaseUnreachable, "resolved", "Resolved")

		agent.Stop(t)
		run(t, 0, "with the database unreachable", "history", "--state-dir", agent.StateDir)
	})
}

func TestADatabaseThatIsDownAtTheStartIsAnAlert(t *testing.T) {
	t.Parallel()
	server, webhook := pgtest.Start(t, pgtest.PG18), agenttest.NewReceiver(t)
	server.CreateReadings(t)
	server.Stop(t)
	agent := program().Start(t, "--dsn", server.DSN()+"&password=hunter2", "--interval", "200ms", "--webhook-url", webhook.URL+"/hunter2")
	webhook.Await(t, rules.DatabaseUnreachable, "firing")
	shown := agent.Get(t, "/api/v1/status") + agent.Get(t, "/metrics")
	if !strings.Contains(shown, `"percent":null`) || !strings.Contains(shown, `"sites":[]`) || strings.Contains(shown, "ingestguard_headroom_percent") {
		t.Errorf("unknown figures are not null:\n%s", shown)
	}
	server.Start(t)
	webhook.Await(t, rules.DatabaseUnreachable, "resolved")
	agent.Stop(t)
	state, err := os.ReadFile(filepath.Join(agent.StateDir, "state.db"))
	if err != nil || strings.Contains(shown+agent.Log(t)+string(state), "hunter2") {
		t.Errorf("a secret was written, or: %v", err)
	}
}

func TestWhatIsGoneIsRememberedUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	server, webhook := pgtest.Start(t, pgtest.PG18), agenttest.NewReceiver(t)
	server.CreateReadings(t)
	replica := server.Replica(t, "")
	server.Exec(t, "INSERT INTO readings VALUES ('gone', 1, 1, now() - interval '90 days', 1, now() - interval '90 days')")
	agent := program().Start(t, "--dsn", server.CreateMonitor(t), "--interval", "200ms", "--webhook-url", webhook.URL)
	webhook.Await(t, rules.SiteSilent, "firing")

	agent.Stop(t)
	replica.Stop(t)
	server.Exec(t, "TRUNCATE readings")
	agent.Start(t)
	webhook.Await(t, rules.ReplicaMissing, "firing")
	s := agent.Await(t, "the site", func(s *model.Snapshot) bool { return siteState(s, "gone") == model.SiteSilent })

	response, err := http.Post("http://"+agent.Listen+"/api/v1/forget", "application/json", strings.NewReader(`{"site":"gone"}`))
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusNotFound {
		t.Errorf("control over TCP: %v, %v", response, err)
	}
	run(t, 1, `no site "other"`, "forget", "--state-dir", agent.StateDir, "--site", "other")
	run(t, 0, "Forgot", "forget", "--state-dir", agent.StateDir, "--site", "gone")
	run(t, 0, "Forgot", "forget", "--state-dir", agent.StateDir, "--replica", s.MissingReplicas[0])
	webhook.Await(t, rules.SiteSilent, "resolved")
	webhook.Await(t, rules.ReplicaMissing, "resolved")

	agent.Kill()
	agent.Start(t)
	after := decode[model.Status](t, run(t, 0, "", "status", "--json", "--state-dir", agent.StateDir).Stdout).Targets[0]
	if len(after.Sites)+len(after.MissingReplicas) > 0 {
		t.Errorf("still expected: %+v, %q", after.Sites, after.MissingReplicas)
	}
}

func TestALockedTableCostsOnlyItsSites(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Timescale)
	server.CreateReadings(t)
	server.CreateMonitor(t)
	send(t, server, "a")
	agent := program().Start(t, "--config", writeFile(t, fmt.Sprintf(
		"interval: 200ms\ntargets:\n  - name: pooled\n    dsn: %s\n", server.PgBouncer(t).DSNAs(pgtest.MonitorRole))))
	agent.Await(t, "a live site", func(s *model.Snapshot) bool { return siteState(s, "a") == model.SiteLive })

	holder := server.Connect(t)
	if _, err := holder.Exec(t.Context(), "BEGIN; LOCK readings"); err != nil {
		t.Fatal(err)
	}
	s := agent.Await(t, "a blocker", func(s *model.Snapshot) bool {
		return s.Sample.Writers != nil && s.Sample.Writers.Blocker != nil && siteState(s, "a") == model.SiteUnknown && *s.Headroom.Percent < model.PageBelowPercent
	})
	if !s.Up || s.WALBytesPerSecond == nil || s.Headroom.Binding != model.LimitWriters || s.Sites[0].SilenceSeconds != nil {
		t.Errorf("got %+v", s)
	}
	if n := pgtest.Value[int](t, server, "SELECT count(*) FROM pg_stat_activity WHERE usename = $1", pgtest.MonitorRole); n > 2 {
		t.Errorf("the agent holds %d connections", n)
	}
	if _, err := holder.Exec(t.Context(), "COMMIT"); err != nil {
		t.Fatal(err)
	}
	agent.Await(t, "a live site again", func(s *model.Snapshot) bool { return siteState(s, "a") == model.SiteLive })
}

func TestLosingSightOfSitesDoesNotEndTheirAlerts(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.PG18)
	server.CreateReadings(t)
	server.Exec(t, `INSERT INTO sites VALUES ('quiet'), ('unborn');
		INSERT INTO readings VALUES ('quiet', 1, 1, now() - interval '90 days', 1, now() - interval '90 days')`)
	dsn := server.CreateMonitor(t)
	config := writeFile(t, fmt.Sprintf("interval: 200ms\ntargets:\n  - name: plant\n    dsn: %s\n", dsn))
	agent := program().Start(t, "--config", config)
	inSight := func(s *model.Snapshot) bool {
		return siteState(s, "quiet") == model.SiteSilent && siteState(s, "unborn") == model.SiteNeverSeen
	}
	blind := func(s *model.Snapshot) bool {
		return slices.ContainsFunc(s.Problems, func(p model.Problem) bool { return p.Source == model.SourceSites })
	}
	agent.Await(t, "both sites", inSight)
	for harm, mend := range map[string]string{
		"ALTER TABLE readings RENAME site_id TO x":                            "ALTER TABLE readings RENAME x TO site_id",
		"REVOKE SELECT ON sites FROM monitor":                                 "GRANT SELECT ON sites TO monitor",
		"ALTER TABLE readings RENAME TO x; ALTER TABLE x RENAME site_id TO y": "ALTER TABLE x RENAME y TO site_id; ALTER TABLE x RENAME TO readings",
	} {
		agent.Stop(t)
		server.Exec(t, harm)
		agent.Start(t)
		if s := agent.Await(t, "a problem after "+harm, blind); siteState(s, "quiet") == "" {
			t.Errorf("after %s the site has vanished", harm)
		}
		server.Exec(t, mend)
		agent.Await(t, "both sites again", inSight)
	}

	agent.Stop(t)
	server.Stop(t)
	agent.Start(t)
	if state := siteState(agent.Snapshot(t), "quiet"); state != model.SiteUnknown {
		t.Errorf("started in an outage, the site is %q", state)
	}
	if strings.Contains(agent.Log(t), "alert ended") {
		t.Error("an alert was ended")
	}

	agent.Stop(t)
	server.Start(t)
	unwatched := fmt.Sprintf("interval: 200ms\ntargets:\n  - {name: plant, dsn: %q, tables: [{name: readings, site_column: none}]}\n", dsn)
	if err := os.WriteFile(config, []byte(unwatched), 0o600); err != nil {
		t.Fatal(err)
	}
	agent.Start(t)
	agent.Await(t, "the config to end them", func(s *model.Snapshot) bool {
		return len(s.Sites) == 0 && !slices.ContainsFunc(s.Alerts, func(a model.Alert) bool { return a.Name == rules.SiteSilent })
	})
}
