package drills

import (
	"slices"
	"testing"

	"github.com/ingestguard/ingestguard/drills/trace"
	"github.com/ingestguard/ingestguard/internal/model"
)

// These verdicts serve both the live drills and the replays of their recordings.
// Each comparison is written so that a NaN, for a missing result, fails it.

func want(t *testing.T, holds bool, format string, args ...any) {
	t.Helper()
	if holds {
		t.Logf(format, args...)
	} else {
		t.Errorf("MISSED: "+format, args...)
	}
}

// bounds are the most that a workload's distance may be, and the least its headroom at a quarter of capacity.
type bounds struct{ distance, quarter float64 }

func stepTargets() bounds { return bounds{distance: 10, quarter: 60} }

func judgeSteps(t *testing.T, runs []trace.Trace, b bounds) {
	t.Helper()
	distance := trace.Over(runs, func(r trace.Trace) float64 { return r.Distance(trace.Frame.Percent) })
	quarter := trace.Over(runs, func(r trace.Trace) float64 { return r.At(25, trace.Frame.Percent) })
	want(t, distance.Median() <= b.distance, "mean distance from 100 - load: %.1f, at most %v", distance, b.distance)
	want(t, quarter.Median() >= b.quarter, "headroom at a quarter of capacity: %.0f, at least %v", quarter, b.quarter)
	judgeOverload(t, runs)
}

func judgeOverload(t *testing.T, runs []trace.Trace) {
	t.Helper()
	overload := trace.Over(runs, func(r trace.Trace) float64 { return r.At(120, trace.Frame.Percent) })
	want(t, overload.Median() <= 15, "headroom in overload: %.0f, at most 15", overload)
}

func judgeRamp(t *testing.T, runs []trace.Trace) {
	t.Helper()
	lead := trace.Over(runs, func(r trace.Trace) float64 {
		return r.Lead(r.FirstBelow(model.WarnBelowPercent, trace.Frame.Percent))
	})
	want(t, lead.Median() > 0, "seconds from the warning until writers fell behind: %.0f", lead)
	load := trace.Over(runs, func(r trace.Trace) float64 { return r.LoadAtWarning(trace.Frame.Percent) })
	want(t, load.Median() >= 50, "load at the warning: %.0f%%, at least half", load)
}

func judgeOverloadedStart(t *testing.T, run trace.Trace) {
	t.Helper()
	during := run.Readings(trace.Frame.Percent, func(f trace.Frame) bool { return f.Load > 100 })
	want(t, slices.Max(during) <= 15, "highest headroom in %d overloaded samples: %.0f, at most 15", len(during), slices.Max(during))
	want(t, run.At(25, trace.Frame.Percent) >= 60, "headroom at a quarter of capacity afterwards: %.0f, at least 60", run.At(25, trace.Frame.Percent))
}

func judgeFault(t *testing.T, run trace.Trace) {
	t.Helper()
	last := run.Frames[len(run.Frames)-1]
	want(t, last.Headroom.Binding == run.Limit && last.Percent() < model.WarnBelowPercent,
		"headroom ends at %.0f, bound by %s; the fault's limit is %s", last.Percent(), last.Headroom.Binding, run.Limit)

	// The writers' figure wanders by itself, so the test of a rise is on the fault's own limit.
	used := func(f trace.Frame) float64 {
		if limit := f.Headroom.Limit(run.Limit); limit != nil && limit.UsedRatio != nil {
			return *limit.UsedRatio
		}
		return 0
	}
	before, after := run.Readings(used, trace.Before), run.Readings(used, trace.After)
	highest, fall := before[len(before)-1], 0.0
	for _, ratio := range after {
		highest, fall = max(highest, ratio), max(fall, highest-ratio)
	}
	want(t, fall <= 0.05 && after.Median() > slices.Max(before),
		"its used ratio went from %.2f to %.2f, and never fell back by more than %.2f", slices.Max(before), highest, fall)

	if !run.CeilingAt.IsZero() {
		lead := run.Lead(run.FirstBelow(model.PageBelowPercent, trace.Frame.Percent))
		want(t, lead > 0, "seconds from the page to the ceiling: %.0f", lead)
		want(t, run.TimeLeftError() <= 0.25, "error of the time left: %.0f%%, at most 25%%", 100*run.TimeLeftError())
	}
}

func judgeHealthy(t *testing.T, run trace.Trace) {
	t.Helper()
	want(t, run.FirstBelow(model.PageBelowPercent, trace.Frame.Percent) == nil,
		"no page; the lowest headroom was %.0f", slices.Min(run.Readings(trace.Frame.Percent, trace.After)))
}
