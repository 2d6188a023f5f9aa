package headroom

import (
	"math"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// defaultNotice is how many samples before exhaustion a growing stock pages.
const defaultNotice = 30

// nearCeiling is the share of its ceiling from which a steady level starts to count.
const nearCeiling = 0.8

// Under earlyShare of its ceiling a growing level can warn but not page. Much
// that grows so far from its ceiling, such as a pool warming up, soon stops.
const earlyShare = 0.3

// faultRatio is where a fault with no ceiling in sight comes to rest: a warning,
// not a page. Nothing can be sustained while it lasts, but there is time.
const faultRatio = 0.75

// stock is a level that may be heading for a ceiling.
type stock struct {
	level, ceiling float64
	// growth is per second, and 0 for a steady level.
	growth float64
	// configured means that the user set the ceiling, and expects level ÷ ceiling.
	configured bool
	// near and notice replace nearCeiling and defaultNotice.
	near, notice float64
}

// weigh gives a stock's used ratio and time left.
func (e *Estimator) weigh(s stock) finding {
	if s.near == 0 {
		s.near = nearCeiling
	}
	if s.notice == 0 {
		s.notice = defaultNotice
	}
	if s.level >= s.ceiling {
		return finding{measured: true, ratio: 1, secondsLeft: new(0.0)}
	}
	share := s.level / s.ceiling
	f := finding{measured: true, ratio: max(0, (share-s.near)/(1-s.near))}
	if s.configured {
		f.ratio = share
	}
	if s.growth > 0 {
		left := (s.ceiling - s.level) / s.growth
		// This horizon puts the ratio at the paging threshold when the notice is due.
		horizon := s.notice * e.interval * (100 - model.PageBelowPercent) / model.PageBelowPercent
		urgency := horizon / (horizon + left)
		if share < earlyShare {
			urgency = min(urgency, faultRatio)
		}
		f.ratio, f.secondsLeft = max(f.ratio, urgency), new(math.Round(left))
	}
	return f
}

// fault rises to faultRatio as a fault lasts for the given number of samples.
func fault(samples, patience int) float64 {
	return faultRatio * min(1, float64(samples)/float64(patience))
}

// outlook ends a summary with where the level is heading.
func (f finding) outlook() string {
	switch {
	case f.secondsLeft == nil:
		return "."
	case *f.secondsLeft == 0:
		return ": the ceiling is reached."
	default:
		return ": at this pace the ceiling is reached in " + human.Seconds(*f.secondsLeft) + "."
	}
}
