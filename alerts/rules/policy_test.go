package rules

import (
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestEveryRuleIsOnByDefault(t *testing.T) {
	built := map[string]bool{}
	for _, r := range append(targetRules(model.AlertPolicy{}, time.Minute), deliveryRules(model.AlertPolicy{}, time.Minute)...) {
		built[r.name] = !r.settings.Off() && r.settings.Hold > 0 && r.settings.Clear > 0
	}
	for _, kind := range model.RuleKinds() {
		if !built[kind.Name] {
			t.Errorf("%s is not on", kind.Name)
		}
	}
}

func TestThresholdsStayInOrder(t *testing.T) {
	type set = model.RuleSettings
	for _, c := range []struct {
		rule       string
		changes    []set
		warn, page float64
	}{
		{HeadroomLow, []set{{Warn: at(0.5)}}, 0.5, 0.15},
		{HeadroomLow, []set{{Warn: at(0.1)}}, 0.1, 0.05},
		{HeadroomLow, []set{{Warn: at(0.1)}, {Warn: at(0.4)}}, 0.4, 0.15},
		{HeadroomLow, []set{{Warn: at(0.1)}, {Page: at(0.2)}}, 0.1, 0.2},
		{HeadroomLow, []set{{Warn: at(0.1), Page: at(0.1)}}, 0.1, 0.1},
		{FleetSilent, []set{{Warn: at(0.6)}}, 0.6, 0.8},
		{DatabaseUnreachable, []set{{Warn: at(300)}}, 300, 600},
		{DatabaseUnreachable, []set{{Warn: at(60)}}, 60, 120},
		{MonitorBlind, []set{{Page: at(3600), Hold: new(10 * time.Minute)}}, 600, 3600},
		{DeliveryFailing, []set{{Warn: at(3600)}}, 3600, 7200},
	} {
		if got := DefaultOf(c.rule).At(time.Minute, c.changes...); got.Warn.Raise != c.warn || got.Page.Raise != c.page {
			t.Errorf("%s: got %+v, want %v and %v", c.rule, got, c.warn, c.page)
		}
	}
	s := newStory(t, "", change(HeadroomLow, "", set{Page: at(0.4)}))
	s.after(3, "HeadroomLow critical firing", headroom(39))
	s.after(3, "HeadroomLow critical recovered", headroom(45))
}

func TestDefaultsFollowTheInterval(t *testing.T) {
	got := DefaultOf(ReplayLag).At(time.Second, model.RuleSettings{Clear: new(2500 * time.Millisecond)})
	if want := (Settings{Warn: Bound{Raise: 30, Keep: 15}, Page: Bound{Never: true}, Hold: 10, Clear: 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLastingTroubleEscalatesAcrossRestarts(t *testing.T) {
	missing := func(s *model.Snapshot) { s.MissingReplicas = []string{"dr"} }
	s := newStory(t, "", change(ReplicaMissing, "", model.RuleSettings{Page: at(1200)}))
	s.after(3, "ReplicaMissing warning firing", missing)
	s.after(10, "", missing)
	s.restart()
	s.after(10, "ReplicaMissing critical escalated", missing)
	s.restart()
	s.after(10, "", missing)
}

func TestSitePatternsApplyInOrder(t *testing.T) {
	s := newStory(t, SiteSilent,
		change(SiteSilent, "s1*", model.RuleSettings{Enabled: new(false)}),
		change(SiteSilent, "s10", model.RuleSettings{Enabled: new(true), Page: at(360)}),
		change(SiteSilent, "*2", model.RuleSettings{Warn: at(3600)}))
	s.after(1, "SiteSilent warning firing; SiteSilent critical firing", sites("SSSLLLLLLLSS"))
	if a, b := s.last[0].Alert.Subject, s.last[1].Alert.Subject; a != "s0" || b != "s10" {
		t.Errorf("fired for %s and %s", a, b)
	}
	s.after(1, "SiteSilent warning firing", sites("SSDLLLLLLLSS"))
}

func TestTheShortcutMissesNoMatch(t *testing.T) {
	for pattern, site := range map[model.Pattern]string{"a": "a", "*": "", "a*c": "abc", `a\*c`: "a*c", `\**\*`: "*b*", `a\b*`: `a\bc`} {
		if !pattern.Matches(site) || !mayMatch(pattern, site) {
			t.Errorf("%q does not match %q", pattern, site)
		}
	}
}

func TestAReloadEndsWhatItTurnsOff(t *testing.T) {
	s := newStory(t, SiteSilent)
	reload := func(sites model.Pattern, settings model.RuleSettings) {
		s.tracker.SetPolicy(model.AlertPolicy{Changes: []model.RuleChange{change(SiteSilent, sites, settings)}})
	}
	s.after(1, "SiteSilent warning firing x3", fleetOf(3, 9))
	reload("s0", model.RuleSettings{Warn: at(3600)})
	s.after(1, "SiteSilent warning ended", fleetOf(3, 9))
	reload("s1", model.RuleSettings{Warn: never()})
	s.after(1, "SiteSilent warning ended", down)
	s.said("turned off")
	reload("", model.RuleSettings{Enabled: new(false)})
	s.after(1, "SiteSilent warning ended", fleetOf(3, 9))
	s.firing(0)
}
