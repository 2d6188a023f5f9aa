package alerts

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Whatever the samples, and wherever restarts fall, people hear of each alert
// once, hear of its end once, and the saved state is what they believe.
func TestWhatWasToldIsWhatIsSaved(t *testing.T) {
	conditions := []edit{
		down, headroom(5), headroom(17), headroom(25), headroom(33), problem(model.SourceSites, ""), problem(model.SourceWAL, ""),
		limit(model.LimitDisk, model.LimitStale, 0.9), limit(model.LimitDisk, model.LimitOK, 0.9),
		sites("SSSL"), sites("LLLL"), sites("?N?S"), sites("L"),
	}
	random := rand.New(rand.NewPCG(1, 2))
	tracker, told, saved, events := newTracker(), map[Key]bool{}, map[Key]Record{}, map[Event]int{}
	var edits []edit
	for sample := range 20_000 {
		if random.IntN(4) == 0 {
			edits = []edit{conditions[random.IntN(len(conditions))], conditions[random.IntN(len(conditions))]}
		}
		if random.IntN(20) == 0 {
			tracker = newTracker()
			for key, record := range saved {
				tracker.subjects[key] = &tracked{record: &record}
			}
		}
		snapshot := snapshotAt(sample, edits...)
		out := tracker.step(defaultRules(), snapshot)
		for _, c := range out.changes {
			if told[c.alert.Key] == (c.event == Fired) || !snapshot.Up && c.alert.Name != DatabaseUnreachable {
				t.Fatalf("sample %d: unexpected %s of %+v", sample, c.event, c.alert)
			}
			told[c.alert.Key] = !c.event.Closes()
			events[c.event]++
		}
		for _, record := range out.put {
			saved[record.Key] = *record
		}
		for _, key := range out.deleted {
			delete(saved, key)
		}
		maps.DeleteFunc(told, func(_ Key, firing bool) bool { return !firing })
		if !maps.EqualFunc(told, saved, func(bool, Record) bool { return true }) {
			t.Fatalf("sample %d: told %v, saved %v", sample, told, saved)
		}
	}
	if len(events) != 4 {
		t.Errorf("the samples did not reach every event: %v", events)
	}
}
