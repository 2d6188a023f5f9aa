package rules

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestReplayLag(t *testing.T) {
	s := newStory(t, ReplayLag)
	s.after(20, "", sites("L"), behind(29))
	s.after(10, "ReplayLag warning firing", sites("L"), behind(90))
	s.said("s0", "1h 30m")
	s.after(9, "", sites("L"), behind(16))
	for _, unmeasured := range []string{"S", "?", "L"} {
		s.after(9, "", sites(unmeasured))
	}
	s.after(3, "ReplayLag warning recovered", sites("L"), behind(14))

	s = newStory(t, "", change(ReplayLag, "", model.RuleSettings{Hysteresis: new(86400.0)}))
	s.after(10, "ReplayLag warning firing", sites("L"), behind(90))
	s.after(3, "ReplayLag warning recovered", sites("L"), behind(0))
}

func TestClockSkew(t *testing.T) {
	ahead := func(seconds float64) edit {
		return eachSite(model.SiteLive, func(site *model.Site) { site.State, site.ClockAheadSeconds = model.SiteClockSkew, &seconds })
	}
	s := newStory(t, ClockSkew)
	s.after(9, "", sites("L"), ahead(90))
	s.after(5, "ClockSkew warning firing", sites("L"), ahead(3600))
	s.said("1h in the future", "NTP")
	s.after(9, "", sites("L"), ahead(90))
	s.after(9, "", sites("S"))
	s.after(5, "ClockSkew warning recovered", sites("L"))
}

func TestTimescaleJob(t *testing.T) {
	job := func(state model.JobState, succeeded int) edit {
		return func(s *model.Snapshot) {
			s.Sample.Timescale = &model.Timescale{Jobs: []model.Job{{
				ID: 1001, Procedure: "policy_retention", Table: "readings", State: state,
				Failures: 3, ScheduleSeconds: 3600, LastSuccess: new(snapshotAt(succeeded).SampledAt),
			}}}
		}
	}
	s := newStory(t, TimescaleJobFailing)
	s.after(10, "TimescaleJobFailing warning firing", job(model.JobFailing, -50))
	s.said("1001 (policy_retention on readings) is failing", "1h ago", "job_id = 1001")
	s.restart()
	s.after(9, "", job(model.JobOK, -50)) // A retry is running.
	s.after(9, "", problem(model.SourceTimescale, ""))
	s.after(2, "TimescaleJobFailing warning recovered", job(model.JobOK, 20))
	s.after(10, "TimescaleJobFailing warning firing", job(model.JobStuck, 20))
	s.after(2, "TimescaleJobFailing warning ended", job(model.JobPaused, 20))
}

func TestDelivery(t *testing.T) {
	s := &story{T: t, tracker: NewDeliveryTracker(model.AlertPolicy{}, nil)}
	after := func(samples int, want string, receivers ...ReceiverState) {
		t.Helper()
		s.run(samples, want, func(now *model.Snapshot) Outcome {
			return s.tracker.StepDelivery(now.SampledAt, time.Minute, receivers)
		})
	}
	failing := func(minutes time.Duration) ReceiverState {
		return ReceiverState{Name: "ops", Failing: true, FailingFor: minutes * time.Minute, LastError: "status 503"}
	}
	after(3, "", failing(4))
	after(1, "DeliveryFailing warning firing", failing(5))
	s.said("ops", "5m", "status 503")
	if a := s.last[0].Alert; a.Target != "" || a.Label("receiver") != "ops" {
		t.Errorf("labels: %v", a.Labels())
	}
	after(1, "DeliveryFailing critical escalated", failing(30))
	s.restart()
	after(5, "", failing(0))
	after(2, "DeliveryFailing warning eased", ReceiverState{Name: "ops", Undeliverable: 2})
	s.said("2 notifications", "alerts retry")
	after(2, "DeliveryFailing critical recovered", ReceiverState{Name: "ops"})
	after(1, "DeliveryFailing warning firing", ReceiverState{Name: "ops", Undeliverable: 1})
	after(2, "DeliveryFailing warning ended")
}

func stock(values ...float64) edit {
	return func(s *model.Snapshot) {
		result := model.SQLResult{Name: "Stock", Known: true}
		for _, value := range values {
			row := model.SQLRow{Labels: []model.Label{{Name: "zone", Value: "{value}"}, {Name: "target", Value: "x"}}}
			if !math.IsNaN(value) {
				row.Value = &value
			}
			result.Rows = append(result.Rows, row)
		}
		s.SQLResults = []model.SQLResult{result}
	}
}

func TestSQLRule(t *testing.T) {
	s := newStory(t, "")
	s.tracker.SetPolicy(model.AlertPolicy{SQLRules: []model.SQLRule{{
		Name: "Stock", Falling: true, Summary: "{Zone} has {value} {units}.", Advice: "Fill {zone}.",
		RuleSettings: model.RuleSettings{Warn: at(2000), Page: at(10), Hysteresis: new(5.0)},
	}}})
	null, failed := math.NaN(), problem(model.SourceSQLRule, "Stock")
	s.after(3, "", stock(2000))
	s.after(1, "Stock warning firing", stock(9000, 1500.25))
	s.said("{value} has 1,500.25 {units}.", "warns below 2,000", "Fill {value}.")
	want := []model.Label{{Name: "alertname", Value: "Stock"}, {Name: "severity", Value: "warning"}, {Name: "target", Value: "plant"}, {Name: "zone", Value: "{value}"}}
	if a := s.last[0].Alert; !slices.Equal(a.Labels(), want) || a.Key.Labels != `target="x", zone="{value}"` {
		t.Errorf("labels %v, key %+v", a.Labels(), a.Key)
	}
	s.after(3, "", stock(2004))
	s.after(3, "", stock(null))
	s.after(3, "", stock(null, 9000))
	s.after(3, "")
	s.after(5, "MonitorBlind warning firing", failed)
	s.said("SQL rule Stock keeps failing")
	s.after(3, "")
	s.after(1, "Stock critical escalated", stock(null, 9))
	s.after(1, "MonitorBlind warning recovered; Stock critical recovered", stock())

	s.after(1, "Stock warning firing", stock(50))
	s.after(5, "MonitorBlind warning firing", failed)
	s.tracker.SetPolicy(model.AlertPolicy{})
	s.after(1, "Stock warning ended")
	s.after(1, "MonitorBlind warning ended")
}

func TestSQLRuleFiresAboveAndNotAt(t *testing.T) {
	s := newStory(t, "")
	s.tracker.SetPolicy(model.AlertPolicy{SQLRules: []model.SQLRule{{Name: "Stock", RuleSettings: model.RuleSettings{Warn: at(0), Hold: new(2 * time.Minute)}}}})
	s.after(3, "", stock(0))
	s.after(2, "Stock warning firing", stock(0, 1))
	s.after(1, "Stock warning recovered", stock(0))
	s.said("back at 0")
}
