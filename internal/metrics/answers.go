package metrics

import "github.com/ingestguard/ingestguard/internal/model"

// agent writes what the agent knows of its own work on a target.
func (w writer) agent(s *model.Snapshot) {
	w.gauge("up", "1 if the database answered the last sample.").setFlag(s.Up)
	w.gauge("sample_timestamp_seconds", "When the last sample was taken or tried.").setTime(s.SampledAt)
	w.gauge("sample_interval_seconds", "The time between samples.").set(s.IntervalSeconds)

	problems := map[model.Source]float64{}
	for _, problem := range s.Problems {
		problems[problem.Source]++
	}
	failing := w.gauge("source_problems", "Problems in reading a source in the last sample; absent when it has none.", "source")
	for source, count := range problems {
		failing.set(count, string(source))
	}

	type kind struct{ name, severity string }
	alerts := map[kind]float64{}
	for _, alert := range s.Alerts {
		alerts[kind{alert.Name, string(alert.Severity)}]++
	}
	firing := w.gauge("alerts_firing", "The agent's own firing alerts.", "alert", "severity")
	for k, count := range alerts {
		firing.set(count, k.name, k.severity)
	}
}

func (w writer) headroom(h model.Headroom) {
	w.gauge("headroom_percent", "100 x (1 - the highest used ratio among the limits).").setKnown(h.Percent)
	w.gauge("headroom_complete", "1 if every limit was measured in the last sample.").setFlag(h.Complete)
	w.gauge("headroom_exhausted_in_seconds", "The shortest time left among the limits; absent when none is running out.").setKnown(h.ExhaustedInSeconds)
	used := w.gauge("limit_used_ratio", "How much of a limit is used, from 0 to 1; its last value while stale.", "limit")
	left := w.gauge("limit_exhausted_in_seconds", "Time until a growing limit reaches its ceiling.", "limit")
	binding := w.gauge("limit_binding", "1 for the limit that sets headroom.", "limit")
	measured := w.gauge("limit_measured", "1 if the limit was measured in the last sample, 0 if it is stale or unknown.", "limit")
	for _, limit := range h.Limits {
		name := string(limit.Name)
		used.setKnown(limit.UsedRatio, name)
		left.setKnown(limit.ExhaustedInSeconds, name)
		binding.setFlag(limit.Name == h.Binding, name)
		measured.setFlag(limit.State == model.LimitOK, name)
	}
}

func (w writer) sqlRules(results []model.SQLResult) {
	for _, result := range results {
		for _, row := range result.Rows {
			names, values := []string{"rule"}, []string{result.Name}
			for _, label := range row.Labels {
				names, values = append(names, label.Name), append(values, label.Value)
			}
			w.gauge("sql_rule_value", "The value in one row of a SQL rule's answer.", names...).setKnown(row.Value, values...)
		}
	}
}

func (w writer) sites(sites []model.Site) {
	silence := w.gauge("site_silence_seconds", "Time since a site's last row arrived.", "site", "table")
	lag := w.gauge("site_replay_lag_seconds", "How old a site's rows were when they arrived.", "site", "table")
	state := w.gauge("site_state", "Always 1; the label gives the site's state.", "site", "state", "table")
	counts := map[model.SiteState]float64{}
	for _, site := range sites {
		silence.setKnown(site.SilenceSeconds, site.ID, site.Table)
		lag.setKnown(site.ReplayLagSeconds, site.ID, site.Table)
		state.set(1, site.ID, string(site.State), site.Table)
		counts[site.State]++
	}
	totals := w.gauge("sites", "The number of sites in each state.", "state")
	for _, state := range model.SiteStates() {
		totals.set(counts[state], string(state))
	}
}
