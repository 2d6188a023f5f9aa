package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ingestguard/ingestguard/drills/trace"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

type measure = func(trace.Trace) float64

func tables(out io.Writer, dir string) error {
	for _, table := range []struct {
		kind   trace.Kind
		header string
		row    func(runs []trace.Trace) []string
	}{
		{trace.Steps, "Capacity, rows/s|Distance|At 25%|At 120%|Distance, CPUs unknown|Three signals: distance|Three signals: at 25%", stepsRow},
		{trace.Ramp, "Load at the warning, %|Load when behind, %|Samples of notice|Three signals: load at the warning, %", rampRow},
		{trace.Overloaded, "Highest headroom in overload|At 25% afterwards", overloadedRow},
		{trace.Fault, "Binds|Headroom before|At the end|Page before the ceiling, s|Error of the time left, %|Three signals: before|Three signals: at the end", faultRow},
		{trace.Healthy, "Lowest headroom|Alerts delivered|Three signals: lowest", healthyRow},
	} {
		drills, err := trace.Load(dir, table.kind)
		if err != nil {
			return err
		}
		header := strings.Split("Drill|"+table.header, "|")
		fmt.Fprintf(out, "\n| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
		for _, runs := range drills {
			fmt.Fprintf(out, "| %s | %s |\n", runs[0].Name, strings.Join(table.row(runs), " | "))
		}
	}
	return nil
}

// cell gives the median over the runs and, where they differ, their range.
func cell(runs []trace.Trace, of measure) string {
	spread := trace.Over(runs, of)
	if math.IsNaN(spread.Median()) {
		return "–"
	}
	low, high := human.Count(slices.Min(spread)), human.Count(slices.Max(spread))
	if low == high {
		return low
	}
	return fmt.Sprintf("%s (%s–%s)", human.Count(spread.Median()), low, high)
}

func at(load float64, gauge trace.Gauge) measure {
	return func(r trace.Trace) float64 { return r.At(load, gauge) }
}

func stepsRow(runs []trace.Trace) []string {
	capacity := trace.Over(runs, func(r trace.Trace) float64 { return r.Capacity })
	return []string{
		human.Count(1000 * math.Round(capacity.Median()/1000)),
		cell(runs, func(r trace.Trace) float64 { return r.Distance(trace.Frame.Percent) }),
		cell(runs, at(25, trace.Frame.Percent)), cell(runs, at(120, trace.Frame.Percent)),
		cell(runs, func(r trace.Trace) float64 { return r.Replay(trace.Remote).Distance(trace.Frame.Percent) }),
		cell(runs, func(r trace.Trace) float64 { return r.Distance(trace.ThreeSignals) }), cell(runs, at(25, trace.ThreeSignals)),
	}
}

func rampRow(runs []trace.Trace) []string {
	loadAtWarning := func(gauge trace.Gauge) measure {
		return func(r trace.Trace) float64 { return r.LoadAtWarning(gauge) }
	}
	return []string{
		cell(runs, loadAtWarning(trace.Frame.Percent)),
		cell(runs, func(r trace.Trace) float64 {
			return r.Frames[slices.IndexFunc(r.Frames, func(f trace.Frame) bool { return f.Sample.At.After(r.CeilingAt) })].Load
		}),
		cell(runs, func(r trace.Trace) float64 {
			return r.Lead(r.FirstBelow(model.WarnBelowPercent, trace.Frame.Percent)) / r.Interval.Seconds()
		}),
		cell(runs, loadAtWarning(trace.ThreeSignals)),
	}
}

func overloadedRow(runs []trace.Trace) []string {
	return []string{
		cell(runs, func(r trace.Trace) float64 {
			return slices.Max(r.Readings(trace.Frame.Percent, func(f trace.Frame) bool { return f.Load > 100 }))
		}),
		cell(runs, at(25, trace.Frame.Percent)),
	}
}

func faultRow(runs []trace.Trace) []string {
	last := func(r trace.Trace) trace.Frame { return r.Frames[len(r.Frames)-1] }
	before := func(gauge trace.Gauge) string {
		return cell(runs, func(r trace.Trace) float64 { return r.Readings(gauge, trace.Before).Median() })
	}
	atEnd := func(gauge trace.Gauge) string {
		return cell(runs, func(r trace.Trace) float64 { return gauge(last(r)) })
	}
	lead, timeLeft := "no ceiling", "–"
	if !runs[0].CeilingAt.IsZero() {
		lead = cell(runs, func(r trace.Trace) float64 { return r.Lead(r.FirstBelow(model.PageBelowPercent, trace.Frame.Percent)) })
		timeLeft = cell(runs, func(r trace.Trace) float64 { return 100 * r.TimeLeftError() })
	}
	return []string{
		"`" + string(last(runs[0]).Headroom.Binding) + "`", before(trace.Frame.Percent), atEnd(trace.Frame.Percent),
		lead, timeLeft, before(trace.ThreeSignals), atEnd(trace.ThreeSignals),
	}
}

func healthyRow(runs []trace.Trace) []string {
	lowest := func(gauge trace.Gauge) string {
		return cell(runs, func(r trace.Trace) float64 { return slices.Min(r.Readings(gauge, trace.After)) })
	}
	var alerts []string
	for _, run := range runs {
		for _, notice := range run.Notices {
			alerts = append(alerts, notice.Name+" "+string(notice.Severity))
		}
	}
	if slices.Sort(alerts); len(alerts) == 0 {
		alerts = []string{"none"}
	}
	return []string{lowest(trace.Frame.Percent), strings.Join(slices.Compact(alerts), ", "), lowest(trace.ThreeSignals)}
}
