package drills

import (
	"testing"

	"github.com/ingestguard/ingestguard/drills/trace"
)

// replayed runs a verdict on each recorded drill of a kind, as today's model sees it.
func replayed(t *testing.T, kind trace.Kind, judge func(*testing.T, []trace.Trace)) {
	t.Helper()
	drills, err := trace.Load("testdata", kind)
	if err != nil || len(drills) == 0 {
		t.Fatalf("no %s traces: %v", kind, err)
	}
	for _, runs := range drills {
		t.Run(runs[0].Name, func(t *testing.T) { judge(t, runs) })
	}
}

func eachRun(judge func(*testing.T, trace.Trace)) func(*testing.T, []trace.Trace) {
	return func(t *testing.T, runs []trace.Trace) {
		for _, run := range runs {
			judge(t, run)
		}
	}
}

func TestRecordedLoadSteps(t *testing.T) { replayed(t, trace.Steps, judgeSteps) }
func TestRecordedRamps(t *testing.T)     { replayed(t, trace.Ramp, judgeRamp) }
func TestRecordedFaults(t *testing.T)    { replayed(t, trace.Fault, eachRun(judgeFault)) }
func TestRecordedHealthy(t *testing.T)   { replayed(t, trace.Healthy, eachRun(judgeHealthy)) }

func TestRecordedStartsInOverload(t *testing.T) {
	replayed(t, trace.Overloaded, eachRun(judgeOverloadedStart))
}

func TestOverloadShowsFromAnotherMachineToo(t *testing.T) {
	replayed(t, trace.Steps, func(t *testing.T, runs []trace.Trace) {
		for i := range runs {
			runs[i] = runs[i].Replay(trace.Remote)
		}
		judgeOverload(t, runs)
	})
}
