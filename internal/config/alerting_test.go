package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
)

func loadText(t *testing.T, text string) (*config.Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(config.Flags{File: path})
}

const aTarget = "targets:\n  - name: plant\n    dsn: host=127.0.0.1\n"

func TestTheMoreParticularRuleChangeComesLater(t *testing.T) {
	cfg, err := loadText(t, aTarget+`
    site_rules:
      - {site: "ship-*", SiteSilent: {warn: 2h, page: never}}
    rules:
      headroomlow: {warn: 40%, for: 10m}
    sql_rules:
      - {name: Stock, sql: TABLE stock, warn_below: 10, page_below: -2.5, hysteresis: 1}
rules:
  ClockSkew: {enabled: no}
`)
	if err != nil {
		t.Fatal(err)
	}
	want := model.AlertPolicy{
		Changes: []model.RuleChange{
			{Rule: "ClockSkew", RuleSettings: model.RuleSettings{Enabled: new(false)}},
			{Rule: "HeadroomLow", RuleSettings: model.RuleSettings{Warn: &model.Threshold{Value: 0.4}, Hold: new(10 * time.Minute)}},
			{Rule: "SiteSilent", Sites: new(model.Pattern("ship-*")), RuleSettings: model.RuleSettings{Warn: &model.Threshold{Value: 7200}, Page: &model.Threshold{Never: true}}},
		},
		SQLRules: []model.SQLRule{{
			Name: "Stock", SQL: "TABLE stock", Timeout: 5 * time.Second, Falling: true,
			RuleSettings: model.RuleSettings{Warn: &model.Threshold{Value: 10}, Page: &model.Threshold{Value: -2.5}, Hysteresis: new(1.0)},
		}},
	}
	if diff := cmp.Diff(want, cfg.Targets[0].Alerts); diff != "" {
		t.Error(diff)
	}
}

func TestAlertingMistakesNameTheFixAndNoSecret(t *testing.T) {
	for line, want := range map[string]string{
		"rules: {HeadroomLo: {warn: 40%}}":                                              "did you mean",
		"rules: {HeadroomLow: {warn: 10%, page: 20%}}":                                  "before it warns",
		"rules: {SiteSilent: {warn: 30}}":                                               "needs a unit",
		"site_rules: [{site: a, HeadroomLow: {warn: 1%}}]":                              "unknown key",
		"    sql_rules: [{name: SiteSilent, sql: SELECT 1}]":                            "built-in",
		`    sql_rules: [{name: A, sql: SELECT 1, warn_above: "1,5"}]`:                  "no comma",
		"    sql_rules: [{name: A, sql: SELECT 1, warn_above: 1, page_below: 0}]":       "two rules",
		`digest: "0 0 30 2 *"`:                                                          "never comes",
		`maintenance: [{name: a, start: "TZ=UTC", for: 1h}]`:                            "cron fields",
		"receivers: [{name: a, slack: {token: hunter2}}]":                               "channel",
		"receivers: [{name: a, pagerduty: {routing_key: hunter2 hunter2}}]":             "secret alone",
		`receivers: [{name: a, match: site, webhook: {url: "http://h/hunter2"}}]`:       "LABEL=PATTERN",
		`receivers: [{name: a, severity: high, alertmanager: {url: "http://hunter2"}}]`: "warning or critical",
	} {
		_, err := loadText(t, aTarget+line+"\n")
		if err == nil || !strings.Contains(err.Error(), ":4:") || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want line 4 and %q", line, err, want)
		}
	}
}
