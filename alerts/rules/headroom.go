package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

func headroomRule() *rule {
	return &rule{name: HeadroomLow, judge: func(in *input, report func(condition)) { report(judgeHeadroom(in)) }}
}

// judgeHeadroom lets only freshly measured limits raise the alert. One that was
// low and cannot be measured now keeps it from easing; one that was never low,
// for want of a grant perhaps, does not.
func judgeHeadroom(in *input) condition {
	var (
		c       condition
		before  []model.LimitName
		binding *model.Limit
		inDoubt bool
		// unreported is the worst level among the limits for which ExhaustionNear has not paged.
		unreported level
	)
	record := in.firing(about{})
	if record != nil {
		before = record.Basis
	}
	for i := range in.Headroom.Limits {
		limit := &in.Headroom.Limits[i]
		measured := limit.State == model.LimitOK && limit.UsedRatio != nil
		var deserved, keep level
		if limit.UsedRatio != nil {
			deserved, keep = in.settings.grade(shareLeft(limit))
		}
		if keep != fine || !measured && slices.Contains(before, limit.Name) {
			c.basis = append(c.basis, limit.Name)
			inDoubt = inDoubt || !measured
		}
		// A time left is never carried over, so a limit that has one is running out in the part that could be read.
		raises := measured || limit.UsedRatio != nil && limit.ExhaustedInSeconds != nil
		if raises && (binding == nil || *limit.UsedRatio > *binding.UsedRatio) {
			binding = limit
		}
		if raises && in.subjects[ExhaustionNear].firing(about{subject: string(limit.Name)}).announced() != critical {
			unreported = max(unreported, deserved)
		}
	}
	if binding == nil {
		return condition{unknown: true}
	}
	left := shareLeft(binding)
	c.level, c.keep = in.settings.grade(left)
	if unreported < c.level {
		c.pagedElsewhere(record)
		if unreported != fine {
			c.level, c.keep, c.cover = warning, max(warning, record.announced()), fine
		}
	}
	if inDoubt {
		c.keep, c.unknown = critical, c.level == fine
	}
	// Rounded down, so that 29.6% does not read as the 30% that it is under.
	c.summary = says(fmt.Sprintf("Headroom is %.0f%%, limited by %s.", math.Floor(tidy(100*left)), binding.Name))
	c.explain = func() (string, string) { return headroomDetail(in.Snapshot, binding), binding.Advice }
	return c
}

// pagedElsewhere keeps a cause from paging twice: an alert that people know of
// does not escalate, and any other is covered.
func (c *condition) pagedElsewhere(record *Record) {
	c.cover = critical
	if record.announced() == warning {
		c.level = min(c.level, warning)
	}
}

func shareLeft(limit *model.Limit) float64 { return max(0, tidy(1-*limit.UsedRatio)) }

func headroomDetail(snapshot *model.Snapshot, binding *model.Limit) string {
	lines := []string{binding.Summary}
	if rate := snapshot.RowsPerSecond; rate != nil {
		lines = append(lines, fmt.Sprintf("Ingest is at %s rows/s.", human.Count(*rate)))
	}
	var unmeasured []string
	for _, limit := range snapshot.Headroom.Limits {
		switch left := limit.ExhaustedInSeconds; {
		case limit.State != model.LimitOK:
			unmeasured = append(unmeasured, string(limit.Name))
		case left != nil && *left <= 0:
			lines = append(lines, fmt.Sprintf("No time is left for %s.", limit.Name))
		case left != nil:
			lines = append(lines, fmt.Sprintf("Time left for %s at this rate: %s.", limit.Name, human.Seconds(*left)))
		}
	}
	if len(unmeasured) > 0 {
		lines = append(lines, "Not measured now, and possibly worse: "+strings.Join(unmeasured, ", ")+".")
	}
	return strings.Join(lines, "\n")
}
