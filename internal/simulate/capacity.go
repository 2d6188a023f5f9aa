package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

const (
	maxTrials = 8
	// The search ends once a rate that failed is this close above one that held.
	closeEnough = 1.06
	// A rate is sustained if the writers end the hold no further behind than this share of it.
	allowedLag   = 0.02
	pollInterval = 100 * time.Millisecond
)

// Trial is one rate, offered for a whole hold or until it had clearly failed.
type Trial struct {
	Offered       float64 `json:"offered_rows_per_second"`
	Written       float64 `json:"written_rows_per_second"`
	BehindSeconds float64 `json:"behind_seconds"`
	Sustained     bool    `json:"sustained"`
}

// Capacity is what a search found, in rows a second.
type Capacity struct {
	Burst     float64 `json:"burst_rows_per_second"`
	Sustained float64 `json:"sustained_rows_per_second"`
	// AtLeast is true when no higher rate was seen to fail.
	AtLeast bool    `json:"at_least"`
	Trials  []Trial `json:"trials"`
}

// FindCapacity searches for the highest rate that the server keeps up with for a
// whole hold. A short burst, which overstates it, only says where to begin.
func (f *Fleet) FindCapacity(ctx context.Context, hold time.Duration, report func(Trial)) (Capacity, error) {
	defer f.SetRate(0)
	burst, err := f.Try(ctx, Unlimited, hold/6)
	if err != nil {
		return Capacity{}, err
	}
	return search(burst.Written, func(rate float64) (Trial, error) {
		trial, err := f.Try(ctx, rate, hold)
		if err == nil {
			report(trial)
		}
		return trial, err
	})
}

func search(burst float64, try func(rate float64) (Trial, error)) (Capacity, error) {
	found := Capacity{Burst: burst}
	if burst == 0 {
		return found, errors.New("the server took no rows; check for locks on readings")
	}
	held, failed := 0.0, math.Inf(1)
	for rate := 0.9 * burst; len(found.Trials) < maxTrials && failed > held*closeEnough; {
		trial, err := try(rate)
		if err != nil {
			return found, err
		}
		found.Trials = append(found.Trials, trial)
		if trial.Sustained {
			held, found.Sustained = rate, max(found.Sustained, min(rate, trial.Written))
		} else {
			failed = rate
		}
		switch found.AtLeast = math.IsInf(failed, 1); {
		case found.AtLeast:
			rate *= 1.2
		case held == 0:
			rate = 0.9 * min(rate, max(trial.Written, rate/2))
		default:
			rate = (held + failed) / 2
		}
	}
	if held == 0 {
		return found, fmt.Errorf("none of %d rates was sustained; try again when the server is quiet, or with a longer hold", maxTrials)
	}
	return found, nil
}

// Try drops any backlog, and offers one rate for a time. The fleet stays at that rate.
func (f *Fleet) Try(ctx context.Context, rate float64, hold time.Duration) (Trial, error) {
	f.SetRate(rate)
	f.DropBacklog()
	allowed := time.Duration(allowedLag * float64(hold))
	before := f.Stats()
	after := before
	for after.Elapsed-before.Elapsed < hold && after.Behind <= max(5*allowed, time.Second) {
		select {
		case <-time.After(pollInterval):
			after = f.Stats()
		case <-f.done:
			return Trial{}, cmp.Or(f.Err(), context.Canceled)
		case <-ctx.Done():
			return Trial{}, ctx.Err()
		}
	}
	if after.Retries > before.Retries {
		return Trial{}, fmt.Errorf("writes failed while measuring: %s", after.Problem)
	}
	return Trial{
		Offered: rate, Written: after.WrittenSince(before), BehindSeconds: after.Behind.Seconds(),
		Sustained: after.Behind <= allowed && after.Written > before.Written,
	}, nil
}

// WrittenSince is the rows written a second since an earlier reading.
func (s Stats) WrittenSince(before Stats) float64 {
	return float64(s.Written-before.Written) / max(s.Elapsed-before.Elapsed, 1).Seconds()
}

// OfferedSince is the rows offered a second since an earlier reading.
func (s Stats) OfferedSince(before Stats) float64 {
	return float64(s.Offered-before.Offered) / max(s.Elapsed-before.Elapsed, 1).Seconds()
}
