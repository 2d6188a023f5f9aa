package rules

import (
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// level is how bad something is. Unlike a severity it has an order, and a zero.
type level int

const (
	fine level = iota
	warning
	critical
)

func (l level) severity() model.Severity {
	if l == critical {
		return model.SeverityCritical
	}
	return model.SeverityWarning
}

// level is fine for no record.
func (r *Record) level() level {
	switch {
	case r == nil:
		return fine
	case r.Severity == model.SeverityCritical:
		return critical
	default:
		return warning
	}
}

// announced is the level that people have been told of.
func (r *Record) announced() level {
	if r == nil || r.Covered {
		return fine
	}
	return r.level()
}

// rule judges one kind of trouble.
type rule struct {
	name         string
	subjectLabel string
	tuning
	// duringOutage is false for the rules that an unreachable database freezes.
	duringOutage bool
	// judge reports a condition for each subject that it can see.
	judge func(in *input, report func(condition))
	// absent judges a tracked subject that judge left out. If nil, that is unknown.
	absent func(in *input, at about) condition
}

// about tells one of a rule's alerts from its others.
type about struct{ table, subject, labels string }

func (k Key) about() about { return about{k.Table, k.Subject, k.Labels} }

// condition is a rule's verdict on one subject in one sample.
type condition struct {
	about
	extra []model.Label
	// unknown leaves the alert and its holds exactly as they are.
	unknown bool
	// level is what the subject deserves now. keep is the highest level that an
	// alert may stay at once it is there: the gap between them is the hysteresis.
	level, keep level
	// lasting leaves both levels to the tracker, which knows how long the trouble has lasted.
	lasting bool
	// cover is the level up to which another alert speaks for this one.
	cover level
	// gone is true when the trouble is over without having been mended.
	gone        bool
	basis       []model.LimitName
	fleet       int
	lastSuccess time.Time
	// The texts are made on demand, since few of 10,000 sites need one.
	summary func() string
	explain func() (detail, advice string)
}

// input is all that a rule may look at.
type input struct {
	*model.Snapshot
	receivers []ReceiverState
	fleets    map[string]*fleet
	outages   outages
	// The rule that is being judged, and what is tracked of it and of every rule.
	*tuning
	own      subjects
	subjects map[string]subjects
}

// firing returns the rule's own firing alert on a subject, or nil.
func (in *input) firing(at about) *Record { return in.own.firing(at) }

// failed reports whether any of the sources could not be read for a table or,
// given no table, at all.
func (in *input) failed(table string, sources ...model.Source) bool {
	return in.Sample.SlotRefused || slices.ContainsFunc(in.Problems, func(p model.Problem) bool {
		concerned := p.Table == "" || table == "" || p.Table == table
		return p.Source == model.SourceConnection || concerned && slices.Contains(sources, p.Source)
	})
}

// samplesSince is the time from then to this sample, in intervals.
func (in *input) samplesSince(then time.Time) float64 {
	return in.SampledAt.Sub(then).Seconds() / in.IntervalSeconds
}

func says(text string) func() string { return func() string { return text } }
