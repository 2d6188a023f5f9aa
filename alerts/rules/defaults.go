package rules

import (
	"math"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Default is how a built-in rule behaves until the config changes it. Its At
// method gives the figures for an interval.
type Default struct {
	model.RuleKind
	// Warn and Page are shares or, where the unit is seconds, counted in samples.
	Warn, Page model.Threshold
	// Hold and Clear are consecutive samples.
	Hold, Clear int
	// The hysteresis is Margin, a share, plus the part MarginPart of each threshold.
	Margin, MarginPart float64
	// Lasting is true where the value is how long the trouble has lasted.
	Lasting bool
}

// Defaults lists the built-in rules in the order of model.RuleKinds. For
// ExhaustionNear, see also ExhaustionDefault.
func Defaults() []Default {
	never, atOnce := model.Threshold{Never: true}, model.Threshold{}
	at := func(value float64) model.Threshold { return model.Threshold{Value: value} }
	byName := map[string]Default{
		HeadroomLow:         {Warn: at(model.WarnBelowPercent / 100.0), Page: at(model.PageBelowPercent / 100.0), Hold: 3, Clear: 3, Margin: 0.05},
		ExhaustionNear:      {Warn: at(60), Page: never, Hold: 10, Clear: 60, MarginPart: 0.5},
		DatabaseUnreachable: {Warn: never, Page: atOnce, Hold: 2, Clear: 2, Lasting: true},
		MonitorBlind:        {Warn: atOnce, Page: never, Hold: 5, Clear: 2, Lasting: true},
		SiteSilent:          {Warn: atOnce, Page: never, Hold: 1, Clear: 1},
		FleetSilent:         {Warn: never, Page: at(0.5), Hold: 1, Clear: 2, MarginPart: 0.5},
		ReplayLag:           {Warn: at(30), Page: never, Hold: 10, Clear: 3, MarginPart: 0.5},
		ClockSkew:           {Warn: at(2), Page: never, Hold: 5, Clear: 5, MarginPart: 0.5},
		ReplicaMissing:      {Warn: atOnce, Page: never, Hold: 3, Clear: 2, Lasting: true},
		SlotLost:            {Warn: never, Page: atOnce, Hold: 1, Clear: 1, Lasting: true},
		TimescaleJobFailing: {Warn: atOnce, Page: never, Hold: 10, Clear: 2, Lasting: true},
		DeliveryFailing:     {Warn: at(5), Page: at(30), Hold: 1, Clear: 2},
	}
	var all []Default
	for _, kind := range model.RuleKinds() {
		d := byName[kind.Name]
		d.RuleKind = kind
		all = append(all, d)
	}
	return all
}

// DefaultOf returns the default of a built-in rule, and panics on any other name.
func DefaultOf(name string) Default {
	all := Defaults()
	return all[slices.IndexFunc(all, func(d Default) bool { return d.Name == name })]
}

// ExhaustionDefault is ExhaustionNear's default for one limit. What takes long
// to mend gets more notice.
func ExhaustionDefault(limit model.LimitName) Default {
	const day = 1440
	d := DefaultOf(ExhaustionNear)
	switch limit {
	case model.LimitDisk:
		d.Warn.Value = day
	case model.LimitWraparound:
		d.Warn.Value = 7 * day
	}
	return d
}

// HeadroomThresholds are the percentages under which HeadroomLow fires for a
// policy, so that status and check can judge a figure as the alert will.
func HeadroomThresholds(policy model.AlertPolicy) model.Thresholds {
	var changes []model.RuleSettings
	for _, change := range policy.Changes {
		if change.Rule == HeadroomLow {
			changes = append(changes, change.RuleSettings)
		}
	}
	percent := func(b Bound) float64 {
		if b.Never {
			return 0
		}
		return math.Round(1e4*b.Raise) / 100
	}
	// The interval bears on the holds alone.
	settings := DefaultOf(HeadroomLow).At(time.Minute, changes...)
	return model.Thresholds{WarnBelow: percent(settings.Warn), PageBelow: percent(settings.Page)}
}
