package simulate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func readText(t *testing.T, text string) (Plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadPlan(path)
}

func TestAScenarioReadsTheSameHoweverItIsSpelled(t *testing.T) {
	want := Plan{Duration: 2 * time.Minute, Options: Options{Method: Copy, RowsPerSecond: 50_000, Scenario: Scenario{
		{Kind: ClockSkew, At: 10 * time.Second, Site: "s-003", Skew: -time.Minute},
		{Kind: BadRows, At: time.Minute, Share: 0.01},
	}}}
	for _, text := range []string{
		"method: copy\nrate: 50000\nduration: 2m\nevents:\n- clock_skew: {at: 10s, site: s-003, by: -1m}\n- bad_rows: {at: 1m, share: 1%}\n",
		"\ufeffmethod: COPY\r\nrate: 50,000 rows/s\r\nduration: 2 min\r\n\r\nevents:\r\n- clock_skew: {at: 10s, site: 3, by: -60s}\r\n- bad_rows: {at: 60s, share: 1 %}\r\n",
	} {
		if got, err := readText(t, text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: %v\n%s", text, err, cmp.Diff(want, got))
		}
	}
}

func TestScenarioMistakesNameTheLine(t *testing.T) {
	for event, want := range map[string]string{
		"outgae: {at: 1s}":                     "outage",
		"outage: {at: 1s, site: s-021}":        "s-020",
		"burst: {at: 1s, rate: 5}":             "for",
		"ramp: {at: 5m, rate: 5}":              "after the run",
		"dying_device: {at: 1s, device: 1e12}": "device",
	} {
		_, err := readText(t, "duration: 1m\nevents:\n  - "+event+"\n")
		if err == nil || !strings.Contains(err.Error(), ":3") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 3 and %q", event, err, want)
		}
	}
}

func TestTheExamplesAreValid(t *testing.T) {
	paths, err := filepath.Glob("../../examples/scenarios/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatal("no examples", err)
	}
	for _, path := range paths {
		if plan, err := ReadPlan(path); err != nil || len(plan.Scenario) == 0 {
			t.Errorf("%s: %v", path, err)
		}
	}
}
