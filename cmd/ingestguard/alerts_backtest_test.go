package main

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/store"
)

func TestBacktestTriesAChangedConfigOnStoredSamples(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// It stays open, as it does under a running agent.
	state, err := store.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer state.Close()
	start := time.Now().Add(-time.Hour)
	for i, used := range []float64{0.1, 0.6, 0.6, 0.6, 0.6, 0.1, 0.1, 0.1, 0.1} {
		err := state.AddEvidence(&model.Snapshot{
			Name: "plant", Up: true, IntervalSeconds: 60, SampledAt: start.Add(time.Duration(i) * time.Minute),
			Headroom: model.Headroom{Limits: []model.Limit{{Name: model.LimitWriters, State: model.LimitOK, UsedRatio: &used}}},
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	const target = "targets:\n  - name: plant\n    dsn: postgres://127.0.0.1:1/db\n"
	command := func(file string, since time.Duration) *alertsBacktestCmd {
		return &alertsBacktestCmd{Config: writeFile(t, file), StateDir: dir, Since: config.Duration(since)}
	}
	output := func(c *alertsBacktestCmd, phrases ...string) string {
		var out strings.Builder
		if err := c.Run(console{out: &out}); err != nil {
			t.Fatal(err)
		}
		for _, phrase := range phrases {
			if !strings.Contains(out.String(), phrase) {
				t.Errorf("%q is missing from:\n%s", phrase, &out)
			}
		}
		return out.String()
	}
	output(command(target, 2*time.Hour), "plant: 0 pages and 0 warnings", "9 samples", "ceilings")

	manual, err := os.ReadFile("../../docs/rules.md")
	if err != nil {
		t.Fatal(err)
	}
	example := strings.TrimPrefix(strings.Split(string(manual), "```")[1], "yaml")
	output(command(strings.ReplaceAll(example, "${PLANT_DSN}", "postgres://127.0.0.1:1/db"), 2*time.Hour), "9 samples")

	changed := command(target+"    rules: {HeadroomLow: {page: 45%}}\n    sql_rules: [{name: Fresh, sql: SELECT 1 AS value, warn_above: 0}]\n", 2*time.Hour)
	t.Log(output(changed, "plant: 1 page and 0 warnings", "HeadroomLow  critical  4m", "Fresh: it has no stored answers"))
	changed.JSON = true
	if got := decode[struct{ Targets []backtestResult }](t, output(changed)).Targets[0]; got.Pages != 1 || got.Alerts[0].Seconds != 240 {
		t.Errorf("got %+v", got)
	}
	if err := command(target, time.Minute).Run(console{out: io.Discard}); err == nil || !strings.Contains(err.Error(), "--since") {
		t.Errorf("with no samples: %v", err)
	}
}
