package simulate

import (
	"os"
	"path/filepath"
	"reflect"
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

func TestTheExamplesAreValid(t *testing.T) {
	paths, _ := filepath.Glob("../../examples/scenarios/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		if plan, err := ReadPlan(path); err != nil || len(plan.Scenario) == 0 {
			t.Errorf("%s: %d events, %v", path, len(plan.Scenario), err)
		}
	}
}

func TestAScenarioAsPeopleTypeIt(t *testing.T) {
	plan, err := readText(t, "\ufeffEvents:\r\n- Clock_Skew: {at: 1 min, site: S-30, by: -2h}\r\nRate: 50,000 rows/s\r\nmethod: COPY\r\nsites: 30\r\n")
	want := Plan{Options: Options{Sites: 30, Method: Copy, RowsPerSecond: 50_000,
		Scenario: Scenario{{Kind: ClockSkew, At: time.Minute, Site: "s-030", Skew: -2 * time.Hour}}}}
	if err != nil || !reflect.DeepEqual(plan, want) {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestScenarioMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "list of events",
		"seed: 1\ndevices: 1e9":        ":2: devices: the number of devices must be from 1 to 10,000,000",
		"rate: 1.500":                  ":1: rate: expected rows a second",
		"events:\n- outtage: {at: 1s}": ":2: events[0].outtage: unknown key; did you mean outage?",
		"events:\n- outage: {at: 1s, site: s-021}":                ":2: events[0].outage: no such site",
		"events:\n- burst: {at: 1s, rate: 5}":                     "needs the key for",
		"duration: 1m\nevents:\n- outage: {at: 2m}":               ":3: events[0].outage: starts after the run",
		"events:\n" + strings.Repeat("- outage: {at: 1s}\n", 201): ":202: events[200]: a scenario may have at most 200",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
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
