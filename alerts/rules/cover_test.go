package rules

import (
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestMassSilenceIsOnePageAndOneRecovery(t *testing.T) {
	s := newStory(t, "")
	s.after(1, "FleetSilent critical firing", fleetOf(1000, 0))
	s.said("1,000 of 1,000 sites")
	s.firing(1001)
	s.restart()
	s.after(9, "", fleetOf(1000, 0))
	s.after(2, "FleetSilent critical recovered", fleetOf(0, 1000))
	s.firing(0)
}

func TestSitesThatCrossOverAdjacentSamplesAreOnePage(t *testing.T) {
	for name, steps := range map[string][][]edit{
		"the rest are overdue":   {{fleetOf(3, 997), overdue(200)}, {fleetOf(9, 991), overdue(260)}},
		"the rest show no sign":  {{fleetOf(200, 800)}, {fleetOf(450, 550)}},
		"the rest are unchecked": {{sites("SS??????")}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, "")
			for _, edits := range steps {
				s.after(1, "", edits...)
			}
			s.after(1, "FleetSilent critical firing", fleetOf(1000, 0))
			for _, silent := range []int{600, 200} {
				s.after(1, "", fleetOf(silent, 1000-silent))
			}
			s.after(1, "FleetSilent critical recovered", fleetOf(100, 900))
			s.after(1, "", fleetOf(10, 990))
			s.after(5, "", fleetOf(0, 1000))
			s.firing(0)
		})
	}
}

func TestWaitingForTheFleetIsShort(t *testing.T) {
	newStory(t, "").after(1, "SiteSilent warning firing", fleetOf(1, 999), overdue(290))
	newStory(t, "").after(1, "SiteSilent warning firing x19", fleetOf(19, 81), overdue(30))
	newStory(t, "").after(2, "SiteSilent warning firing x300", fleetOf(300, 700), overdue(30))
	newStory(t, "").after(4, "SiteSilent warning firing x2", fleetOf(2, 998), overdue(290))
	off := change(FleetSilent, "", model.RuleSettings{Enabled: new(false)})
	newStory(t, "", off).after(1, "SiteSilent warning firing x1000", fleetOf(1000, 0))
	slow := change(FleetSilent, "", model.RuleSettings{Hold: new(10 * time.Minute)})
	newStory(t, "", slow).after(10, "FleetSilent critical firing", fleetOf(1000, 0))
}

func TestSitesOutsideThePageKeepTheirOwnMessages(t *testing.T) {
	s := newStory(t, "")
	s.after(1, "SiteSilent warning firing", sites("SLLLLLLL"))
	s.after(1, "FleetSilent critical firing", sites("SSSSSSSS"))
	s.after(1, "SiteSilent warning recovered", sites("LLLLLLLS"))
	s.after(1, "FleetSilent critical recovered; SiteSilent warning firing", sites("LLLLLLLS"))
	s.after(1, "SiteSilent warning recovered", sites("LLLLLLLL"))
}

func TestAFleetWarningDoesNotHideASitesPage(t *testing.T) {
	s := newStory(t, "", change(FleetSilent, "", model.RuleSettings{Warn: at(0.2)}), change(SiteSilent, "s0", model.RuleSettings{Page: at(0)}))
	s.after(1, "FleetSilent warning firing; SiteSilent critical firing", fleetOf(3, 7))
	s.after(1, "FleetSilent critical escalated", fleetOf(6, 4))
	s.after(2, "FleetSilent warning eased", fleetOf(2, 8))
}

func timeLeft(name model.LimitName, used, samples float64) edit {
	return func(s *model.Snapshot) {
		limit(name, model.LimitOK, used)(s)
		s.Headroom.Limits[len(s.Headroom.Limits)-1].ExhaustedInSeconds = new(60 * samples)
	}
}

func TestExhaustionWarnsEarlyAndHeadroomPages(t *testing.T) {
	s := newStory(t, "")
	s.after(20, "", timeLeft(model.LimitDisk, 0.1, 3000), timeLeft(model.LimitSlots, 0.2, 700))
	s.after(10, "ExhaustionNear warning firing", timeLeft(model.LimitDisk, 0.2, 1400))
	s.said("disk runs out in 23h 20m", "The advice.")
	s.after(3, "HeadroomLow critical firing", timeLeft(model.LimitDisk, 0.97, 10))
	s.after(20, "", timeLeft(model.LimitDisk, 0.97, 10))
	s.after(3, "HeadroomLow critical recovered", timeLeft(model.LimitDisk, 0.15, 2000))
	s.after(99, "", timeLeft(model.LimitDisk, 0.15, 2000))
	s.after(99, "", limit(model.LimitDisk, model.LimitStale, 0.15))
	s.after(60, "ExhaustionNear warning recovered", limit(model.LimitDisk, model.LimitOK, 0.1))
	s.after(10, "ExhaustionNear warning firing", timeLeft(model.LimitWraparound, 0.5, 9000))
}

func TestExhaustionAddsNothingToHeadroomLow(t *testing.T) {
	s := newStory(t, "", change(ExhaustionNear, "", model.RuleSettings{Page: at(1800)}))
	s.after(3, "HeadroomLow critical firing", timeLeft(model.LimitSlots, 0.9, 20))
	s.after(20, "", timeLeft(model.LimitSlots, 0.9, 20))
	s.firing(2)
	s.after(3, "HeadroomLow critical recovered", limit(model.LimitSlots, model.LimitOK, 0))
	s.firing(0)
}

func TestACauseThatExhaustionPagedForDoesNotPageAgain(t *testing.T) {
	s := newStory(t, "", change(ExhaustionNear, "", model.RuleSettings{Page: at(4 * 3600)}))
	full := timeLeft(model.LimitDisk, 0.97, 10)
	s.after(10, "ExhaustionNear critical firing", timeLeft(model.LimitDisk, 0.6, 200))
	s.after(9, "", full)
	s.after(1, "HeadroomLow warning firing", full, headroom(25))
	s.after(9, "", full)
	s.after(3, "HeadroomLow critical escalated", full, headroom(5))
}

func behind(minutes float64) edit {
	return eachSite(model.SiteLive, func(site *model.Site) { site.State, site.ReplayLagSeconds = model.SiteReplaying, new(60*minutes) })
}

func TestCatchingUpAfterAnOutageIsHeldBack(t *testing.T) {
	outage := func() *story {
		s := newStory(t, ReplayLag)
		s.after(60, "", down)
		return s
	}
	s := outage()
	s.after(40, "", sites("LLL"), behind(60))
	s.after(5, "", sites("LLL"), behind(0))
	s.firing(0)

	// The outage lasts until DatabaseUnreachable has recovered, two samples on.
	outage().after(2+62, "ReplayLag warning firing x3", sites("LLL"), behind(60))
	outage().after(10, "ReplayLag warning firing", sites("L"), behind(600))

	s = newStory(t, ReplayLag)
	s.after(60, "", sites("SSSS"))
	s.after(40, "", sites("LLLL"), behind(65))
}
