package rules

import (
	"cmp"
	"math"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Settings are a rule's figures at one interval, in seconds or as shares.
type Settings struct {
	Warn, Page Bound
	// Falling is true when a value under a bound is bad, and not one at or over it.
	Falling bool
	// Hold and Clear are consecutive samples.
	Hold, Clear int
	// exclusive makes a rising value that equals a bound count as under it.
	exclusive bool
}

// Bound is where one severity begins and ends.
type Bound struct {
	Never bool
	// An alert is raised past Raise, and stays while the value is past Keep.
	Raise, Keep float64
}

// At applies changes in order to the default, for samples taken every interval.
func (d Default) At(interval time.Duration, changes ...model.RuleSettings) Settings {
	if d.Unit == model.UnitSeconds {
		d.Warn.Value *= interval.Seconds()
		d.Page.Value *= interval.Seconds()
	}
	set, warnIsLater := merge(changes)
	warn, page := *cmp.Or(set.Warn, &d.Warn), *cmp.Or(set.Page, &d.Page)
	s := Settings{Falling: d.Falling, Hold: samples(set.Hold, interval, d.Hold), Clear: samples(set.Clear, interval, d.Clear)}
	if d.Lasting {
		// The value is itself a time, so the hold is its least threshold, not a further wait.
		least := float64(s.Hold) * interval.Seconds()
		if set.Warn == nil || set.Hold != nil {
			warn.Value = max(warn.Value, least)
		}
		if set.Page == nil || set.Hold != nil {
			page.Value = max(page.Value, least)
		}
		s.Hold = 1
	}
	if warnIsLater && !warn.Never {
		page.Value = d.pageAfter(warn.Value, page.Value)
	}
	if set.Enabled != nil && !*set.Enabled {
		warn.Never, page.Never = true, true
	}
	s.Warn, s.Page = d.bound(warn, set.Hysteresis), d.bound(page, set.Hysteresis)
	return s
}

// merge lets later changes overrule earlier ones, and reports whether the
// warning was set after the page.
func merge(changes []model.RuleSettings) (set model.RuleSettings, warnIsLater bool) {
	for _, c := range changes {
		set = model.RuleSettings{
			Enabled: cmp.Or(c.Enabled, set.Enabled), Warn: cmp.Or(c.Warn, set.Warn), Page: cmp.Or(c.Page, set.Page),
			Hold: cmp.Or(c.Hold, set.Hold), Clear: cmp.Or(c.Clear, set.Clear), Hysteresis: cmp.Or(c.Hysteresis, set.Hysteresis),
		}
		warnIsLater = c.Page == nil && (warnIsLater || c.Warn != nil)
	}
	return set, warnIsLater
}

// pageAfter moves a page that a warning has overtaken. Whoever asks for a
// warning at some value does not want to be woken before it.
func (d Default) pageAfter(warn, page float64) float64 {
	switch {
	case d.Falling && page < warn, !d.Falling && page > warn:
		return page
	case d.Falling:
		return warn / 2
	case d.Unit == model.UnitShare:
		return (warn + 1) / 2
	default:
		return 2 * warn
	}
}

func (d Default) bound(threshold model.Threshold, hysteresis *float64) Bound {
	if threshold.Never {
		return Bound{Never: true}
	}
	margin := d.MarginPart * threshold.Value
	if d.Margin > 0 {
		// A share must be able to climb clear of even a very high threshold.
		margin += min(d.Margin, (1-threshold.Value)/2)
	}
	if hysteresis != nil {
		margin = *hysteresis
	}
	if !d.Falling {
		margin = -margin
	}
	return Bound{Raise: tidy(threshold.Value), Keep: tidy(threshold.Value + margin)}
}

// tidy drops the last digits of a sum, so that 0.3 + 0.05 is 0.35 and not a hair off it.
func tidy(value float64) float64 {
	if size := math.Abs(value); size < 1e-3 || size > 1e6 {
		return value
	}
	return math.Round(1e9*value) / 1e9
}

func samples(length *time.Duration, interval time.Duration, otherwise int) int {
	if length == nil {
		return otherwise
	}
	return max(1, int(math.Ceil(float64(*length)/float64(interval))))
}

// Off reports whether the rule can never fire.
func (s *Settings) Off() bool { return s.Warn.Never && s.Page.Never }

// grade returns the level that a value deserves, and the highest that an alert may stay at.
func (s *Settings) grade(value float64) (deserved, keep level) {
	return s.past(value, s.Warn.Raise, s.Page.Raise), s.past(value, s.Warn.Keep, s.Page.Keep)
}

func (s *Settings) past(value, warn, page float64) level {
	beyond := func(bound float64) bool {
		if s.Falling {
			return value < bound
		}
		return value > bound || value == bound && !s.exclusive
	}
	switch {
	case !s.Page.Never && beyond(page):
		return critical
	case !s.Warn.Never && beyond(warn):
		return warning
	default:
		return fine
	}
}

// highest is the worst level that the rule can reach.
func (s *Settings) highest() level {
	if s.Page.Never {
		return warning
	}
	return critical
}
