package rules

import (
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Sites get as long to catch up as the outage lasted, within these bounds, in samples.
const (
	leastCatchUp = 30
	mostCatchUp  = 240
)

// outage is a time in which sites could not send.
type outage struct{ from, to time.Time }

// outages holds the latest of each table's fleet and, under "", of the database.
type outages map[string]outage

func (all outages) note(in *input) {
	if record := in.subjects[DatabaseUnreachable].firing(about{}); record != nil {
		all.extend(in, "", record.StartsAt)
	}
	if !in.Up || in.Sample.SlotRefused && !in.Sample.OwnLimit {
		all.extend(in, "", in.SampledAt)
	}
	for at, s := range in.subjects[FleetSilent] {
		if s.record != nil {
			all.extend(in, at.table, s.record.StartsAt)
		}
	}
}

// extend joins an outage to one that sites are still catching up on.
func (all outages) extend(in *input, table string, from time.Time) {
	if last, ok := all[table]; ok && last.catchingUp(in) && last.from.Before(from) {
		from = last.from
	}
	all[table] = outage{from, in.SampledAt}
}

func (o outage) catchingUp(in *input) bool {
	since := in.samplesSince(o.to)
	return since <= min(max(in.samplesSince(o.from)-since, leastCatchUp), mostCatchUp)
}

// explain reports whether a site is behind only by rows that it buffered in a recent outage.
func (all outages) explain(in *input, site *model.Site) bool {
	for _, table := range []string{"", site.Table} {
		// An outage is noticed up to a threshold of silence, and a sample or two, after it began.
		o, ok := all[table]
		if ok && o.catchingUp(in) && *site.ReplayLagSeconds <= (in.samplesSince(o.from)+2)*in.IntervalSeconds+site.SilentAfterSeconds {
			return true
		}
	}
	return false
}
