package alerts

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// siteRule has no hold, because a site's threshold of silence already is one.
func siteRule() rule {
	return rule{
		name: SiteSilent, subjectLabel: "site", raiseAfter: 1, clearAfter: 1,
		judge: func(in input, report func(condition)) {
			for i := range in.Sites {
				report(judgeSite(&in.Sites[i]))
			}
		},
		absent: func(in input, key Key) condition {
			return condition{
				unknown: sitesUnread(in, key.Table), gone: true,
				summary: says(fmt.Sprintf("Site %s is no longer watched in %s: it was forgotten, or is no longer listed or configured.", key.Subject, key.Table)),
			}
		},
	}
}

// sitesUnread reports whether a table's sites may be missing from the snapshot
// only because they could not be read.
func sitesUnread(in input, table string) bool {
	if in.failed(table, model.SourceSites) {
		return true
	}
	if !in.failed(table, model.SourceTables, model.SourceServer) {
		return false
	}
	// The table itself may not have been found, unless some of its sites are there.
	for i := range in.Sites {
		if in.Sites[i].Table == table {
			return false
		}
	}
	return true
}

func sending(state model.SiteState) bool {
	return state == model.SiteLive || state == model.SiteReplaying || state == model.SiteClockSkew
}

func judgeSite(site *model.Site) condition {
	c := condition{table: site.Table, subject: site.ID, summary: func() string { return siteSummary(site) }}
	if site.State == model.SiteSilent || site.State == model.SiteNeverSeen {
		c.level = warning
		c.explain = func() (string, string) { return "", siteAdvice(site) }
	} else {
		c.unknown = !sending(site.State)
	}
	return c
}

func siteSummary(site *model.Site) string {
	name := "Site " + site.ID
	switch {
	case site.State == model.SiteNeverSeen:
		return name + " is expected, but has never sent a row to " + site.Table + "."
	case site.State == model.SiteSilent && site.SilenceSeconds == nil:
		return name + " has sent nothing to " + site.Table + " for over " + human.Seconds(site.SilentAfterSeconds) + "."
	case site.State == model.SiteSilent:
		return name + " has sent nothing to " + site.Table + " for " + human.Seconds(*site.SilenceSeconds) +
			" (silent after " + human.Seconds(site.SilentAfterSeconds) + ")."
	case site.State == model.SiteReplaying && site.ReplayLagSeconds != nil:
		return name + " is sending to " + site.Table + " again, and is " + human.Seconds(*site.ReplayLagSeconds) + " behind."
	default:
		return name + " is sending to " + site.Table + "."
	}
}

func siteAdvice(site *model.Site) string {
	check := "Check the gateway's power, link and log. If the site is retired"
	if site.State == model.SiteNeverSeen {
		check = "Check that its gateway is set up, and sends under this very id. If it is not meant to send, take it off the list of known sites and"
	}
	return check + " run: ingestguard forget --site " + human.ShellWord(site.ID)
}
