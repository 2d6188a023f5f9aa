package headroom_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestMain(m *testing.M) {
	// The command line can still choose another seed.
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// moment is everything about one sample that the properties vary.
type moment struct {
	Looks                                     []model.Look
	Rows, WALRate, LagSeconds                 float64
	WALBytes, Backlog, Retained, Dead, XIDAge int64
	DiskUsed                                  int64
	Connections                               int
}

const propertySessions = 16

func moments() *rapid.Generator[moment] {
	look := rapid.Custom(func(t *rapid.T) model.Look {
		busy := rapid.IntRange(0, propertySessions/2).Draw(t, "busy")
		running := rapid.IntRange(0, busy).Draw(t, "running")
		return model.Look{
			Busy: busy, Running: running, Client: rapid.IntRange(0, busy-running).Draw(t, "client"),
			Between: rapid.IntRange(0, propertySessions/2-1).Draw(t, "between"),
		}
	})
	return rapid.Custom(func(t *rapid.T) moment {
		size := func(name string, most int64) int64 { return rapid.Int64Range(0, most).Draw(t, name) }
		return moment{
			Looks: rapid.SliceOfN(look, 1, 6).Draw(t, "looks"),
			Rows:  float64(size("rows", 1e6)), WALRate: float64(size("rate", 100*mib)), LagSeconds: float64(size("lag", 7200)),
			WALBytes: size("wal", 20*gib), Backlog: size("backlog", 20*gib), Retained: size("retained", 20*gib),
			Dead: size("dead", 1e7), XIDAge: size("age", 2_147_483_647), DiskUsed: size("disk", 99*gib), Connections: int(size("connections", 600)),
		}
	})
}

func (m moment) apply(_ int, s *model.Sample) {
	s.Server.CPUs = 8
	s.Writers = &model.Writers{Sessions: propertySessions, Looks: m.Looks}
	s.Tables.Tables[0] = model.TableStats{Name: "readings", RowsPerSecond: &m.Rows, LiveTuples: 1e6, DeadTuples: m.Dead, OverdueDeadTuples: m.Dead}
	s.WAL.BytesPerSecond, s.WALFiles.Bytes = &m.WALRate, m.WALBytes
	s.Archiver = &model.Archiver{Enabled: true, BacklogBytes: m.Backlog}
	s.Replication.Replicas = []model.Replica{{Name: "r", LagSeconds: m.LagSeconds}}
	s.Slots.Slots = []model.Slot{{Name: "s", Active: true, RetainedBytes: m.Retained}}
	s.Wraparound.XIDAge, s.Connections.Used = m.XIDAge, m.Connections
	s.Disk = &model.Disk{TotalBytes: 100 * gib, FreeBytes: 100*gib - m.DiskUsed}
}

// past draws a history and some ceilings, and returns a way to play them afresh.
func past(t *rapid.T) func() *script {
	history := rapid.SliceOfN(moments(), 1, 12).Draw(t, "history")
	ceilings := rapid.SampledFrom([]model.Ceilings{{}, {RowsPerSecond: 8e5, WALBytesPerSecond: 80 * mib, DeadTupleRatio: 0.9, WALBytes: 30 * gib}}).Draw(t, "ceilings")
	return func() *script {
		s := newScript(ceilings)
		s.play(len(history), func(i int, sample *model.Sample) { history[i].apply(i, sample) })
		return s
	}
}

func TestHeadroomStaysBetweenZeroAndAHundred(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := past(t)().last
		if !(*h.Percent >= 0 && *h.Percent <= 100) {
			t.Fatalf("headroom is %v", *h.Percent)
		}
		for _, limit := range h.Limits {
			if !(*limit.UsedRatio >= 0 && *limit.UsedRatio <= 1) || limit.ExhaustedInSeconds != nil && !(*limit.ExhaustedInSeconds >= 0) {
				t.Fatalf("%+v", limit)
			}
		}
	})
}

func TestMoreLoadNeverRaisesHeadroom(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		replay, light := past(t), moments().Draw(t, "now")
		heavy := light
		heavy.Looks = slices.Clone(light.Looks)
		limit := rapid.SampledFrom([]model.LimitName{
			model.LimitWriters, model.LimitWAL, model.LimitReplicaLag, model.LimitSlots,
			model.LimitDeadTuples, model.LimitWraparound, model.LimitConnections, model.LimitDisk,
		}).Draw(t, "limit")
		switch limit {
		case model.LimitWriters:
			for i := range heavy.Looks {
				heavy.Looks[i].Busy++
				heavy.Looks[i].Running++
			}
		case model.LimitWAL:
			heavy.WALRate, heavy.Backlog = 2*light.WALRate, 2*light.Backlog
		case model.LimitReplicaLag:
			heavy.LagSeconds *= 2
		case model.LimitSlots:
			heavy.Retained *= 2
		case model.LimitDeadTuples:
			heavy.Dead *= 2
		case model.LimitWraparound:
			heavy.XIDAge *= 2
		case model.LimitConnections:
			heavy.Connections *= 2
		case model.LimitDisk:
			heavy.DiskUsed += gib
		}
		before, after := replay().play(1, light.apply).Limit(limit), replay().play(1, heavy.apply).Limit(limit)
		if *after.UsedRatio < *before.UsedRatio {
			t.Fatalf("%s fell from %v to %v", limit, *before.UsedRatio, *after.UsedRatio)
		}
	})
}

// driftAndRounding is how far one sample can move a steady figure: the baseline drifts, and ratios have three digits.
const driftAndRounding = 0.0011

func TestLessInformationNeverRaisesHeadroom(t *testing.T) {
	losses := map[model.Source]func(*model.Sample){
		model.SourceConnection:  func(s *model.Sample) { down(0, s) },
		model.SourceWriters:     func(s *model.Sample) { s.Writers = nil },
		model.SourceWAL:         func(s *model.Sample) { s.WAL = nil },
		model.SourceWALFiles:    func(s *model.Sample) { s.WALFiles = nil },
		model.SourceArchiver:    func(s *model.Sample) { s.Archiver = nil },
		model.SourceReplication: func(s *model.Sample) { s.Replication = nil },
		model.SourceSlots:       func(s *model.Sample) { s.Slots = nil },
		model.SourceTables:      func(s *model.Sample) { s.Tables = nil },
		model.SourceVacuum:      func(s *model.Sample) { s.Vacuum = nil },
		model.SourceWraparound:  func(s *model.Sample) { s.Wraparound = nil },
		model.SourceConnections: func(s *model.Sample) { s.Connections = nil },
		model.SourceDisk:        func(s *model.Sample) { s.Disk = nil },
	}
	rapid.Check(t, func(t *rapid.T) {
		// The server stays as it is, so that nothing but the loss can move the figure.
		replay, steady := past(t), moments().Draw(t, "now")
		for source, lose := range losses {
			s := replay()
			before := s.play(50, steady.apply)
			after := s.play(1, func(i int, sample *model.Sample) {
				steady.apply(i, sample)
				lose(sample)
				sample.Problems = []model.Problem{{Source: source}}
			})
			for _, limit := range before.Limits {
				if now := after.Limit(limit.Name); now == nil || *now.UsedRatio < *limit.UsedRatio-driftAndRounding {
					t.Fatalf("without %s, %s went from %v to %+v", source, limit.Name, *limit.UsedRatio, now)
				}
			}
			if after.Complete {
				t.Fatalf("without %s, the answer is called complete", source)
			}
		}
	})
}
