// Package headroom turns samples into one percentage: how much more ingest a
// database can take, what gives way first, and when. It does no I/O and reads no
// clock, so recorded samples give the same answers as live ones.
//
// docs/headroom.md gives each limit's formula.
package headroom

import (
	"math"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Estimator follows one database from sample to sample.
type Estimator struct {
	interval float64
	ceilings model.Ceilings
	memory   Memory
	writers  writerWindow
}

// New returns an estimator for samples taken every interval. The memory is what
// an earlier one had learned, or the zero value.
func New(interval time.Duration, ceilings model.Ceilings, memory Memory) *Estimator {
	return &Estimator{interval: interval.Seconds(), ceilings: ceilings, memory: memory.clone()}
}

// Observe takes the next sample and returns the headroom after it.
func (e *Estimator) Observe(s model.Sample) model.Headroom {
	if s.Server != nil && s.Server.Lineage != e.memory.Lineage {
		e.startAfresh(s.Server.Lineage)
	}
	e.memory.Recent.advance(s.At, e.interval)
	e.memory.rememberReplicas(s.Replication)

	// Causes come before their symptoms, since the first of equals is named as binding.
	measures := []struct {
		name    model.LimitName
		measure func(model.Sample) finding
	}{
		{model.LimitWriters, e.measureWriters},
		{model.LimitReplicaLag, e.measureReplicaLag},
		{model.LimitSlots, e.measureSlots},
		{model.LimitWAL, e.measureWAL},
		{model.LimitDeadTuples, e.measureDeadTuples},
		{model.LimitWraparound, e.measureWraparound},
		{model.LimitConnections, e.measureConnections},
		{model.LimitDisk, e.measureDisk},
	}
	limits := make([]model.Limit, 0, len(measures))
	for _, m := range measures {
		if limit, applies := e.settle(m.name, m.measure(s)); applies {
			limits = append(limits, limit)
		}
	}
	return summarize(limits)
}

func (e *Estimator) startAfresh(lineage string) {
	e.memory, e.writers = Memory{Lineage: lineage}.clone(), writerWindow{}
}

// settle holds every limit to the rule that unknown is never good news.
func (e *Estimator) settle(name model.LimitName, f finding) (model.Limit, bool) {
	last, measuredBefore := e.memory.Ratios[name]
	if f.absent || (f.optional && !measuredBefore) {
		delete(e.memory.Ratios, name)
		return model.Limit{}, false
	}
	limit := model.Limit{Name: name, State: model.LimitOK, Assumed: f.assumed, Summary: f.summary, Advice: f.advice}
	ratio := min(max(f.ratio, 0), 1)
	switch {
	case f.gap == nil:
		e.memory.Ratios[name] = ratio
	case measuredBefore || f.measured:
		limit.State, ratio = model.LimitStale, max(ratio, last)
		e.memory.Ratios[name] = ratio
	default:
		limit.State = model.LimitUnknown
	}
	if limit.State != model.LimitUnknown {
		limit.UsedRatio, limit.ExhaustedInSeconds = new(math.Round(1000*ratio)/1000), f.secondsLeft
	}
	if f.gap != nil {
		limit.NeedsHistory = f.gap.needsHistory
		limit.Summary = sentences(f.gap.summary, f.summary)
		limit.Advice = sentences(f.gap.advice, f.advice)
	}
	return limit, true
}

func summarize(limits []model.Limit) model.Headroom {
	headroom := model.Headroom{Complete: true, Limits: limits}
	highest := -1.0
	for _, limit := range limits {
		headroom.Complete = headroom.Complete && limit.State == model.LimitOK
		if limit.UsedRatio != nil && *limit.UsedRatio > highest {
			highest, headroom.Binding = *limit.UsedRatio, limit.Name
			headroom.Percent = new(math.Round(1000*(1-highest)) / 10)
		}
		headroom.ExhaustedInSeconds = sooner(headroom.ExhaustedInSeconds, limit.ExhaustedInSeconds)
	}
	return headroom
}
