package headroom_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/headroom"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

// script feeds an estimator a sample a minute, each a change to a healthy one.
type script struct {
	*headroom.Estimator
	now  time.Time
	last model.Headroom
}

func newScript(ceilings model.Ceilings) *script {
	return &script{Estimator: headroom.New(time.Minute, ceilings, headroom.Memory{}), now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func (s *script) play(samples int, change func(i int, sample *model.Sample)) model.Headroom {
	for i := range samples {
		s.now = s.now.Add(time.Minute)
		sample := healthy(s.now)
		change(i, &sample)
		s.last = s.Observe(sample)
	}
	return s.last
}

func unchanged(int, *model.Sample) {}

func down(_ int, s *model.Sample) {
	*s = model.Sample{At: s.At, Problems: []model.Problem{{Source: model.SourceConnection, Cause: "refused", Fix: "Start it."}}}
}

func healthy(at time.Time) model.Sample {
	return model.Sample{
		At: at, Up: true,
		Server:      &model.Server{Lineage: "first"},
		Writers:     writers(1, 0.1),
		WAL:         &model.WAL{BytesPerSecond: new(1.0 * mib), SegmentBytes: 16 * mib, MaxWALBytes: gib},
		WALFiles:    &model.WALFiles{Bytes: gib},
		Archiver:    &model.Archiver{},
		Replication: &model.Replication{},
		Slots:       &model.Slots{},
		Tables:      &model.Tables{Tables: []model.TableStats{{Name: "readings", RowsPerSecond: new(1000.0), LiveTuples: 1e6}}},
		Vacuum:      &model.Vacuum{NaptimeSeconds: 60},
		Wraparound:  &model.Wraparound{XIDAge: 1000, XIDFreezeAge: 200e6, MultixactFreezeAge: 400e6},
		Connections: &model.Connections{Used: 10, Limit: 600, Scope: "max_connections"},
	}
}

// writers are sessions that are all busy for the same share of the looks.
func writers(sessions int, share float64) *model.Writers {
	w := &model.Writers{Sessions: sessions, Looks: make([]model.Look, 30)}
	for i := range int(math.Round(30 * share)) {
		w.Looks[i] = model.Look{Busy: sessions, Running: sessions}
	}
	return w
}

func wantBinding(t *testing.T, h model.Headroom, name model.LimitName, verdict model.Verdict) {
	t.Helper()
	if h.Binding != name || model.HeadroomVerdict(*h.Percent) != verdict {
		t.Fatalf("headroom %v%% by %s, want %s by %s: %s", *h.Percent, h.Binding, verdict, name, h.Limit(name).Summary)
	}
}

func wantCalm(t *testing.T, h model.Headroom) {
	t.Helper()
	if *h.Percent < 60 {
		t.Fatalf("headroom %v%%: %s", *h.Percent, h.Limit(h.Binding).Summary)
	}
}

func wantLeft(t *testing.T, h model.Headroom, want time.Duration) {
	t.Helper()
	if h.ExhaustedInSeconds == nil {
		t.Fatalf("no time left is given, want %v", want)
	}
	if math.Abs(*h.ExhaustedInSeconds/want.Seconds()-1) > 0.1 {
		t.Fatalf("%v s left, want %v", *h.ExhaustedInSeconds, want)
	}
}

func wantText(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q does not have %q", text, part)
	}
}
