package alerts

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// The page starts when half of a table's sites are silent, and lasts while a quarter are.
	fleetRaiseShare = 0.5
	fleetKeepShare  = 0.25
	fleetMinSilent  = 2
	// longDeadSamples past its threshold, a day at the default interval, a site
	// stops counting as part of the fleet.
	longDeadSamples = 1440
)

// fleet counts the sites of one table. Those never seen are no part of it.
type fleet struct {
	sending, silent, unknown int
	// agedOut counts the sites that became long dead while the alert was firing.
	agedOut int
}

func fleetRule() rule {
	return rule{
		name: FleetSilent, raiseAfter: 1, clearAfter: 2,
		judge: func(in input, report func(condition)) {
			for table, f := range countFleets(in) {
				report(f.judge(table, in.firing(table, "")))
			}
		},
		absent: func(in input, key Key) condition {
			return condition{
				unknown: sitesUnread(in, key.Table), gone: true,
				summary: says(fmt.Sprintf("No site is watched in %s any more.", key.Table)),
			}
		},
	}
}

func countFleets(in input) map[string]*fleet {
	fleets := map[string]*fleet{}
	for i := range in.Sites {
		site := &in.Sites[i]
		f := fleets[site.Table]
		if f == nil {
			f = &fleet{}
			fleets[site.Table] = f
		}
		switch {
		case sending(site.State):
			f.sending++
		case site.State == model.SiteSilent:
			f.countSilent(in, site)
		case site.State != model.SiteNeverSeen:
			f.unknown++
		}
	}
	return fleets
}

func (f *fleet) countSilent(in input, site *model.Site) {
	var deadFor float64
	if site.SilenceSeconds != nil {
		deadFor = *site.SilenceSeconds - site.SilentAfterSeconds - longDeadSamples*in.IntervalSeconds
	}
	if deadFor <= 0 {
		f.silent++
	} else if page := in.firing(site.Table, ""); page != nil && deadFor < in.SampledAt.Sub(page.StartsAt).Seconds() {
		f.agedOut++
	}
}

func (f *fleet) judge(table string, page *Record) condition {
	total := f.sending + f.silent + f.unknown
	much := func(count, of int, share float64) bool {
		return count >= fleetMinSilent && float64(count) >= share*float64(of)
	}
	c := condition{table: table, fleet: total, explain: func() (string, string) {
		return "The database answers, so the cause is likely one that these sites share.",
			"Check the network or VPN, the broker, the pooler, and the ingest role's password and certificates. " +
				"Look for refused connections and failed inserts in the server's log. To list the sites run: ingestguard status"
	}}
	var forgotten int
	if page != nil {
		forgotten = max(0, page.Fleet-total-f.agedOut)
	}
	stillOut := much(f.silent+f.agedOut, total+f.agedOut, fleetKeepShare)
	switch {
	case much(f.silent, total, fleetRaiseShare):
		c.level = critical
		c.summary = says(fmt.Sprintf("%s of %s have stopped sending to %s.", human.Count(f.silent), human.Plural(total, "site"), table))
	case much(f.silent+f.unknown, total, fleetKeepShare), f.sending == 0 && (stillOut || f.unknown > 0):
		c.keep = critical
	case stillOut:
		c.gone = true
		c.summary = says(fmt.Sprintf("%s never came back to %s. That is too long ago to page for; each keeps its own warning.",
			human.Plural(f.agedOut, "site"), table))
	case much(f.silent+f.agedOut+forgotten, total+f.agedOut+forgotten, fleetKeepShare):
		c.gone = true
		c.summary = says(fmt.Sprintf("Forgetting %s has ended this page. Sending to %s: %s of %s.",
			human.Plural(forgotten, "site"), table, human.Count(f.sending), human.Plural(total+f.agedOut, "site")))
	default:
		c.gone = f.sending == 0
		c.summary = says(fmt.Sprintf("Sending to %s: %s of %s.", table, human.Count(f.sending), human.Plural(total+f.agedOut, "site")))
	}
	return c
}
