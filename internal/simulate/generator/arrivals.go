package generator

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Unlimited is the rate at which a batch is due whenever a writer is free.
const Unlimited = math.MaxFloat64

const (
	// rateStep is how long a ramp holds each rate.
	rateStep = 10 * time.Millisecond
	// Past this many batches a second they arrive in groups, which bounds the cost of any rate.
	maxArrivalsPerSecond = 50_000
)

// arrivals is a Poisson process whose rate follows ramps and bursts. Its times
// do not depend on when, or how often, it is asked for them.
type arrivals struct {
	random    *rand.Rand
	batchRows float64
	// clock is the last arrival or step, and gap the distance to the next arrival, in mean gaps.
	clock time.Duration
	gap   float64

	coming      []Event
	ramp, burst Event
	rampFrom    float64
}

func (a *arrivals) add(e Event) {
	a.coming = append(a.coming, e)
	slices.SortStableFunc(a.coming, func(x, y Event) int { return cmp.Compare(x.At, y.At) })
	a.moveTo(a.clock)
}

func (a *arrivals) moveTo(t time.Duration) {
	for a.clock = t; len(a.coming) > 0 && a.coming[0].At <= t; a.coming = a.coming[1:] {
		if e := a.coming[0]; e.Kind == Burst {
			a.burst = e
		} else {
			a.rampFrom, a.ramp = a.usualRate(e.At), e
		}
	}
}

func (a *arrivals) usualRate(t time.Duration) float64 {
	done := a.ramp.progress(t)
	if done == 1 || a.rampFrom == Unlimited {
		return a.ramp.RowsPerSecond
	}
	return a.rampFrom + done*(a.ramp.RowsPerSecond-a.rampFrom)
}

func (a *arrivals) rate() float64 {
	if a.burst.Kind == Burst && a.burst.covers(a.clock) {
		return a.burst.RowsPerSecond
	}
	return a.usualRate(a.clock)
}

// pace gives arrivals a second, and batches an arrival.
func (a *arrivals) pace() (perSecond float64, batches int64) {
	rate := a.rate()
	if rate == 0 || rate == Unlimited {
		return 0, 0
	}
	group := math.Ceil(rate / a.batchRows / maxArrivalsPerSecond)
	return rate / a.batchRows / group, int64(group)
}

// advance reports each arrival up to now, and returns when to ask again.
func (a *arrivals) advance(now time.Duration, arrive func(due time.Duration, batches int64)) time.Duration {
	for {
		perSecond, batches := a.pace()
		next := a.clock.Truncate(rateStep) + rateStep
		arrives := a.gap < perSecond*(next-a.clock).Seconds()
		if arrives {
			next = a.clock + time.Duration(a.gap/perSecond*float64(time.Second))
		}
		switch {
		case next > now:
			return next
		case arrives:
			arrive(next, batches)
			a.gap = a.random.ExpFloat64()
			a.moveTo(next)
		default:
			a.idleUntil(next)
		}
	}
}

// idleUntil passes time in which nothing arrives.
func (a *arrivals) idleUntil(t time.Duration) {
	perSecond, _ := a.pace()
	a.gap = max(0, a.gap-perSecond*(t-a.clock).Seconds())
	a.moveTo(t)
}
