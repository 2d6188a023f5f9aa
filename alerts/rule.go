package alerts

import (
	"slices"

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

func levelOf(severity model.Severity) level {
	if severity == model.SeverityCritical {
		return critical
	}
	return warning
}

// rule judges one kind of trouble.
type rule struct {
	name         string
	subjectLabel string
	// raiseAfter and clearAfter are the holds, in consecutive samples.
	raiseAfter, clearAfter int
	// duringOutage is false for the rules that an unreachable database freezes.
	duringOutage bool
	// judge reports a condition for each subject that it can see.
	judge func(in input, report func(condition))
	// absent judges a tracked subject that judge left out. If nil, that is unknown.
	absent func(in input, key Key) condition
}

func defaultRules() []rule {
	return []rule{
		unreachableRule(), headroomRule(model.WarnBelowPercent, model.PageBelowPercent),
		fleetRule(), siteRule(), replicaRule(), slotRule(), blindRule(),
	}
}

// condition is a rule's verdict on one subject in one sample.
type condition struct {
	table, subject string
	// unknown leaves the alert and its holds exactly as they are.
	unknown bool
	// level is what the subject deserves now. keep is the highest level that an
	// alert may stay at once it is there: the gap between them is the hysteresis.
	level, keep level
	// gone is true when the trouble is over without having been mended.
	gone  bool
	basis []model.LimitName
	fleet int
	// The texts are made on demand, since few of 10,000 sites need one.
	summary func() string
	explain func() (detail, advice string)
}

// input is all that a rule may look at.
type input struct {
	*model.Snapshot
	// firing returns the rule's own firing alert on a subject, or nil.
	firing func(table, subject string) *Record
}

// failed reports whether any of the sources could not be read for a table or,
// given no table, at all.
func (in input) failed(table string, sources ...model.Source) bool {
	return in.Sample.SlotRefused || slices.ContainsFunc(in.Problems, func(p model.Problem) bool {
		concerned := p.Table == "" || table == "" || p.Table == table
		return p.Source == model.SourceConnection || concerned && slices.Contains(sources, p.Source)
	})
}

func says(text string) func() string { return func() string { return text } }
