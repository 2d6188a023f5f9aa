package metrics

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

func scrape(t *testing.T, snapshots ...*model.Snapshot) string {
	t.Helper()
	reply := httptest.NewRecorder()
	handler := Handler(func() []*model.Snapshot { return snapshots }, failingReceiver, "test", slog.New(slog.DiscardHandler), Reloaded(new(atomic.Bool)))
	handler.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

// everything is a snapshot that yields every metric.
func everything() *model.Snapshot {
	one := new(1.0)
	return &model.Snapshot{
		Name: "plant", Up: true,
		Headroom: model.Headroom{Percent: one, ExhaustedInSeconds: one, Limits: []model.Limit{{Name: model.LimitWAL, UsedRatio: one, ExhaustedInSeconds: one}}},
		Sites: []model.Site{
			{ID: human.Name("\xfe"), State: model.SiteLive, SilenceSeconds: one, ReplayLagSeconds: one},
			{ID: human.Name("\xff"), State: model.SiteLive, SilenceSeconds: one},
		},
		SQLResults: []model.SQLResult{
			{Name: "Total", Rows: []model.SQLRow{{Value: one}}},
			{Name: "ByZone", Rows: []model.SQLRow{{Labels: []model.Label{{Name: "zone", Value: "north"}}, Value: one}}},
		},
		Problems: []model.Problem{{Source: model.SourceSites}, {Source: model.SourceSites}},
		Alerts:   []model.Alert{{Name: "SiteSilent"}, {Name: "SiteSilent"}},
		Sample: model.Sample{
			Server: &model.Server{}, Writers: &model.Writers{Looks: []model.Look{{}}},
			WAL: &model.WAL{BytesPerSecond: one}, WALFiles: &model.WALFiles{}, Archiver: &model.Archiver{Enabled: true}, Checkpoints: &model.Checkpoints{},
			Replication: &model.Replication{Replicas: []model.Replica{{Name: "r"}}, Upstream: &model.Upstream{Streaming: true}},
			Slots:       &model.Slots{Slots: []model.Slot{{Name: "s"}}},
			Tables:      &model.Tables{Tables: []model.TableStats{{Name: "readings", RowsPerSecond: one}}},
			Vacuum:      &model.Vacuum{}, Wraparound: &model.Wraparound{}, Connections: &model.Connections{}, Disk: &model.Disk{},
			Timescale: &model.Timescale{Jobs: []model.Job{{ID: 1000, LastSuccess: new(time.Now())}}},
		},
	}
}

func TestMetricsAreValidAndPassPrometheusLint(t *testing.T) {
	other := everything()
	other.Name = "other"
	text, series := scrape(t, everything(), other), map[string]bool{}
	for line := range strings.Lines(text) {
		name := line[:strings.LastIndex(line, " ")]
		if series[name] {
			t.Errorf("%s comes twice", name)
		}
		series[name] = true
	}
	problems, err := promlint.New(strings.NewReader(text)).Lint()
	if err != nil || len(problems) > 0 {
		t.Errorf("%v, %v", err, problems)
	}
}

func TestUnknownFiguresAreLeftOut(t *testing.T) {
	text := scrape(t, &model.Snapshot{Name: "down", Sites: []model.Site{{ID: "a", State: model.SiteUnknown}}})
	for _, name := range []string{"headroom_percent", "site_silence_seconds", "wal_bytes_per_second", "rows_per_second", "replicas_missing"} {
		if strings.Contains(text, "ingestguard_"+name) {
			t.Errorf("%s is exported", name)
		}
	}
	if !strings.Contains(text, `ingestguard_up{target="down"} 0`) || !strings.Contains(text, `site="a",state="unknown"`) {
		t.Errorf("the outage does not show:\n%s", text)
	}
}

func TestTheManualListsExactlyTheMetrics(t *testing.T) {
	manual, err := os.ReadFile("../../docs/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]bool{}
	for _, match := range regexp.MustCompile("(?m)^\\| `(\\w+)`").FindAllStringSubmatch(string(manual), -1) {
		documented[match[1]] = true
	}
	for _, match := range regexp.MustCompile(`# TYPE ingestguard_(\w+)`).FindAllStringSubmatch(scrape(t, everything()), -1) {
		if !documented[match[1]] {
			t.Errorf("%s is not in the manual", match[1])
		}
		delete(documented, match[1])
	}
	for name := range documented {
		t.Errorf("%s is in the manual, but is not exported", name)
	}
}

func failingReceiver() alerts.Health {
	return alerts.Health{Receivers: []alerts.ReceiverHealth{{Name: "ops", Pending: 2, GivenUp: 6, Delivered: 3, Dropped: 4, Failed: 5, LastError: "refused"}}}
}

func TestAFailingReceiverShows(t *testing.T) {
	text := scrape(t)
	for _, series := range []string{
		`receiver_failing{receiver="ops"} 1`, `notifications_pending{receiver="ops"} 2`, `notifications_delivered_total{receiver="ops"} 3`,
		`notifications_dropped_total{receiver="ops"} 4`, `delivery_failures_total{receiver="ops"} 5`, `alerts_unsaved 0`,
		`notifications_given_up{receiver="ops"} 6`, `delivery_stuck 0`,
	} {
		if !strings.Contains(text, "ingestguard_"+series) {
			t.Errorf("no %s in:\n%s", series, text)
		}
	}
	if problems, err := promlint.New(strings.NewReader(scrape(t))).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("%v, %v", err, problems)
	}
}
