package model

import "slices"

// Verdict is the one-word state of a target.
type Verdict string

// The verdicts. Warning and critical are spelled like the severities.
const (
	VerdictOK       Verdict = "ok"
	VerdictUnknown  Verdict = "unknown"
	VerdictWarning  Verdict = "warning"
	VerdictCritical Verdict = "critical"
)

// Urgency orders verdicts. Known trouble comes before not knowing.
func (v Verdict) Urgency() int {
	return slices.Index([]Verdict{VerdictOK, VerdictUnknown, VerdictWarning, VerdictCritical}, v)
}

// Worse returns the more urgent of two verdicts.
func (v Verdict) Worse(other Verdict) Verdict {
	if other.Urgency() > v.Urgency() {
		return other
	}
	return v
}

// HeadroomVerdict judges a percentage by the default thresholds.
func HeadroomVerdict(percent float64) Verdict {
	return Thresholds{WarnBelow: WarnBelowPercent, PageBelow: PageBelowPercent}.Judge(percent)
}

// Thresholds are the percentages of headroom under which a target warns and pages. At 0 it never does.
type Thresholds struct {
	WarnBelow float64 `json:"warn_below_percent"`
	PageBelow float64 `json:"page_below_percent"`
}

// Judge gives the verdict on a percentage.
func (t Thresholds) Judge(percent float64) Verdict {
	switch {
	case percent < t.PageBelow:
		return VerdictCritical
	case percent < t.WarnBelow:
		return VerdictWarning
	default:
		return VerdictOK
	}
}

// Verdict sums up a snapshot. It is ok only if nothing is wrong and nothing went
// unmeasured, other than for want of history.
func (s *Snapshot) Verdict() Verdict {
	if !s.Up && !s.Sample.LoginRefused {
		return VerdictCritical
	}
	verdict := VerdictOK
	unmeasured := func(limit Limit) bool { return limit.State != LimitOK && !limit.NeedsHistory }
	unknown := func(site Site) bool { return site.State == SiteUnknown }
	if len(s.Problems) > 0 || s.Headroom.Percent == nil ||
		slices.ContainsFunc(s.Headroom.Limits, unmeasured) || slices.ContainsFunc(s.Sites, unknown) {
		verdict = VerdictUnknown
	}
	if s.Headroom.Percent != nil {
		verdict = verdict.Worse(s.Thresholds.Judge(*s.Headroom.Percent))
	}
	for _, alert := range s.Alerts {
		verdict = verdict.Worse(Verdict(alert.Severity))
	}
	return verdict
}
