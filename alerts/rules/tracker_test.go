package rules

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Whatever the samples, and wherever restarts fall, people hear of each alert
// once, hear of its end once, and the saved state is what they believe.
func TestWhatWasToldIsWhatIsSaved(t *testing.T) {
	conditions := []edit{
		down, headroom(5), headroom(17), headroom(25), headroom(33), problem(model.SourceSites, ""), problem(model.SourceWAL, ""),
		limit(model.LimitDisk, model.LimitStale, 0.9), limit(model.LimitDisk, model.LimitOK, 0.9),
		sites("SSSL"), sites("LLLL"), sites("?N?S"), sites("L"), sites("SLLL"), timeLeft(model.LimitDisk, 0.9, 50),
	}
	policy := model.AlertPolicy{Changes: []model.RuleChange{change(ExhaustionNear, "", model.RuleSettings{Page: at(7200), Hold: new(time.Minute)})}}
	random := rand.New(rand.NewPCG(1, 2))
	tracker, told, saved, events := NewTracker(policy, nil), map[Key]bool{}, map[Key]Record{}, map[Event]int{}
	var edits []edit
	for sample := range 20_000 {
		if random.IntN(4) == 0 {
			edits = []edit{conditions[random.IntN(len(conditions))], conditions[random.IntN(len(conditions))]}
		}
		if random.IntN(20) == 0 {
			tracker = NewTracker(policy, slices.Collect(maps.Values(saved)))
		}
		snapshot := snapshotAt(sample, edits...)
		out := tracker.Step(snapshot)
		for _, c := range out.Changes {
			if c.Covered {
				if told[c.Alert.Key] {
					t.Fatalf("sample %d: covered after it was announced: %+v", sample, c)
				}
				continue
			}
			if told[c.Alert.Key] == (c.Event == Fired) || !snapshot.Up && c.Alert.Name != DatabaseUnreachable {
				t.Fatalf("sample %d: unexpected %s of %+v", sample, c.Event, c.Alert)
			}
			told[c.Alert.Key] = !c.Event.Closes()
			events[c.Event]++
		}
		for _, record := range out.Put {
			saved[record.Key] = record
		}
		for _, key := range out.Deleted {
			delete(saved, key)
		}
		maps.DeleteFunc(told, func(_ Key, firing bool) bool { return !firing })
		announced := maps.Clone(saved)
		maps.DeleteFunc(announced, func(_ Key, r Record) bool { return r.Covered })
		if len(saved) != len(tracker.Firing()) || !maps.EqualFunc(told, announced, func(bool, Record) bool { return true }) {
			t.Fatalf("sample %d: told %v, saved %v", sample, told, saved)
		}
	}
	if len(events) != 5 {
		t.Errorf("the samples did not reach every event: %v", events)
	}
}

func TestEndAll(t *testing.T) {
	s := newStory(t, "")
	s.after(1, "FleetSilent critical firing", sites("SSSL"))
	s.run(1, "FleetSilent critical ended", func(now *model.Snapshot) Outcome {
		out := s.tracker.EndAll("Gone.", now.SampledAt)
		if len(out.Deleted) != 4 {
			t.Errorf("deleted %v", out.Deleted)
		}
		return out
	})
	s.firing(0)
}

func TestBacktest(t *testing.T) {
	b := NewBacktest(model.AlertPolicy{})
	for i, fleet := range []string{"LLLL", "SLLL", "SSSS", "LLLL", "LLLL", "LSLL", "LSLL"} {
		b.Step(snapshotAt(i, sites(fleet)))
	}
	episodes, covered := b.Result()
	var got []string
	for _, e := range episodes {
		got = append(got, fmt.Sprintf("%d %s %s %s %v %t", e.StartsAt.Minute(), e.Name, e.Severity, e.Subject, e.Seconds, e.EndsAt != nil))
	}
	want := []string{"1 SiteSilent warning s0 120 true", "2 FleetSilent critical  120 true", "5 SiteSilent warning s1 60 false"}
	if !slices.Equal(got, want) || covered != 3 {
		t.Errorf("got %q and %d covered", got, covered)
	}
}
