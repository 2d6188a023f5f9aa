package headroom_test

import (
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestSteadyConnectionsAreNoAlarm(t *testing.T) {
	wantCalm(t, newScript(model.Ceilings{}).play(60, func(_ int, s *model.Sample) { s.Connections.Used = 500 }))
}

func TestAPoolOpeningIsNoTrend(t *testing.T) {
	s := newScript(model.Ceilings{})
	s.play(50, unchanged)
	for range 60 {
		wantCalm(t, s.play(1, func(_ int, s *model.Sample) { s.Connections.Used = 400 }))
	}
}

func TestLeakingConnectionsPageWithTheTimeLeft(t *testing.T) {
	h := newScript(model.Ceilings{}).play(10, func(i int, s *model.Sample) { s.Connections.Used = 20 * (i + 1) })
	wantBinding(t, h, model.LimitConnections, model.VerdictCritical)
	wantLeft(t, h, 20*time.Minute)
}

func TestALeakOfLessThanOneASampleIsSeen(t *testing.T) {
	h := newScript(model.Ceilings{}).play(50, func(i int, s *model.Sample) { s.Connections.Used = 400 + i/3 })
	wantLeft(t, h, (600-416)*3*time.Minute)
}

func TestBeingRefusedASlotIsTheConnectionsLimit(t *testing.T) {
	h := newScript(model.Ceilings{}).play(1, func(i int, s *model.Sample) {
		down(i, s)
		s.Up, s.SlotRefused = true, true
	})
	wantBinding(t, h, model.LimitConnections, model.VerdictCritical)
}

func TestConfiguredCeilingsCanBeCheckedByHand(t *testing.T) {
	h := newScript(model.Ceilings{
		RowsPerSecond: 2000, WALBytesPerSecond: 4 * mib, ReplicaLag: 100 * time.Second, DeadTupleRatio: 0.25,
		TransactionAge: 10_000, Connections: 50, DiskBytes: 100 * gib,
	}).play(5, func(_ int, s *model.Sample) {
		s.Replication.Replicas = []model.Replica{{Name: "r", LagSeconds: 30}}
		s.Tables.Tables[0].LiveTuples, s.Tables.Tables[0].DeadTuples = 900, 100
		s.Disk = &model.Disk{TotalBytes: 100 * gib, FreeBytes: 65 * gib}
	})
	for name, want := range map[model.LimitName]float64{
		model.LimitWriters: 0.5, model.LimitWAL: 0.25, model.LimitReplicaLag: 0.3, model.LimitDeadTuples: 0.4,
		model.LimitWraparound: 0.1, model.LimitConnections: 0.2, model.LimitDisk: 0.35,
	} {
		if limit := h.Limit(name); *limit.UsedRatio != want || limit.Assumed {
			t.Errorf("%s is %v (assumed: %v), want %v", name, *limit.UsedRatio, limit.Assumed, want)
		}
	}
}

func TestWALFillingMaxWALSizeIsHealthy(t *testing.T) {
	wantCalm(t, newScript(model.Ceilings{}).play(8, func(i int, s *model.Sample) {
		s.WALFiles.Bytes, s.WAL.BytesPerSecond = int64(i+1)*128*mib, new(20.0*mib)
	}))
}

func TestAFailingArchiverWarnsAndThenPages(t *testing.T) {
	s, backlog := newScript(model.Ceilings{}), int64(0)
	failing := func(_ int, s *model.Sample) {
		backlog += 64 * mib
		s.Archiver = &model.Archiver{Enabled: true, Failing: true, BacklogBytes: backlog, BytesPerSecond: new(0.0)}
		s.WALFiles.Bytes = max(gib, backlog)
	}
	wantBinding(t, s.play(12, failing), model.LimitWAL, model.VerdictWarning)
	wantText(t, s.last.Limit(model.LimitWAL).Advice, "archive_command")
	wantBinding(t, s.play(224, failing), model.LimitWAL, model.VerdictCritical)
	wantLeft(t, s.last, 20*time.Minute)
}

func TestASlowArchiverSetsTheSustainableRate(t *testing.T) {
	s := newScript(model.Ceilings{})
	archiving := func(written, archived float64, backlog func(int) int64) func(int, *model.Sample) {
		return func(i int, s *model.Sample) {
			s.WAL.BytesPerSecond = &written
			s.Archiver = &model.Archiver{Enabled: true, BacklogBytes: backlog(i), BytesPerSecond: &archived}
		}
	}
	none := func(int) int64 { return 0 }
	s.play(10, archiving(5*mib, 4*mib, func(i int) int64 { return int64(i) * 60 * mib }))
	if got := *s.play(10, archiving(2*mib, 2*mib, none)).Limit(model.LimitWAL).UsedRatio; got != 0.5 {
		t.Errorf("at half the archiver's pace the ratio is %v", got)
	}
	wantCalm(t, s.play(10, archiving(8*mib, 8*mib, none)))
}

func TestAnAbandonedSlotBindsRatherThanTheWALThatItHolds(t *testing.T) {
	h := newScript(model.Ceilings{}).play(20, func(i int, s *model.Sample) {
		held := int64(i+1) * 100 * mib
		s.Slots.Slots = []model.Slot{{Name: "o'ld", RetainedBytes: held, SafeBytes: new(3000*mib - held)}}
		s.WALFiles.Bytes = max(gib, held)
	})
	wantBinding(t, h, model.LimitSlots, model.VerdictCritical)
	wantLeft(t, h, 10*time.Minute)
	wantText(t, h.Limit(model.LimitSlots).Advice, "pg_drop_replication_slot('o''ld')")
}

func TestALostSlotIsCritical(t *testing.T) {
	h := newScript(model.Ceilings{}).play(1, func(_ int, s *model.Sample) { s.Slots.Slots = []model.Slot{{Name: "s", Lost: true}} })
	wantBinding(t, h, model.LimitSlots, model.VerdictCritical)
}

func TestPausedReplayWarnsAndThenPages(t *testing.T) {
	s, lag := newScript(model.Ceilings{}), 0.0
	paused := func(_ int, s *model.Sample) {
		lag += 60
		s.Replication.Replicas = []model.Replica{{Name: "r", LagSeconds: lag, ReplayBytesPerSecond: new(0.0)}}
	}
	wantBinding(t, s.play(7, paused), model.LimitReplicaLag, model.VerdictWarning)
	wantBinding(t, s.play(25, paused), model.LimitReplicaLag, model.VerdictCritical)
}

func TestADelayedReplicaDoesNotPage(t *testing.T) {
	h := newScript(model.Ceilings{}).play(60, func(_ int, s *model.Sample) {
		s.Replication.Replicas = []model.Replica{{Name: "r", LagSeconds: 4 * 3600}}
	})
	wantBinding(t, h, model.LimitReplicaLag, model.VerdictWarning)
}

func TestRoutineVacuumCyclesAreNoAlarm(t *testing.T) {
	s := newScript(model.Ceilings{})
	for i := range int64(60) {
		wantCalm(t, s.play(1, func(_ int, s *model.Sample) {
			dead := (i%8 + 1) * 40_000
			s.Tables.Tables[0].DeadTuples, s.Tables.Tables[0].OverdueDeadTuples = dead, max(0, dead-200_000)
		}))
	}
}

func TestATransactionThatPinsVacuumIsNamed(t *testing.T) {
	h := newScript(model.Ceilings{}).play(40, func(i int, s *model.Sample) {
		dead := int64(i+1) * 20_000
		s.Tables.Tables[0].DeadTuples, s.Tables.Tables[0].OverdueDeadTuples = dead+200_000, dead
		s.Vacuum.Holder = &model.VacuumHolder{Kind: model.HolderSession, Name: "4711", Age: dead, Seconds: new(60 * float64(i+1))}
	})
	wantBinding(t, h, model.LimitDeadTuples, model.VerdictWarning)
	wantText(t, h.Limit(model.LimitDeadTuples).Advice, "pg_terminate_backend(4711)")
}

func TestWraparoundCountsOnlyPastTheFreezeAge(t *testing.T) {
	aging := func(from int64) func(int, *model.Sample) {
		return func(i int, s *model.Sample) { s.Wraparound.XIDAge = from + int64(i)*1e6 }
	}
	if h := newScript(model.Ceilings{}).play(20, aging(170e6)); *h.Limit(model.LimitWraparound).UsedRatio != 0 || h.ExhaustedInSeconds != nil {
		t.Errorf("routine ageing counts: %s", h.Limit(model.LimitWraparound).Summary)
	}
	wantBinding(t, newScript(model.Ceilings{}).play(20, aging(1000e6)), model.LimitWraparound, model.VerdictCritical)
}

func TestAFillingDiskPagesAnHourAhead(t *testing.T) {
	h := newScript(model.Ceilings{}).play(11, func(i int, s *model.Sample) {
		s.Disk = &model.Disk{TotalBytes: 500 * gib, FreeBytes: int64(65-i) * gib}
	})
	wantBinding(t, h, model.LimitDisk, model.VerdictCritical)
	wantLeft(t, h, 55*time.Minute)
}

func TestOneFlatSampleDoesNotEndALeak(t *testing.T) {
	s, used := newScript(model.Ceilings{}), 200
	leaking := func(_ int, s *model.Sample) { used += 20; s.Connections.Used = used }
	s.play(6, leaking)
	wantBinding(t, s.play(1, func(_ int, s *model.Sample) { s.Connections.Used = used }), model.LimitConnections, model.VerdictCritical)
	for range 6 {
		wantBinding(t, s.play(1, leaking), model.LimitConnections, model.VerdictCritical)
	}
	wantCalm(t, s.play(1, unchanged))
}

func TestAPoolWarmingUpDoesNotPage(t *testing.T) {
	h := newScript(model.Ceilings{}).play(8, func(i int, s *model.Sample) { s.Connections.Used, s.Connections.Limit = 5+3*i, 97 })
	wantBinding(t, h, model.LimitConnections, model.VerdictWarning)
}
