//go:build drills

package drills

import (
	"strconv"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/drills/trace"
	"github.com/ingestguard/ingestguard/internal/agenttest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// A step lasts until the agent's window holds nothing else, and then for the samples that are judged.
const (
	settlingSamples = 3
	judgedSamples   = 3
)

func TestLoadSteps(t *testing.T) {
	program := agenttest.Build(t)
	for _, w := range workloads() {
		t.Run(w.name, func(t *testing.T) {
			var runs []trace.Trace
			// A run in which the server kept up with 120% had its capacity measured
			// in a slow moment, and shows nothing.
			for attempt := 1; len(runs) < *repeats && attempt <= *repeats+2; attempt++ {
				t.Run(strconv.Itoa(attempt), func(t *testing.T) {
					runs = append(runs, runSteps(t, program, w, attempt))
				})
			}
			judgeSteps(t, runs, stepTargets())
		})
	}
}

func runSteps(t *testing.T, program agenttest.Program, w workload, run int) trace.Trace {
	server := w.startServer(t)
	drive := w.driver(t, server)
	header := trace.Trace{Kind: trace.Steps, Name: w.name, Run: run, Interval: time.Second}
	// Capacity is measured with an agent at work too, but not the one that is judged.
	bystander := startRecorder(t, program, server, header)
	before := sustainedRate(drive)
	bystander.agent.Stop(t)

	var r *recorder
	var achieved float64
	for _, load := range []float64{10, 25, 50, 75, 90, 120} {
		stop := drive(before * load / 100)
		if r == nil {
			r = startRecorder(t, program, server, header)
		}
		r.record(t, settlingSamples, trace.Label{Load: load, Settling: true})
		r.record(t, judgedSamples, trace.Label{Load: load})
		achieved = stop()
	}
	if achieved > 1.15*before {
		t.Skipf("not overloaded: %.0f rows/s were sustained, after %.0f at the start", achieved, before)
	}
	r.Capacity = before
	t.Logf("capacity %.0f rows/s at the start and %.0f in overload", before, achieved)
	return r.finish(t)
}

func TestRamp(t *testing.T) {
	program := agenttest.Build(t)
	for _, w := range []workload{
		{name: "2-insert-200", writers: 2, rows: 200, method: simulate.Insert},
		{name: "64-insert-100", writers: 64, rows: 100, method: simulate.Insert},
	} {
		t.Run(w.name, func(t *testing.T) {
			var runs []trace.Trace
			for run := 1; run <= *repeats; run++ {
				t.Run(strconv.Itoa(run), func(t *testing.T) {
					runs = append(runs, runRamp(t, program, w, trace.Trace{Run: run, Interval: time.Second}, 30, 2))
				})
			}
			judgeRamp(t, runs)
		})
	}
}

// The server's own timers run at their real pace against this one.
func TestMinuteRamp(t *testing.T) {
	w := workload{name: "minute-16-insert-2", writers: 16, rows: 2, method: simulate.Insert}
	judgeRamp(t, []trace.Trace{runRamp(t, agenttest.Build(t), w, trace.Trace{Run: 1, Interval: time.Minute}, 60, 5)})
}

// runRamp raises the load by some points each sample, until the writers have
// been a second behind for two samples.
func runRamp(t *testing.T, program agenttest.Program, w workload, header trace.Trace, from, points float64) trace.Trace {
	server := w.startServer(t)
	fleet := w.startFleet(t, server, 0)
	header.Kind, header.Name, header.Capacity = trace.Ramp, w.name, sustainedRate(fleetDriver(fleet))
	fleet.SetRate(header.Capacity * from / 100)
	r := startRecorder(t, program, server, header)
	for load, behind := from, 0; behind < 2; load += points {
		if load > 200 {
			t.Fatal("the writers never fell behind")
		}
		fleet.SetRate(header.Capacity * load / 100)
		frame := r.record(t, 1, trace.Label{Load: load})
		late := fleet.Stats().Behind
		if behind++; late < time.Second {
			behind = 0
		}
		if behind == 1 {
			// They began to fall behind at least that long ago.
			r.CeilingAt = frame.Sample.At.Add(-max(late, header.Interval))
		}
	}
	run := r.finish(t)
	warned := run.Delivered(rules.HeadroomLow, model.SeverityWarning)
	want(t, !warned.IsZero(), "the webhook got the warning, %.0f s before writers fell behind", run.CeilingAt.Sub(warned).Seconds())
	return run
}

func TestStartInOverload(t *testing.T) {
	program := agenttest.Build(t)
	for _, w := range []workload{
		{name: "2-insert-200", writers: 2, rows: 200, method: simulate.Insert},
		{name: "64-insert-100", writers: 64, rows: 100, method: simulate.Insert},
	} {
		t.Run(w.name, func(t *testing.T) {
			server := w.startServer(t)
			drive := w.driver(t, server)
			capacity := sustainedRate(drive)
			stop := drive(1.5 * capacity)
			check := program.Run(t, "check", "--dsn", server.DSNAs(pgtest.MonitorRole))
			want(t, check.Exit == 2, "check exits with %d", check.Exit)
			r := startRecorder(t, program, server, trace.Trace{Kind: trace.Overloaded, Name: w.name, Run: 1, Interval: time.Second, Capacity: capacity})
			r.record(t, 15, trace.Label{Load: 150})
			stop()
			defer drive(capacity / 4)()
			r.record(t, settlingSamples+1, trace.Label{Load: 25, Settling: true})
			r.record(t, judgedSamples, trace.Label{Load: 25})
			run := r.finish(t)
			want(t, !run.Delivered(rules.HeadroomLow, model.SeverityCritical).IsZero(), "the webhook got a page")
			judgeOverloadedStart(t, run)
		})
	}
}
