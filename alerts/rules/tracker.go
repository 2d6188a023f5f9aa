package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Tracker is the state machine of one target's alerts. It is not safe for concurrent use.
type Tracker struct {
	policy model.AlertPolicy
	build  func(model.AlertPolicy, time.Duration) []*rule
	// rules were built for interval, and are nil when the policy is new.
	rules    []*rule
	interval time.Duration

	subjects map[string]subjects
	outages  outages
	fleets   map[string]*fleet
	round    int
}

// subjects is what is tracked of one rule.
type subjects map[about]*tracked

func (s subjects) firing(at about) *Record {
	if t := s[at]; t != nil {
		return t.record
	}
	return nil
}

// NewTracker carries on from the records that an earlier tracker of the target left firing.
func NewTracker(policy model.AlertPolicy, restored []Record) *Tracker {
	t := &Tracker{policy: policy, build: targetRules, subjects: map[string]subjects{}, outages: outages{}}
	for _, record := range restored {
		t.subjectsOf(record.Name)[record.about()] = &tracked{record: &record}
	}
	return t
}

// SetPolicy takes effect at the next step, which ends the alerts of any rule that is now off.
func (t *Tracker) SetPolicy(policy model.AlertPolicy) { t.policy, t.rules = policy, nil }

// Step judges the target's next sample.
func (t *Tracker) Step(snapshot *model.Snapshot) Outcome {
	return t.step(&input{Snapshot: snapshot})
}

func (t *Tracker) step(in *input) Outcome {
	t.round++
	var done journal
	if in.IntervalSeconds <= 0 {
		unpaced := *in.Snapshot
		unpaced.IntervalSeconds, in.Snapshot = time.Minute.Seconds(), &unpaced
	}
	if interval := time.Duration(in.IntervalSeconds * float64(time.Second)).Round(time.Microsecond); t.rules == nil || interval != t.interval {
		t.rules, t.interval = t.build(t.policy, interval), interval
		t.endUnwatched(in.SampledAt, &done)
	}
	in.subjects, in.outages = t.subjects, t.outages
	t.outages.note(in)
	if in.Up {
		t.fleets = countFleets(in, t.fleets)
		in.fleets = t.fleets
	}
	for _, r := range t.rules {
		if in.Up || r.duringOutage {
			t.stepRule(r, in, &done)
		}
	}
	return done.outcome()
}

func (t *Tracker) stepRule(r *rule, in *input, done *journal) {
	own := t.subjectsOf(r.name)
	in.tuning, in.own = &r.tuning, own
	observe := func(c condition) {
		s := own[c.about]
		if s == nil {
			if c.unknown || c.level == fine && !c.lasting || r.of(c.subject).Off() {
				return
			}
			s = &tracked{}
			own[c.about] = s
		}
		// Named twice in one sample, it still counts once.
		if s.round != t.round {
			s.round = t.round
			s.observe(r, &c, in, done)
		}
	}
	r.judge(in, observe)
	for at, s := range own {
		if s.round != t.round && r.absent != nil {
			c := r.absent(in, at)
			c.about = at
			observe(c)
		}
		if s.idle() {
			delete(own, at)
		}
	}
}

func (t *Tracker) subjectsOf(name string) subjects {
	if t.subjects[name] == nil {
		t.subjects[name] = subjects{}
	}
	return t.subjects[name]
}

// endUnwatched ends the alerts that no rule would ever close.
func (t *Tracker) endUnwatched(now time.Time, done *journal) {
	for name, own := range t.subjects {
		i := slices.IndexFunc(t.rules, func(r *rule) bool { return r.name == name })
		maps.DeleteFunc(own, func(at about, s *tracked) bool {
			off := i < 0 || t.rules[i].of(at.subject).Off()
			if off && s.record != nil {
				s.close(Ended, "The rule was turned off or removed. Last seen: "+s.record.Summary, now, done)
			}
			return off
		})
	}
}

// EndAll closes every alert without calling it a recovery.
func (t *Tracker) EndAll(summary string, now time.Time) Outcome {
	var done journal
	for _, own := range t.subjects {
		for _, s := range own {
			if s.record != nil {
				s.close(Ended, summary, now, &done)
			}
		}
	}
	clear(t.subjects)
	return done.outcome()
}

// Firing lists the firing alerts, covered ones included and critical ones first.
// The records are the tracker's own: the next step rewrites their texts.
func (t *Tracker) Firing() []*Record {
	var records []*Record
	for _, own := range t.subjects {
		records = slices.Grow(records, len(own))
		for _, s := range own {
			if s.record != nil {
				records = append(records, s.record)
			}
		}
	}
	slices.SortFunc(records, func(a, b *Record) int {
		if a.Severity != b.Severity {
			return int(b.level() - a.level())
		}
		return a.Compare(b.Key)
	})
	return records
}

// journal notes what happens to records during a step.
type journal []entry

// entry has no event for a record that only needs saving.
type entry struct {
	event  Event
	record *Record
}

func (j journal) outcome() Outcome {
	if len(j) == 0 {
		return Outcome{}
	}
	slices.SortFunc(j, func(a, b entry) int { return a.record.Compare(b.record.Key) })
	out := Outcome{Changes: make([]Change, 0, len(j))}
	for i, e := range j {
		if e.event != "" {
			out.Changes = append(out.Changes, Change{Event: e.event, Alert: e.record.Alert, Covered: e.record.Covered})
		}
		if e.event.Closes() {
			out.Deleted = append(slices.Grow(out.Deleted, len(j)-i), e.record.Key)
		} else {
			out.Put = append(slices.Grow(out.Put, len(j)-i), *e.record)
		}
	}
	return out
}
