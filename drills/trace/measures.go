package trace

import (
	"math"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// A Gauge reads a percentage off a frame.
type Gauge func(Frame) float64

// ThreeSignals is the usual formula, for comparison: WAL against the rate that
// forces checkpoints, replica lag against 60 s, and dead tuples against 20%.
func ThreeSignals(f Frame) float64 {
	s, used := f.Sample, 0.0
	if s.WAL != nil && s.WAL.BytesPerSecond != nil {
		used = *s.WAL.BytesPerSecond / s.WAL.CheckpointBytesPerSecond
	}
	if s.Replication != nil {
		for _, replica := range s.Replication.Replicas {
			used = max(used, replica.LagSeconds/60)
		}
	}
	if s.Tables != nil {
		for _, table := range s.Tables.Tables {
			used = max(used, float64(table.DeadTuples)/float64(max(table.DeadTuples+table.LiveTuples, 1))/0.2)
		}
	}
	return 100 * max(0, 1-used)
}

// Spread is a set of results of the same thing.
type Spread []float64

// Median is NaN if there is no result or any is missing, so that no comparison with it passes.
func (s Spread) Median() float64 {
	if len(s) == 0 || slices.ContainsFunc(s, math.IsNaN) {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// Over applies a measure to each run.
func Over(runs []Trace, measure func(Trace) float64) Spread {
	spread := make(Spread, len(runs))
	for i, run := range runs {
		spread[i] = measure(run)
	}
	return spread
}

// Readings applies a gauge to the frames that match.
func (t Trace) Readings(gauge Gauge, match func(Frame) bool) (readings Spread) {
	for _, frame := range t.Frames {
		if match(frame) {
			readings = append(readings, gauge(frame))
		}
	}
	return readings
}

// At is the median reading at one step of load.
func (t Trace) At(load float64, gauge Gauge) float64 {
	return t.Readings(gauge, func(f Frame) bool { return f.Load == load && !f.Settling }).Median()
}

// Distance is the mean distance between a gauge and 100 − load, over every settled sample.
func (t Trace) Distance(gauge Gauge) float64 {
	var sum, count float64
	for _, frame := range t.Frames {
		if !frame.Settling {
			sum, count = sum+math.Abs(gauge(frame)-max(0, 100-frame.Load)), count+1
		}
	}
	return sum / count
}

// alertHold is how many low samples in a row make HeadroomLow fire.
const alertHold = 3

// FirstBelow is the frame at which an alert on a threshold would fire, or nil.
func (t Trace) FirstBelow(percent float64, gauge Gauge) *Frame {
	low := 0
	for i, frame := range t.Frames {
		if low++; !(gauge(frame) < percent) {
			low = 0
		}
		if low == alertHold {
			return &t.Frames[i]
		}
	}
	return nil
}

// LoadAtWarning is the load at which a gauge would have warned, and NaN if it never would.
func (t Trace) LoadAtWarning(gauge Gauge) float64 {
	if frame := t.FirstBelow(model.WarnBelowPercent, gauge); frame != nil {
		return frame.Load
	}
	return math.NaN()
}

// Lead is how long before the ceiling a frame was, and NaN without a frame.
func (t Trace) Lead(frame *Frame) float64 {
	if frame == nil {
		return math.NaN()
	}
	return t.CeilingAt.Sub(frame.Sample.At).Seconds()
}

// TimeLeftError is the median error of the time left, as a share of the truth,
// from the page until shortly before the ceiling. Closer than that, when the
// ceiling was hit is itself known no better.
func (t Trace) TimeLeftError() float64 {
	const closest = 4
	page := t.FirstBelow(model.PageBelowPercent, Frame.Percent)
	return t.Readings(func(f Frame) float64 {
		limit := f.Headroom.Limit(t.Limit)
		if limit == nil || limit.ExhaustedInSeconds == nil {
			return math.Inf(1)
		}
		return math.Abs(*limit.ExhaustedInSeconds/t.Lead(&f) - 1)
	}, func(f Frame) bool {
		return page != nil && !f.Sample.At.Before(page.Sample.At) && t.CeilingAt.Sub(f.Sample.At) >= closest*t.Interval
	}).Median()
}

// Delivered is when the first notice of a name, or of any if it is empty, arrived
// with at least that severity. It is zero if none did.
func (t Trace) Delivered(name string, severity model.Severity) time.Time {
	for _, notice := range t.Notices {
		if (name == "" || notice.Name == name) && (notice.Severity == severity || notice.Severity == model.SeverityCritical) {
			return notice.At
		}
	}
	return time.Time{}
}

// Before matches the frames before a drill's fault.
func Before(f Frame) bool { return !f.Fault }

// After matches the frames since the fault began.
func After(f Frame) bool { return f.Fault }
