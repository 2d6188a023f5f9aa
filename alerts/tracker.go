package alerts

import (
	"maps"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// tracker is the state machine of one target's alerts. It does no I/O and reads no clock.
type tracker struct {
	subjects map[Key]*tracked
	round    int
}

// tracked is a subject that is firing, or on its way there.
type tracked struct {
	record *Record // nil until it fires
	// The consecutive samples at warning or worse, at critical, and under the present level.
	warningRun, criticalRun, easedRun int
	round                             int
}

// change is an event that people are told of.
type change struct {
	event Event
	alert *Alert
}

// outcome is what one sample did. Its lists are empty when nothing changed.
type outcome struct {
	changes []change
	put     []*Record
	deleted []Key
}

func newTracker() *tracker { return &tracker{subjects: map[Key]*tracked{}} }

func (t *tracker) step(rules []rule, snapshot *model.Snapshot) outcome {
	t.round++
	var out outcome
	for _, r := range rules {
		if snapshot.Up || r.duringOutage {
			t.stepRule(r, snapshot, &out)
		}
	}
	maps.DeleteFunc(t.subjects, func(_ Key, s *tracked) bool { return s.record == nil && s.warningRun == 0 })
	slices.SortFunc(out.changes, func(a, b change) int { return a.alert.compare(b.alert.Key) })
	return out
}

func (t *tracker) stepRule(r rule, snapshot *model.Snapshot, out *outcome) {
	key := func(table, subject string) Key {
		return Key{Target: snapshot.Name, Name: r.name, Table: table, Subject: subject}
	}
	in := input{Snapshot: snapshot, firing: func(table, subject string) *Record {
		if s := t.subjects[key(table, subject)]; s != nil {
			return s.record
		}
		return nil
	}}
	r.judge(in, func(c condition) { t.observe(r, key(c.table, c.subject), c, snapshot.SampledAt, out) })
	if r.absent == nil {
		return
	}
	for k, s := range t.subjects {
		if s.round != t.round && k.Name == r.name {
			t.observe(r, k, r.absent(in, k), snapshot.SampledAt, out)
		}
	}
}

func (t *tracker) observe(r rule, key Key, c condition, now time.Time, out *outcome) {
	s := t.subjects[key]
	if s == nil {
		if c.unknown || c.level == fine {
			return
		}
		s = &tracked{}
		t.subjects[key] = s
	}
	if s.round == t.round {
		return // Named twice in one sample, it still counts once.
	}
	s.round = t.round
	if c.unknown {
		return
	}
	from := s.level()
	switch to := s.advance(r, c); {
	case to > from:
		event := Escalated
		if from == fine {
			event = Fired
			s.record = &Record{Alert: Alert{Key: key, SubjectLabel: r.subjectLabel, StartsAt: now}}
		}
		s.record.Peak = to.severity()
		s.record.restate(to, c)
		out.put = append(out.put, s.record)
		out.changes = append(out.changes, change{event, &s.record.Alert})
	case to == fine && from != fine:
		event := Recovered
		if c.gone {
			event = Ended
		}
		t.close(key, event, c.summary(), now, out)
	case to == fine: // Not firing, or not yet.
	case to < from, c.level != fine && !slices.Equal(c.basis, s.record.Basis):
		s.record.restate(to, c)
		out.put = append(out.put, s.record)
	case c.level != fine:
		s.record.Summary = c.summary() // Fresh numbers for status, which are not worth a write.
	}
}

func (s *tracked) level() level {
	if s.record == nil {
		return fine
	}
	return levelOf(s.record.Severity)
}

// advance counts one sample toward the holds, and returns the level to be at.
func (s *tracked) advance(r rule, c condition) level {
	present, keep := s.level(), max(c.keep, c.level)
	s.warningRun = extend(s.warningRun, c.level >= warning)
	s.criticalRun = extend(s.criticalRun, c.level == critical)
	s.easedRun = extend(s.easedRun, keep < present)
	switch {
	case s.criticalRun >= r.raiseAfter:
		return critical
	case s.warningRun >= r.raiseAfter && present == fine:
		return warning
	case s.easedRun >= r.clearAfter:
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

func (r *Record) restate(to level, c condition) {
	r.Severity, r.Summary, r.Basis, r.Fleet = to.severity(), c.summary(), c.basis, c.fleet
	r.Detail, r.Advice = c.explain()
}

func (t *tracker) close(key Key, event Event, summary string, now time.Time, out *outcome) {
	record := t.subjects[key].record
	t.subjects[key].record = nil
	out.deleted = append(out.deleted, key)
	out.changes = append(out.changes, change{event, &Alert{
		Key: key, SubjectLabel: record.SubjectLabel, Severity: record.Peak,
		Summary: summary, StartsAt: record.StartsAt, EndsAt: now,
	}})
}

// endAll closes every alert without calling it a recovery.
func (t *tracker) endAll(summary string, now time.Time) outcome {
	var out outcome
	for _, record := range t.firing() {
		t.close(record.Key, Ended, summary, now, &out)
	}
	return out
}

// firing lists the firing alerts, the critical ones first.
func (t *tracker) firing() []*Record {
	records := make([]*Record, 0, len(t.subjects))
	for _, s := range t.subjects {
		if s.record != nil {
			records = append(records, s.record)
		}
	}
	slices.SortFunc(records, func(a, b *Record) int {
		if a.Severity != b.Severity {
			return int(levelOf(b.Severity) - levelOf(a.Severity))
		}
		return a.compare(b.Key)
	})
	return records
}
