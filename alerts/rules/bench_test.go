package rules

import (
	"fmt"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
)

// BenchmarkEvaluate times what the agent does for each sample: a step, and the list of what fires.
func BenchmarkEvaluate(b *testing.B) {
	var patterns model.AlertPolicy
	for i := range 20 {
		sites := model.Pattern(fmt.Sprintf([]string{"s%d*", "*%d"}[i/10], i%10))
		patterns.Changes = append(patterns.Changes,
			change(SiteSilent, sites, model.RuleSettings{Page: at(3600)}), change(ReplayLag, sites, model.RuleSettings{Warn: at(600)}))
	}
	measured := eachSite(model.SiteLive, func(site *model.Site) { site.SilenceSeconds, site.ReplayLagSeconds = new(1.0), new(1.0) })
	for _, size := range []int{10_000, 100_000} {
		live, silent := snapshotAt(0, fleetOf(0, size), measured), snapshotAt(0, fleetOf(size, 0))
		for _, c := range []struct {
			name          string
			policy        model.AlertPolicy
			before, timed *model.Snapshot
		}{
			{"live", model.AlertPolicy{}, live, live},
			{"silent", model.AlertPolicy{}, silent, silent},
			{"firing", model.AlertPolicy{}, live, silent},
			{"recovering", model.AlertPolicy{}, silent, live},
			{"patterns/live", patterns, live, live},
			{"patterns/firing", patterns, live, silent},
		} {
			b.Run(fmt.Sprint(size, "/", c.name), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					tracker := NewTracker(c.policy, nil)
					tracker.Step(c.before)
					b.StartTimer()
					tracker.Step(c.timed)
					tracker.Firing()
				}
			})
		}
	}
}
