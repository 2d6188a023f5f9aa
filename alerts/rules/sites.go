package rules

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// siteRule judges each site that is tracked or that looks suspect, so that a healthy one costs next to nothing.
func siteRule(name string, suspect func(*input, *model.Site) bool, judge func(*input, *model.Site, about) condition) *rule {
	var unread map[string]bool
	return &rule{
		name: name, subjectLabel: "site",
		judge: func(in *input, report func(condition)) {
			unread = map[string]bool{}
			for i := range in.Sites {
				site := &in.Sites[i]
				if at := (about{table: site.Table, subject: site.ID}); suspect(in, site) || in.own[at] != nil {
					c := judge(in, site, at)
					c.about = at
					report(c)
				}
			}
		},
		absent: func(in *input, at about) condition {
			if _, known := unread[at.table]; !known {
				unread[at.table] = sitesUnread(in, at.table)
			}
			return condition{unknown: unread[at.table], gone: true, summary: func() string {
				return fmt.Sprintf("Site %s is no longer watched in %s: it was forgotten, or is no longer listed or configured.", at.subject, at.table)
			}}
		},
	}
}

// sitesUnread reports whether a table's sites may be missing from the snapshot
// only because they could not be read.
func sitesUnread(in *input, table string) bool {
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

// silentRule needs no hold by default, because a site's threshold of silence already is one.
func silentRule() *rule {
	return siteRule(SiteSilent, func(_ *input, site *model.Site) bool {
		return site.State == model.SiteSilent || site.State == model.SiteNeverSeen
	}, judgeSilence)
}

func judgeSilence(in *input, site *model.Site, at about) condition {
	c := condition{
		summary: func() string { return siteSummary(site) },
		explain: func() (string, string) { return "", siteAdvice(site) },
		// Only sending is a recovery. A threshold that was moved is not.
		gone: !sending(site.State),
	}
	switch settings := in.of(site.ID); site.State {
	case model.SiteSilent:
		silence := site.SilentAfterSeconds
		if site.SilenceSeconds != nil {
			silence = *site.SilenceSeconds
		}
		c.level, c.keep = settings.grade(silence)
		c.cover = in.fleets[site.Table].covers(in, in.firing(at))
	case model.SiteNeverSeen:
		// It has no silence to measure, and nothing has stopped that is worth a page.
		if !settings.Warn.Never {
			c.level = warning
		}
	default:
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
