package generator

import (
	"math"
	"slices"
	"testing"
	"time"
)

type row struct {
	site string
	due  time.Duration
	at   time.Duration
	Reading
}

// playMinute takes every batch as it falls due, for a minute.
func playMinute(seed uint64, events ...Event) (rows []row) {
	g := New(Shape{Seed: seed, Sites: 2, Devices: 10, BatchRows: 10, Lanes: 1}, 1000, events)
	for now := time.Duration(0); now <= time.Minute; now += 10 * time.Millisecond {
		for g.Advance(now); g.Ready(0); {
			batch, ok := g.Take(0, now)
			if !ok {
				continue
			}
			for _, reading := range batch.Readings(nil) {
				rows = append(rows, row{batch.Site, batch.Due, batch.DeviceTime, reading})
			}
		}
	}
	return rows
}

func TestTheSeedDecidesTheReadings(t *testing.T) {
	if first := playMinute(1); !slices.Equal(first, playMinute(1)) || slices.Equal(first, playMinute(2)) {
		t.Error("the same seed must give the same readings, and another seed others")
	}
}

func TestEventsDoWhatTheySay(t *testing.T) {
	const half = 30 * time.Second
	all := func(row) bool { return true }
	late := func(site string) func(row) bool { return func(r row) bool { return r.site == site && r.due >= half } }
	for name, c := range map[string]struct {
		event Event
		match func(row) bool
		want  float64
	}{
		"ramp":           {Event{Kind: Ramp, For: time.Minute, RowsPerSecond: 3000}, all, 120_000},
		"burst":          {Event{Kind: Burst, At: half, For: 10 * time.Second, RowsPerSecond: 5000}, all, 100_000},
		"outage":         {Event{Kind: Outage, At: half, Site: "s-001"}, late("s-001"), 0},
		"the other site": {Event{Kind: Outage, At: half, Site: "s-001"}, late("s-002"), 15_000},
		"dropped frames": {Event{Kind: DroppedFrames, At: half, Site: "s-002", Share: 0.2}, late("s-002"), 12_000},
		"bad rows":       {Event{Kind: BadRows, Share: 0.1}, func(r row) bool { return r.Bad }, 6000},
		"clock skew":     {Event{Kind: ClockSkew, At: half, Site: "s-001", Skew: time.Hour}, func(r row) bool { return r.at > time.Hour }, 15_000},
		"dying device":   {Event{Kind: DyingDevice, Device: 3, For: half}, func(r row) bool { return r.Device == 3 }, 1500},
	} {
		got := len(slices.DeleteFunc(playMinute(1, c.event), func(r row) bool { return !c.match(r) }))
		if math.Abs(float64(got)-c.want) > 0.08*c.want {
			t.Errorf("%s: %d rows, want about %v", name, got, c.want)
		}
	}
}

func TestTheOfferGoesOnWhenNothingIsTaken(t *testing.T) {
	g := New(Shape{Sites: 1, Devices: 10, BatchRows: 10, Lanes: 1}, 1000, nil)
	for now := time.Duration(0); now <= time.Hour; now += time.Second {
		g.Advance(now)
	}
	if math.Abs(float64(g.Offered())/3.6e6-1) > 0.01 || g.Oldest(time.Hour) > time.Second {
		t.Errorf("offered %d rows, the oldest due at %v", g.Offered(), g.Oldest(time.Hour))
	}
}
