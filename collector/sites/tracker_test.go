package sites

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	hour = 60 * minute
	noon = 20_000*day + 12*hour
	boot = noon - 400*day
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func always(Claim) bool { return true }

func newTracker(memory Memory) *Tracker { return New(model.Table{Name: "r"}, time.Minute, memory) }

// pass shows rows to the tracker and returns the first site.
func pass(t rapid.TB, tracker *Tracker, now Millis, rows ...Row) model.Site {
	t.Helper()
	tracker.Begin(now, boot)
	for _, row := range rows {
		if _, err := tracker.Observe(row); err != nil {
			t.Fatal(err)
		}
	}
	if report := tracker.Report(always); len(report) > 0 {
		return report[0]
	}
	return model.Site{}
}

// onTime gives a row for each age before noon.
func onTime(ages ...Millis) (rows []Row) {
	for _, age := range ages {
		rows = append(rows, Row{Device: noon - age, Received: noon - age})
	}
	return rows
}

func TestStates(t *testing.T) {
	for name, c := range map[string]struct {
		rows           []Row
		state          model.SiteState
		lag, threshold Millis
	}{
		"at the threshold":       {onTime(5 * minute), model.SiteLive, 0, 5 * minute},
		"past it":                {onTime(5*minute + 1), model.SiteSilent, 0, 5 * minute},
		"every 15 minutes":       {onTime(14*minute, 29*minute, 44*minute), model.SiteLive, 0, 45 * minute},
		"one gap is no rhythm":   {onTime(14*minute, 9*hour), model.SiteSilent, 0, 5 * minute},
		"two outages":            {onTime(10*minute, 2*hour, 121*minute, 9*hour, 541*minute), model.SiteSilent, 0, 5 * minute},
		"monthly":                {onTime(4*day, 34*day, 64*day), model.SiteSilent, 0, 3 * day},
		"replay":                 {[]Row{{Device: noon - 6*hour, Received: noon}}, model.SiteReplaying, 6 * hour, 5 * minute},
		"replay behind live":     {append(onTime(0), Row{Device: noon - 61*minute, Received: noon - minute}), model.SiteReplaying, hour, 5 * minute},
		"replay that ended":      {append(onTime(0), Row{Device: noon - hour, Received: noon - 3*minute}), model.SiteLive, 0, 5 * minute},
		"fast clock":             {[]Row{{Device: noon + hour, Received: noon}}, model.SiteClockSkew, 0, 5 * minute},
		"fast clock that died":   {[]Row{{Device: noon + hour, Received: noon - hour}}, model.SiteSilent, 0, 5 * minute},
		"future row in a batch":  {append(onTime(0), Row{Device: noon + hour, Received: noon}), model.SiteLive, 0, 5 * minute},
		"received in the future": {append(onTime(hour), Row{Device: noon - 2*hour, Received: noon + day}), model.SiteSilent, 0, 5 * minute},
	} {
		t.Run(name, func(t *testing.T) {
			got := pass(t, newTracker(Memory{}), noon, c.rows...)
			if got.State != c.state || *got.ReplayLagSeconds != c.lag.Seconds() || got.SilentAfterSeconds != c.threshold.Seconds() {
				t.Errorf("%s with lag %v and threshold %v", got.State, *got.ReplayLagSeconds, got.SilentAfterSeconds)
			}
		})
	}
}

func TestSilentAfterOverridesTheUsualGap(t *testing.T) {
	tracker := New(model.Table{SilentAfter: 10 * time.Minute}, time.Minute, Memory{})
	if got := pass(t, tracker, noon, onTime(14*minute, 29*minute, 44*minute)...); got.State != model.SiteSilent {
		t.Errorf("%+v", got)
	}
}

func TestTimeToReconnect(t *testing.T) {
	tracker := newTracker(Memory{})
	pass(t, tracker, noon, Row{Site: "a", Device: noon, Received: noon}, Row{Site: "b", Device: noon - hour, Received: noon - hour})
	tracker.Outage()
	tracker = newTracker(tracker.Memory())
	for _, step := range []struct {
		since Millis
		a     model.SiteState
	}{{0, model.SiteUnknown}, {5 * minute, model.SiteUnknown}, {5*minute + 1, model.SiteSilent}} {
		tracker.Begin(noon+hour+step.since, boot)
		if got := tracker.Report(always); got[0].State != step.a || got[1].State != model.SiteSilent {
			t.Errorf("%d ms after the outage: %s and %s", step.since, got[0].State, got[1].State)
		}
	}
}

