package generator

import (
	"math"
	"reflect"
	"testing"
	"time"
)

func smallFleet(seed uint64) Shape {
	return Shape{Seed: seed, Sites: 4, Devices: 40, BatchRows: 20, Lanes: 1}
}

type upload struct {
	site            string
	due, deviceTime time.Duration
	rows            []Reading
}

// play takes every batch up to end, looking once a step.
func play(g *Generator, step, end time.Duration) (uploads []upload) {
	keep := func(b Batch) { uploads = append(uploads, upload{b.Site, b.Due, b.DeviceTime, b.Readings(nil)}) }
	for now := step; now <= end; now += step {
		g.Advance(now)
		for lane := range g.lanes {
			for g.Ready(lane) {
				if b, ok := g.Take(lane, now); ok {
					keep(b)
				}
			}
		}
		for _, backlog := range g.Reconnected(now) {
			for b, ok := g.Replay(backlog); ok; b, ok = g.Replay(backlog) {
				keep(b)
			}
		}
	}
	return uploads
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 0.1*want {
		t.Errorf("%s: got %g, want about %g", what, got, want)
	}
}

func TestTheSeedAloneDecidesTheReadings(t *testing.T) {
	events := []Event{{Kind: Ramp, At: time.Second, For: time.Second, RowsPerSecond: 2000}}
	run := func(seed uint64, step time.Duration) []upload {
		return play(New(smallFleet(seed), 500, events), step, 3*time.Second)
	}
	if !reflect.DeepEqual(run(1, time.Millisecond), run(1, time.Second)) {
		t.Error("one seed gave two runs")
	}
	if reflect.DeepEqual(run(1, time.Second)[0].rows, run(2, time.Second)[0].rows) {
		t.Error("two seeds gave the same values")
	}
}

func TestArrivalsArePoissonAndSitesTakeTurns(t *testing.T) {
	uploads := play(New(smallFleet(1), 2000, nil), time.Second, 50*time.Second)
	var long float64
	for i, u := range uploads[1:] {
		if u.due-uploads[i].due > 10*time.Millisecond {
			long++
		}
		if u.site != SiteID((i+1)%4) {
			t.Fatalf("batch %d is from %s", i+1, u.site)
		}
	}
	near(t, "batches", float64(len(uploads)), 5000)
	near(t, "gaps over the mean", long, 5000/math.E)
}

func TestRampsAndBurstsShapeTheOffer(t *testing.T) {
	g := New(smallFleet(1), 0, []Event{
		{Kind: Burst, At: 11 * time.Second, For: time.Second, RowsPerSecond: 1e7},
		{Kind: Ramp, For: 10 * time.Second, RowsPerSecond: 40_000},
	})
	var before int64
	for _, step := range []struct{ second, rows float64 }{{5, 50_000}, {10, 150_000}, {11, 40_000}, {12, 1e7}, {13, 40_000}} {
		g.Advance(time.Duration(step.second) * time.Second)
		near(t, "rows", float64(g.Offered()-before), step.rows)
		before = g.Offered()
	}
}

func TestALongBacklogStaysSmallAndKeepsItsTimes(t *testing.T) {
	g := New(smallFleet(1), 2000, []Event{{Kind: Ramp, At: 10 * time.Minute, RowsPerSecond: 200}})
	g.Advance(time.Hour)
	if n := len(g.lanes[0].runs); n > maxRuns {
		t.Errorf("the queue holds %d runs", n)
	}
	for range 75_000 {
		g.Take(0, time.Hour)
	}
	near(t, "minute of the oldest", g.Oldest(time.Hour).Minutes(), 35)
}

func TestNoTwoReadingsShareAnIdentity(t *testing.T) {
	type identity struct {
		site    string
		at      int64
		device  int32
		channel int16
	}
	for _, lanes := range []int{1, 10} {
		shape := Shape{Sites: 4, Devices: 5, BatchRows: 9, Lanes: lanes}
		g := New(shape, 1e7, []Event{{Kind: Outage, Site: "s-002", For: 2 * time.Millisecond}})
		seen := map[identity]bool{}
		for _, u := range play(g, time.Millisecond, 5*time.Millisecond) {
			for _, r := range u.rows {
				seen[identity{u.site, u.deviceTime.Microseconds(), r.Device, r.Channel}] = true
			}
		}
		if len(seen) == 0 || int64(len(seen)) != g.Offered() {
			t.Errorf("%d lanes: %d distinct readings of %d", lanes, len(seen), g.Offered())
		}
	}
}

func TestFaultsTouchOnlyTheirSiteAndTime(t *testing.T) {
	const from, length = 10 * time.Second, 20 * time.Second
	g := New(smallFleet(1), 8000, []Event{
		{Kind: DroppedFrames, At: from, For: length, Site: "s-001", Share: 0.25},
		{Kind: BadRows, At: from, For: length, Site: "s-002", Share: 0.1},
		{Kind: ClockSkew, At: from, For: length, Site: "s-003", Skew: -time.Hour},
		{Kind: DyingDevice, At: from, For: length, Device: 35},
	})
	var dropped, bad, skewed, dying float64
	for _, u := range play(g, 100*time.Millisecond, 40*time.Second) {
		during := func(site string) bool { return u.site == site && u.due >= from && u.due < from+length }
		if u.site != "s-004" && (len(u.rows) < 20 && !during("s-001")) || (u.due-u.deviceTime > time.Minute) != during("s-003") {
			t.Fatalf("stray fault in %+v", u)
		}
		if during("s-001") {
			dropped += float64(20 - len(u.rows))
		}
		if during("s-003") {
			skewed++
		}
		for _, r := range u.rows {
			switch {
			case r.Bad && !during("s-002"), r.Device == 35 && u.due >= from+length:
				t.Fatalf("stray reading %+v at %s", r, u.due)
			case r.Bad:
				bad++
			case r.Device == 35 && u.due >= from:
				dying++
			}
		}
	}
	near(t, "dropped", dropped, 10_000)
	near(t, "bad", bad, 4000)
	near(t, "skewed batches", skewed, 2000)
	near(t, "the dying device's", dying, 2000)
}
