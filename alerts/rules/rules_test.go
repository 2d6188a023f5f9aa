package rules

import (
	"os"
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestHeadroomHoldsEscalatesAndRecovers(t *testing.T) {
	s := newStory(t, "")
	s.after(5, "", headroom(30))
	s.after(2, "", headroom(5))
	s.after(1, "", headroom(60))
	s.after(3, "HeadroomLow warning firing", headroom(29.6), func(s *model.Snapshot) {
		s.Headroom.Limits[1].ExhaustedInSeconds = new(5400.0)
	})
	s.said("29%", "writers", "The numbers.", "The advice.", "41,200 rows/s", "1h 30m")
	s.after(9, "", headroom(34))
	s.after(9, "", headroom(15))
	s.after(3, "HeadroomLow critical escalated", headroom(14))
	s.after(9, "", headroom(19))
	s.after(9, "", headroom(14))
	s.after(3, "HeadroomLow warning eased", headroom(25))
	s.after(1, "", headroom(33))
	if r := s.tracker.Firing()[0]; !strings.Contains(r.Summary, "33%") || strings.Contains(r.Detail, "1h 30m") {
		t.Errorf("a repeat would carry old numbers: %+v", r)
	}
	s.after(3, "HeadroomLow critical recovered", headroom(35))
}

func TestHeadroomWaitsForTheLimitThatWasLow(t *testing.T) {
	s := newStory(t, "")
	neverGranted := limit(model.LimitWAL, model.LimitUnknown, 0)
	s.after(9, "", limit(model.LimitDisk, model.LimitStale, 0.99))
	s.after(3, "HeadroomLow critical firing", limit(model.LimitDisk, model.LimitOK, 0.9), headroom(5), neverGranted)
	s.said("possibly worse: wal")
	s.after(9, "", limit(model.LimitDisk, model.LimitStale, 0.9), headroom(80), neverGranted)
	s.after(9, "", limit(model.LimitDisk, model.LimitUnknown, 0), headroom(80), neverGranted)
	s.after(3, "HeadroomLow critical recovered", limit(model.LimitDisk, model.LimitOK, 0.2), neverGranted)
}

func TestOutageHoldsBackAndFreezesTheRest(t *testing.T) {
	s := newStory(t, "")
	s.after(2, "DatabaseUnreachable critical firing", down)
	s.said("the cause", "the fix")
	s.after(2, "DatabaseUnreachable critical recovered")
	s.after(1, "SiteSilent warning firing", sites("SLL"))
	s.after(2, "DatabaseUnreachable critical firing", down)
	s.after(9, "", down, sites("SSS"), headroom(1))
	s.after(2, "DatabaseUnreachable critical recovered", sites("???"))
	s.after(1, "SiteSilent warning recovered", sites("LLL"))
}

func TestSiteAlerts(t *testing.T) {
	s := newStory(t, "")
	s.after(1, "SiteSilent warning firing", sites("S"))
	s.said("s0", "6m", "5m", "ingestguard forget --site s0")
	s.after(9, "", sites("SL"))
	s.after(1, "SiteSilent warning firing", sites("SN"))
	s.said("never sent", "ingestguard forget --site s1")
	s.after(3, "", sites("??"))
	s.after(1, "", problem(model.SourceSites, "readings"))
	s.after(1, "", problem(model.SourceSites, ""))
	s.after(1, "", problem(model.SourceTables, ""))
	s.after(9, "", func(s *model.Snapshot) { s.Sample.SlotRefused = true })
	s.after(1, "SiteSilent warning ended", sites("S"), problem(model.SourceSites, "other"))
	s.said("s1 is no longer watched", "forgotten")
}

func TestFleet(t *testing.T) {
	s := newStory(t, FleetSilent)
	for _, calm := range []string{"S", "SL", "SSLLL", "NNNNS", "DDDDS", "SS???"} {
		s.after(3, "", sites(calm))
	}
	s.after(1, "FleetSilent critical firing", sites("SSSSLLLLDDDDNNNN"))
	s.after(5, "", sites("SSLLLLLLDDDDNNNN"))
	s.after(5, "", sites("????LLLLDDDDNNNN"))
	s.after(5, "", sites("????????DDDDNNNN"))
	s.after(2, "FleetSilent critical recovered", sites("SLLLLLLLDDDDNNNN"))
}

func TestFleetThatStaysAwayDoesNotRecover(t *testing.T) {
	s := newStory(t, FleetSilent)
	s.after(1, "FleetSilent critical firing", sites("SSSS"))
	s.sample += 30 * 1440
	s.after(5, "", sites("DDDD"))
	s.after(2, "FleetSilent critical ended", sites("DDDL"))
	s.said("3 sites never came back")
}

func TestForgettingSitesIsNoRecovery(t *testing.T) {
	s := newStory(t, FleetSilent)
	s.after(1, "FleetSilent critical firing", sites("LLLLSSSS"))
	s.after(2, "FleetSilent critical ended", sites("LLLLS"))
	s.said("Forgetting 3 sites", "4 of 5 sites")

	s.after(1, "FleetSilent critical firing", sites("LLLLSSSS"))
	s.after(2, "FleetSilent critical recovered", sites("LLLLLLL"))
}

func TestReplicaMissing(t *testing.T) {
	missing := func(s *model.Snapshot) { s.MissingReplicas = []string{"dr site"} }
	s := newStory(t, ReplicaMissing)
	s.after(3, "ReplicaMissing warning firing", missing)
	s.said("ingestguard forget --replica 'dr site'")
	s.after(9, "", problem(model.SourceReplication, ""))
	s.after(2, "ReplicaMissing warning recovered", func(s *model.Snapshot) {
		s.Sample.Replication.Replicas = []model.Replica{{Name: "dr site"}}
	})
	s.after(3, "ReplicaMissing warning firing", missing)
	s.after(2, "ReplicaMissing warning ended")
}

func TestSlotLost(t *testing.T) {
	s := newStory(t, "")
	s.after(1, "SlotLost critical firing", func(s *model.Snapshot) {
		s.Sample.Slots.Slots = []model.Slot{{Name: "cdc", Lost: true}, {Name: "dr"}}
	})
	s.said("pg_drop_replication_slot('cdc')")
	s.after(5, "", func(s *model.Snapshot) { s.Sample.Slots = nil })
	s.after(1, "SlotLost critical ended")
}

func TestMonitorBlind(t *testing.T) {
	s := newStory(t, "")
	table, whole := problem(model.SourceSites, "readings"), problem(model.SourceSites, "")
	s.after(4, "", table)
	s.after(1, "")
	s.after(5, "MonitorBlind warning firing", table, table)
	s.said("sites (table readings)", "the cause", "the fix")
	s.after(5, "MonitorBlind warning firing", whole)
	s.after(2, "MonitorBlind warning recovered", table)
	s.after(2, "MonitorBlind warning recovered")
}

func TestRunbookCoversEveryAlert(t *testing.T) {
	runbook, err := os.ReadFile("../../docs/runbook.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range model.RuleKinds() {
		if !strings.Contains(string(runbook), "\n## "+r.Name+"\n") {
			t.Errorf("the runbook has no section on %s", r.Name)
		}
	}
}
