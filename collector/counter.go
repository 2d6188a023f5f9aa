package collector

import "time"

// counter is the last reading of something that only rises.
type counter struct {
	at    time.Time
	value int64
	// resetAt is the server's word for when it was last zeroed. A counter can
	// overtake its old value after a reset, so a fall is not the only sign of one.
	resetAt string
}

// advance takes a reading and returns the rise per second, or nil where there
// is nothing to compare it with.
func (c *counter) advance(next counter) *float64 {
	last := *c
	*c = next
	if last.at.IsZero() || last.resetAt != next.resetAt || next.value < last.value {
		return nil
	}
	return perSecond(next.value-last.value, next.at.Sub(last.at))
}

func perSecond(count int64, elapsed time.Duration) *float64 {
	if elapsed <= 0 {
		return nil
	}
	return new(float64(count) / elapsed.Seconds())
}
