package headroom_test

import (
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
)

// steady gives every look the same sessions, on a server with that many processors.
func steady(cpus, rowsPerSecond float64, sessions int, look model.Look) func(int, *model.Sample) {
	return func(_ int, s *model.Sample) {
		s.Server.CPUs, s.Tables.Tables[0].RowsPerSecond = cpus, &rowsPerSecond
		s.Writers = &model.Writers{Sessions: sessions, Looks: make([]model.Look, 30)}
		for i := range s.Writers.Looks {
			s.Writers.Looks[i] = look
		}
	}
}

func TestAWriterThatNeverRestsIsFullEvenIfItsClientIsSlow(t *testing.T) {
	h := newScript(model.Ceilings{}).play(1, func(i int, s *model.Sample) {
		steady(8, 1000, 1, model.Look{Between: 1})(i, s)
		for i := range 15 {
			s.Writers.Looks[i] = model.Look{Busy: 1, Running: 1}
		}
	})
	wantBinding(t, h, model.LimitWriters, model.VerdictCritical)
}

func TestManyBusyWritersOnALargeServerAreNoAlarm(t *testing.T) {
	for _, cpus := range []float64{64, 0} {
		wantCalm(t, newScript(model.Ceilings{}).play(100, steady(cpus, 1e6, 200, model.Look{Busy: 13, Running: 12})))
	}
}

func TestSlowCommitsAloneRaiseNoAlert(t *testing.T) {
	h := newScript(model.Ceilings{}).play(100, steady(2, 5000, 200, model.Look{Busy: 10}))
	wantBinding(t, h, model.LimitWriters, model.VerdictOK)
}

func TestRowsThatGrowSlowShowASaturatedDisk(t *testing.T) {
	s := newScript(model.Ceilings{CPUs: 16})
	wantCalm(t, s.play(10, steady(0, 1e5, 500, model.Look{Busy: 2, Running: 1})))
	// Overload does not become normal, however long it lasts.
	h := s.play(5000, steady(0, 2e5, 500, model.Look{Busy: 40, Running: 2}))
	wantBinding(t, h, model.LimitWriters, model.VerdictCritical)
	wantText(t, h.Limit(model.LimitWriters).Summary, "10.0 times as long")
}

func TestReplayCountsOnlyThroughItsEffectAndTeachesNothing(t *testing.T) {
	s := newScript(model.Ceilings{RowsPerSecond: 4e5})
	before := s.play(10, steady(16, 1e5, 500, model.Look{Busy: 2, Running: 1}))
	learned := s.Memory().Writers
	during := s.play(10, steady(16, 9e5, 500, model.Look{Busy: 2, Running: 1, Replay: 4}))
	if *during.Percent != *before.Percent || s.Memory().Writers != learned {
		t.Errorf("%v%% became %v%%, and the baseline %+v became %+v", *before.Percent, *during.Percent, learned, s.Memory().Writers)
	}
}

func TestRowsFromUnrecognisedWritersAreNotGoodNews(t *testing.T) {
	h := newScript(model.Ceilings{}).play(3, steady(8, 1e5, 0, model.Look{Other: 4}))
	if limit := h.Limit(model.LimitWriters); limit.State != model.LimitUnknown {
		t.Errorf("got %+v", limit)
	}
}

func TestATransactionThatIsFedSlowlyIsNotBusy(t *testing.T) {
	wantCalm(t, newScript(model.Ceilings{}).play(5, steady(2, 10, 1, model.Look{Busy: 1, Client: 1})))
}
