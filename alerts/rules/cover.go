package rules

import "github.com/ingestguard/ingestguard/internal/model"

const (
	// longestWait is how many samples a silent site waits for its fleet, on the
	// way out and on the way back.
	longestWait = 3
	// A surge is at least surgeSites, and one in surgePart of the fleet, going silent at once.
	surgeSites = 20
	surgePart  = 10
)

// CoveringRule names the rule whose alert speaks for a covered one. It is empty
// for an alert that is not covered, or is covered by a past outage.
func (r *Record) CoveringRule() string {
	if r.Covered {
		switch r.Name {
		case SiteSilent:
			return FleetSilent
		case HeadroomLow:
			return ExhaustionNear
		case ExhaustionNear:
			return HeadroomLow
		}
	}
	return ""
}

// cover says up to which level FleetSilent speaks for a table's silent sites.
type cover struct {
	// now is its level, also while its hold runs. soon is the level that it seems
	// about to reach, and past the one that it had before the sites began to return.
	now, soon, past level
	// samplesPast counts the samples since it ended.
	samplesPast int
}

// fading reports whether a site is well overdue, and silent within the longest wait.
func fading(site *model.Site, interval float64) bool {
	return site.SilenceSeconds != nil &&
		*site.SilenceSeconds > max(site.SilentAfterSeconds-longestWait*interval, site.SilentAfterSeconds/2, interval)
}

func (f *fleet) settleCover(settings *Settings, now level) {
	f.now, f.soon = now, fine
	if settings.Off() {
		f.cover = cover{}
		return
	}
	if f.samplesPast++; now != fine {
		f.past, f.samplesPast = now, 0
	} else if f.rise >= 0 || f.samplesPast > longestWait {
		f.past = fine
	}
	if f.untold < FleetMinSilent {
		return
	}
	f.soon, _ = gradeShare(settings, f.silent+f.fading+f.unknown, f.total())
	// Sites whose thresholds differ give no sign of following, but a surge is one.
	if f.rise > 0 && f.untold >= max(surgeSites, f.total()/surgePart) {
		f.soon = settings.highest()
	}
}

// covers returns the cover of one silent site, given its alert if it has one.
func (f *fleet) covers(in *input, record *Record) level {
	switch {
	case record == nil:
		return max(f.now, f.soon)
	case in.samplesSince(record.StartsAt) < longestWait-0.5:
		return max(f.now, f.soon, f.past)
	default:
		return max(f.now, f.past)
	}
}
