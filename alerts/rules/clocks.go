package rules

import (
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

func lagRule() *rule {
	return siteRule(ReplayLag, func(in *input, site *model.Site) bool {
		if site.ReplayLagSeconds == nil || !sending(site.State) {
			return false
		}
		deserved, _ := in.of(site.ID).grade(*site.ReplayLagSeconds)
		return deserved != fine
	}, judgeLag)
}

// judgeLag cannot tell the lag of a site that is silent, or whose clock is ahead.
func judgeLag(in *input, site *model.Site, _ about) condition {
	if site.ReplayLagSeconds == nil || site.State != model.SiteLive && site.State != model.SiteReplaying {
		return condition{unknown: true}
	}
	lag := *site.ReplayLagSeconds
	c := condition{
		summary: func() string {
			return "Rows from site " + site.ID + " reach " + site.Table + " " + human.Seconds(lag) + " after they were measured."
		},
		explain: func() (string, string) {
			return "Queries and aggregates may lack this site's readings for that long.",
				"If the lag is falling, the site is catching up. If not, check the gateway's link and send rate, and whether its clock is behind."
		},
	}
	c.level, c.keep = gradeOffset(in.of(site.ID), lag)
	if in.outages.explain(in, site) {
		c.cover = critical
	}
	return c
}

func skewRule() *rule {
	return siteRule(ClockSkew, func(_ *input, site *model.Site) bool { return site.State == model.SiteClockSkew }, judgeSkew)
}

func judgeSkew(in *input, site *model.Site, _ about) condition {
	if site.State != model.SiteClockSkew || site.ClockAheadSeconds == nil {
		return condition{
			unknown: site.State != model.SiteLive && site.State != model.SiteReplaying,
			summary: func() string {
				return "Site " + site.ID + " no longer dates its rows in " + site.Table + " in the future."
			},
		}
	}
	c := condition{
		summary: func() string {
			return "Site " + site.ID + " dates its rows in " + site.Table + " " + human.Seconds(*site.ClockAheadSeconds) + " in the future."
		},
		explain: func() (string, string) {
			return "Its readings are stored under the wrong time, and stay so once the clock is right.",
				"Check NTP and the time zone on the gateway. If many sites are ahead alike, check the database server's clock."
		},
	}
	c.level, c.keep = gradeOffset(in.of(site.ID), *site.ClockAheadSeconds)
	return c
}

// gradeOffset lets an alert recover even where the hysteresis reaches below zero.
func gradeOffset(settings *Settings, seconds float64) (deserved, keep level) {
	deserved, keep = settings.grade(seconds)
	if _, floor := settings.grade(0); keep <= floor {
		keep = deserved
	}
	return deserved, keep
}
