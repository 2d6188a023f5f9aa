package sites

import "slices"

const (
	// GapsNeeded is how many of a site's latest gaps decide its usual one.
	GapsNeeded = 5
	// LongestLimit is the most that a learned threshold can be.
	LongestLimit = silentGaps * longestGap

	longestGap = day
)

// cadence learns a site's usual gap from its latest arrivals, given in any order.
type cadence struct {
	// arrivals holds the last arrival of each step, newest first.
	arrivals [2 * GapsNeeded]Millis
	usual    Millis
}

func (c *cadence) add(arrival, step Millis) {
	for i, held := range c.arrivals {
		if arrival/step < held/step {
			continue
		}
		if arrival <= held {
			return
		}
		if arrival/step > held/step {
			copy(c.arrivals[i+1:], c.arrivals[i:])
		}
		c.arrivals[i] = arrival
		c.usual = c.median(step)
		return
	}
}

// median is the lower median of the latest gaps, which an outage or two cannot
// move. A single gap may itself be an outage, and so teaches nothing.
func (c *cadence) median(step Millis) Millis {
	gaps := make([]Millis, 0, GapsNeeded)
	for i := 1; i < len(c.arrivals) && c.arrivals[i] != 0 && len(gaps) < GapsNeeded; i++ {
		// Anything shorter is one upload that straddles two steps.
		if gap := c.arrivals[i-1] - c.arrivals[i]; gap >= step/2 {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) < 2 {
		return 0
	}
	slices.Sort(gaps)
	return min(gaps[(len(gaps)-1)/2], longestGap)
}