func TestFirstStartJustAfterTheServer(t *testing.T) {
	tracker := newTracker(Memory{})
	tracker.Begin(noon, noon-minute)
	for site, age := range map[string]Millis{"cut off by the outage": hour, "long gone": day} {
		if _, err := tracker.Observe(Row{Site: site, Device: noon - age, Received: noon - age}); err != nil {
			t.Fatal(err)
		}
	}
	if got := tracker.Report(always); got[0].State != model.SiteUnknown || got[1].State != model.SiteSilent {
		t.Errorf("%+v", got)
	}
}

func TestFastClockWithoutReceivedTimeStillFallsSilent(t *testing.T) {
	tracker := newTracker(Memory{})
	pass(t, tracker, noon, Row{Device: noon + hour})
	for i := Millis(1); i <= 20; i++ {
		now, want := noon+i*minute, model.SiteClockSkew
		if i > 8 {
			want = model.SiteSilent
		}
		// It stops after three minutes, while the server's clock goes on passing its older rows.
		got := pass(t, tracker, now, Row{Device: noon + hour + min(i, 3)*minute, Since: now - minute}, Row{Device: now - second, Since: now - minute})
		if got.State != want && i > 1 {
			t.Fatalf("minute %d: %s, want %s", i, got.State, want)
		}
	}
}

func TestBatchesWithoutReceivedTimeAreLearnedAsTheyCome(t *testing.T) {
	tracker := newTracker(Memory{})
	for i := range Millis(120) {
		now, uploaded := noon+i*minute, noon+i/15*15*minute
		var rows []Row
		for age := 30 * minute; age >= 0; age -= 10 * second {
			row := Row{Device: uploaded - age, Appended: now == uploaded && age < 15*minute && i > 0}
			if i > 0 {
				row.Since = now - minute
			}
			rows = append(rows, row)
		}
		if got := pass(t, tracker, now, rows...); i >= 60 && got.State != model.SiteLive {
			t.Fatalf("minute %d: %+v", i, got)
		}
	}
}

func anyRows() *rapid.Generator[[]Row] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Row {
		received := noon - Millis(rapid.Int64Range(0, int64(2*hour)).Draw(t, "age"))
		return Row{Received: received, Device: received - Millis(rapid.Int64Range(-int64(hour), int64(hour)).Draw(t, "lag"))}
	}), 1, 30)
}

func TestSilenceFollowsTheLatestArrival(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := anyRows().Draw(t, "rows")
		latest := slices.MaxFunc(rows, func(a, b Row) int { return int(a.Received - b.Received) }).Received
		got := pass(t, newTracker(Memory{}), noon, rows...)
		if silence := (noon - latest).Seconds(); *got.SilenceSeconds != silence || (got.State == model.SiteSilent) != (silence > got.SilentAfterSeconds) {
			t.Fatalf("%+v after %v s", got, silence)
		}
	})
}

func TestOrderAndRepeatsOfTimelyRowsDoNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := anyRows().Draw(t, "rows")
		for i := range rows {
			rows[i].Device = rows[i].Received
		}
		again := rapid.Permutation(slices.Concat(rows, rows)).Draw(t, "again")
		if diff := cmp.Diff(pass(t, newTracker(Memory{}), noon, rows...), pass(t, newTracker(Memory{}), noon, again...)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestNothingUncertainIsClaimed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tracker := newTracker(Memory{})
		pass(t, tracker, noon, anyRows().Draw(t, "rows")...)
		if err := tracker.Expect([]string{"listed"}); err != nil {
			t.Fatal(err)
		}
		for _, got := range tracker.Report(func(Claim) bool { return false }) {
			if got.State != model.SiteLive && got.State != model.SiteClockSkew && (got.State != model.SiteUnknown || got.SilenceSeconds != nil) {
				t.Fatalf("%+v", got)
			}
		}
	})
}

func TestForgottenUntilItSendsAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows := anyRows().Draw(t, "rows")
		tracker := newTracker(Memory{})
		pass(t, tracker, noon, rows[0])
		if !tracker.Forget("") || tracker.Forget("") || tracker.Forget("other") {
			t.Fatal("Forget must report only a site that was shown")
		}
		stored, err := json.Marshal(tracker.Memory())
		var memory Memory
		if err != nil || json.Unmarshal(stored, &memory) != nil {
			t.Fatalf("storing %s: %v", stored, err)
		}
		tracker = newTracker(memory)
		if got := pass(t, tracker, noon+minute, rows...); got.State != "" {
			t.Fatalf("old rows brought back %+v", got)
		}
		if got := pass(t, tracker, noon+2*minute, onTime(-minute)...); got.State == "" {
			t.Fatal("a new row did not bring it back")
		}
	})
}
