package rules

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// FleetMinSilent is the fewest silent sites that raise FleetSilent.
	FleetMinSilent = 2
	// LongDeadSamples past its threshold, a day at the default interval, a site
	// stops counting as part of the fleet.
	LongDeadSamples = 1440
)

// fleet counts the sites of one table. Those never seen are no part of it.
type fleet struct {
	sending, silent, unknown int
	// agedOut counts the sites that became long dead while the alert was firing.
	agedOut int
	// fading counts the sending sites that are about to be silent, and untold the
	// silent ones that have not been announced.
	fading, untold int
	// rise is by how many sites silent grew in this sample.
	rise int
	cover
}

func (f *fleet) total() int { return f.sending + f.silent + f.unknown }

func fleetRule() *rule {
	return &rule{
		name: FleetSilent,
		judge: func(in *input, report func(condition)) {
			for table, f := range in.fleets {
				at := about{table: table}
				c := f.judge(in.settings, table, in.firing(at))
				report(c)
				f.settleCover(in.settings, max(c.level, in.firing(at).level()))
			}
		},
		absent: func(in *input, at about) condition {
			return condition{
				unknown: sitesUnread(in, at.table), gone: true,
				summary: says(fmt.Sprintf("No site is watched in %s any more.", at.table)),
			}
		},
	}
}

func countFleets(in *input, before map[string]*fleet) map[string]*fleet {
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
			if fading(site, in.IntervalSeconds) {
				f.fading++
			}
		case site.State == model.SiteSilent:
			f.countSilent(in, site)
		case site.State != model.SiteNeverSeen:
			f.unknown++
		}
	}
	for table, f := range fleets {
		f.rise = f.silent
		if last := before[table]; last != nil {
			f.rise, f.cover = f.silent-last.silent, last.cover
		}
	}
	return fleets
}

func (f *fleet) countSilent(in *input, site *model.Site) {
	var deadFor float64
	if site.SilenceSeconds != nil {
		deadFor = *site.SilenceSeconds - site.SilentAfterSeconds - LongDeadSamples*in.IntervalSeconds
	}
	if deadFor <= 0 {
		f.silent++
		if in.subjects[SiteSilent].firing(about{table: site.Table, subject: site.ID}).announced() == fine {
			f.untold++
		}
	} else if page := in.subjects[FleetSilent].firing(about{table: site.Table}); page != nil && deadFor < in.SampledAt.Sub(page.StartsAt).Seconds() {
		f.agedOut++
	}
}

func gradeShare(settings *Settings, count, of int) (deserved, keep level) {
	if count < FleetMinSilent {
		return fine, fine
	}
	return settings.grade(tidy(float64(count) / float64(of)))
}

func (f *fleet) judge(settings *Settings, table string, page *Record) condition {
	total := f.total()
	keeps := func(count, of int) level {
		_, keep := gradeShare(settings, count, of)
		return keep
	}
	c := condition{about: about{table: table}, fleet: total, explain: func() (string, string) {
		return "The database answers, so the cause is likely one that these sites share.",
			"Check the network or VPN, the broker, the pooler, and the ingest role's password and certificates. " +
				"Look for refused connections and failed inserts in the server's log. To list the sites run: ingestguard status"
	}}
	var forgotten int
	if page != nil {
		forgotten = max(0, page.Fleet-total-f.agedOut)
	}
	stillOut := keeps(f.silent+f.agedOut, total+f.agedOut) != fine
	c.level, _ = gradeShare(settings, f.silent, total)
	if c.keep = keeps(f.silent+f.unknown, total); f.sending == 0 && (stillOut || f.unknown > 0) {
		c.keep = settings.highest()
	}
	switch {
	case c.keep != fine:
		summary := fmt.Sprintf("%s of %s have stopped sending to %s.", human.Count(f.silent+f.agedOut), human.Plural(total+f.agedOut, "site"), table)
		if f.unknown > 0 {
			summary += " Not known: " + human.Plural(f.unknown, "site") + "."
		}
		c.summary = says(summary)
	case stillOut:
		c.gone = true
		c.summary = says(fmt.Sprintf("%s never came back to %s. That is too long ago to page for; each keeps its own warning.",
			human.Plural(f.agedOut, "site"), table))
	case keeps(f.silent+f.agedOut+forgotten, total+f.agedOut+forgotten) != fine:
		c.gone = true
		c.summary = says(fmt.Sprintf("Forgetting %s has ended this page. Sending to %s: %s of %s.",
			human.Plural(forgotten, "site"), table, human.Count(f.sending), human.Plural(total+f.agedOut, "site")))
	default:
		c.gone = f.sending == 0
		c.summary = says(fmt.Sprintf("Sending to %s: %s of %s.", table, human.Count(f.sending), human.Plural(total+f.agedOut, "site")))
	}
	return c
}
