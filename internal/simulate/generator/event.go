package generator

import (
	"fmt"
	"math"
	"time"
)

// Kind is what an event does.
type Kind string

const (
	// Ramp moves the offered rate evenly to RowsPerSecond, and leaves it there.
	Ramp Kind = "ramp"
	// Burst offers RowsPerSecond in place of the usual rate.
	Burst Kind = "burst"
	// Outage makes a site buffer its batches, and replay them at RowsPerSecond when it ends.
	Outage Kind = "outage"
	// Reconnect ends a site's outage early.
	Reconnect Kind = "reconnect"
	// DroppedFrames loses a Share of readings on their way to the gateway.
	DroppedFrames Kind = "dropped_frames"
	// ClockSkew adds Skew to device times.
	ClockSkew Kind = "clock_skew"
	// DyingDevice makes a Device miss ever more readings, and send none once For is over.
	DyingDevice Kind = "dying_device"
	// BadRows sends a Share of readings with no device id, which the server refuses.
	BadRows Kind = "bad_rows"
)

// Event is something that happens to the fleet.
type Event struct {
	Kind Kind
	// At counts from the start of the run.
	At time.Duration
	// For is how long it lasts. Zero means for good; for a ramp or a dying device, at once.
	For time.Duration
	// Site is an id such as "s-003". Empty means every site.
	Site          string
	Device        int
	RowsPerSecond float64
	Share         float64
	Skew          time.Duration
}

// SiteID names the site with an index that counts from 0.
func SiteID(index int) string { return fmt.Sprintf("s-%03d", index+1) }

const forever = time.Duration(math.MaxInt64)

func (e Event) end() time.Duration {
	if e.For == 0 {
		return forever
	}
	return e.At + e.For
}

func (e Event) covers(t time.Duration) bool { return e.At <= t && t < e.end() }

func (e Event) reaches(site string) bool { return e.Site == "" || e.Site == site }

// progress runs from 0 at the event's start to 1 at its end.
func (e Event) progress(t time.Duration) float64 {
	if t >= e.At+e.For {
		return 1
	}
	return max(0, float64(t-e.At)/float64(max(e.For, 1)))
}
