package alerts

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// headroomMargin is how many points above a threshold headroom must climb to count as over it.
const headroomMargin = 5

func headroomRule(warnBelow, pageBelow float64) rule {
	grade := func(percent float64) level {
		switch {
		case percent < pageBelow:
			return critical
		case percent < warnBelow:
			return warning
		default:
			return fine
		}
	}
	return rule{name: HeadroomLow, raiseAfter: 3, clearAfter: 3, judge: func(in input, report func(condition)) {
		report(judgeHeadroom(in, grade))
	}}
}

// judgeHeadroom lets only freshly measured limits raise the alert. One that was
// low and cannot be measured now keeps it from easing; one that was never low,
// for want of a grant perhaps, does not.
func judgeHeadroom(in input, grade func(percent float64) level) condition {
	var before []model.LimitName
	if record := in.firing("", ""); record != nil {
		before = record.Basis
	}
	var (
		c       condition
		binding *model.Limit
		inDoubt bool
	)
	for i := range in.Headroom.Limits {
		limit := &in.Headroom.Limits[i]
		measured := limit.State == model.LimitOK && limit.UsedRatio != nil
		low := limit.UsedRatio != nil && grade(percentLeft(limit)-headroomMargin) != fine
		if low || !measured && slices.Contains(before, limit.Name) {
			c.basis = append(c.basis, limit.Name)
			inDoubt = inDoubt || !measured
		}
		if measured && (binding == nil || *limit.UsedRatio > *binding.UsedRatio) {
			binding = limit
		}
	}
	if binding == nil {
		return condition{unknown: true}
	}
	percent := percentLeft(binding)
	c.level, c.keep = grade(percent), grade(percent-headroomMargin)
	if inDoubt {
		c.keep, c.unknown = critical, c.level == fine
	}
	// Rounded down, so that 29.6% does not read as the 30% that it is under.
	c.summary = says(fmt.Sprintf("Headroom is %.0f%%, limited by %s.", math.Floor(percent), binding.Name))
	c.explain = func() (string, string) { return headroomDetail(in.Snapshot, binding), binding.Advice }
	return c
}

// percentLeft is rounded far enough that a ratio of 0.85 is 15, not a hair off it.
func percentLeft(limit *model.Limit) float64 {
	return max(0, math.Round(1e8*(1-*limit.UsedRatio))/1e6)
}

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
