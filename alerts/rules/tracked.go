package rules

import (
	"slices"
	"time"
)

// tracked is a subject that is firing, or on its way there.
type tracked struct {
	record *Record // nil until it fires
	// The consecutive samples in lasting trouble, at warning or worse, at critical,
	// and under the present level.
	lastingRun, warningRun, criticalRun, easedRun int
	round                                         int
}

func (s *tracked) idle() bool { return s.record == nil && s.warningRun == 0 && s.lastingRun == 0 }

func (s *tracked) observe(r *rule, c *condition, in *input, done *journal) {
	if c.unknown {
		return
	}
	settings := r.of(c.subject)
	if s.lastingRun = extend(s.lastingRun, c.lasting); c.lasting {
		c.level, c.keep = s.gradeLasting(settings, in)
	}
	from, to := s.record.level(), s.advance(settings, c)
	var event Event
	switch {
	case to == fine && from == fine:
		return
	case to == fine && c.gone:
		s.close(Ended, c.summary(), in.SampledAt, done)
		return
	case to == fine:
		s.close(Recovered, c.summary(), in.SampledAt, done)
		return
	case from == fine:
		key := Key{Target: in.Name, Name: r.name, Table: c.table, Subject: c.subject, Labels: c.labels}
		event, s.record = Fired, &Record{
			Alert: Alert{Key: key, SubjectLabel: r.subjectLabel, Extra: c.extra, StartsAt: in.SampledAt}, Covered: true,
		}
	case to > from:
		event = Escalated
	case to < from:
		event = Eased
	}
	record := s.record
	// One that is already on its way out is not worth announcing.
	if record.Covered && to > c.cover && c.level >= to {
		// A page that nobody got needs no all-clear, so the peak starts afresh.
		event, record.Covered, record.Peak = Fired, false, to.severity()
	}
	if event != "" || c.level != fine && !slices.Equal(c.basis, record.Basis) {
		record.restate(to, c)
		*done = append(*done, entry{event, record})
	}
	// Fresh numbers are for status and repeats, and are not worth a write.
	if max(c.level, c.keep) != fine {
		record.Summary = c.summary()
		record.Detail, record.Advice = c.explain()
	}
}

// gradeLasting never eases an alert, since trouble that goes on has not grown shorter.
func (s *tracked) gradeLasting(settings *Settings, in *input) (deserved, keep level) {
	lasted := float64(s.lastingRun)
	if s.record != nil {
		// The run starts again with the agent; the alert does not.
		lasted = max(lasted, in.samplesSince(s.record.StartsAt))
	}
	deserved, _ = settings.grade(tidy(lasted * in.IntervalSeconds))
	return deserved, settings.highest()
}

// advance counts one sample toward the holds, and returns the level to be at.
func (s *tracked) advance(settings *Settings, c *condition) level {
	present, keep := s.record.level(), max(c.keep, c.level)
	s.warningRun = extend(s.warningRun, c.level >= warning)
	s.criticalRun = extend(s.criticalRun, c.level == critical)
	s.easedRun = extend(s.easedRun, keep < present)
	switch {
	case s.criticalRun >= settings.Hold:
		return critical
	case s.warningRun >= settings.Hold && present == fine:
		return warning
	// One that nobody was told of has no reason to outlast its cover.
	case s.easedRun >= settings.Clear, keep < present && s.record.Covered && c.cover < present:
		s.easedRun = 0
		return keep
	default:
		return present
	}
}

func extend(run int, holds bool) int {
	if holds {
		return run + 1
	}
	return 0
}

func (r *Record) restate(to level, c *condition) {
	r.Severity, r.Basis, r.Fleet, r.LastSuccess = to.severity(), c.basis, c.fleet, c.lastSuccess
	if r.Peak == "" || to == critical {
		r.Peak = r.Severity
	}
}

// close leaves the record as it was, for whoever still holds it from Firing.
func (s *tracked) close(event Event, summary string, now time.Time, done *journal) {
	last := *s.record
	last.Severity, last.Summary, last.Detail, last.Advice, last.EndsAt = last.Peak, summary, "", "", now
	*done = append(*done, entry{event, &last})
	s.record = nil
}
