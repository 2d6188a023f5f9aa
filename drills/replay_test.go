package drills

import (
	"cmp"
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

// Three recordings miss a target, as docs/headroom.md says, and the live drills
// fail on such a miss. Here they are kept from getting worse than what is published.
func TestRecordedLoadSteps(t *testing.T) {
	missed := map[string]bounds{
		"pgbench-1-insert-200":  {distance: stepTargets().distance, quarter: 58.5},
		"simulator-1-insert-20": {distance: 10.3, quarter: stepTargets().quarter},
		"simulator-2-copy-2000": {distance: 12.1, quarter: stepTargets().quarter},
	}
	replayed(t, trace.Steps, func(t *testing.T, runs []trace.Trace) {
		judgeSteps(t, runs, cmp.Or(missed[runs[0].Name], stepTargets()))
	})
}

func TestRecordedRamps(t *testing.T)   { replayed(t, trace.Ramp, judgeRamp) }
func TestRecordedFaults(t *testing.T)  { replayed(t, trace.Fault, eachRun(judgeFault)) }
func TestRecordedHealthy(t *testing.T) { replayed(t, trace.Healthy, eachRun(judgeHealthy)) }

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
