package headroom_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/headroom"
	"github.com/ingestguard/ingestguard/internal/model"
)

func TestLimitsThatDoNotApplyAreLeftOut(t *testing.T) {
	s := newScript(model.Ceilings{})
	if h := s.play(1, unchanged); !h.Complete {
		t.Errorf("incomplete: %+v", h)
	}
	for _, h := range []model.Headroom{s.last, s.play(1, down)} {
		for _, name := range []model.LimitName{model.LimitReplicaLag, model.LimitSlots, model.LimitDisk} {
			if h.Limit(name) != nil {
				t.Errorf("%s is listed", name)
			}
		}
	}
}

func TestNothingMeasuredGivesNoPercentage(t *testing.T) {
	h := newScript(model.Ceilings{}).play(1, down)
	if limit := h.Limit(model.LimitWriters); h.Percent != nil || h.Complete || limit.State != model.LimitUnknown || limit.UsedRatio != nil {
		t.Errorf("got %+v", h)
	}
}

// restart puts a new estimator in place, with only what the old one stored.
func (s *script) restart(t *testing.T) {
	stored, err := json.Marshal(s.Memory())
	var memory headroom.Memory
	if err != nil || json.Unmarshal(stored, &memory) != nil {
		t.Fatal("the memory does not survive JSON", err)
	}
	s.Estimator = headroom.New(time.Minute, model.Ceilings{}, memory)
}

func TestARestartDoesNotHideATrend(t *testing.T) {
	s := newScript(model.Ceilings{})
	s.play(10, func(i int, s *model.Sample) { s.Connections.Used = 20 * (i + 1) })
	s.restart(t)
	s.now = s.now.Add(-55 * time.Second)
	wantBinding(t, s.play(1, func(_ int, s *model.Sample) { s.Connections.Used = 200 }), model.LimitConnections, model.VerdictCritical)
}

func TestAFailedSourceKeepsItsLastValueAcrossARestart(t *testing.T) {
	s := newScript(model.Ceilings{})
	before := s.play(5, func(_ int, s *model.Sample) { s.Writers = writers(1, 0.8) })

	s.restart(t)

	after := s.play(3, func(_ int, s *model.Sample) {
		s.Writers, s.Problems = nil, []model.Problem{{Source: model.SourceWriters, Cause: "denied", Fix: "GRANT it"}}
	})
	limit := after.Limit(model.LimitWriters)
	if *after.Percent != *before.Percent || after.Complete || limit.State != model.LimitStale {
		t.Errorf("%v%% became %v%%, with %+v", *before.Percent, *after.Percent, limit)
	}
	wantText(t, limit.Advice, "GRANT it")
}

func streaming(replicas ...model.Replica) func(int, *model.Sample) {
	return func(_ int, s *model.Sample) { s.Replication.Replicas = replicas }
}

func TestAVanishedReplicaCountsUntilItIsForgotten(t *testing.T) {
	s := newScript(model.Ceilings{ReplicaLag: 100 * time.Second})
	s.play(3, streaming(model.Replica{Name: "a", Slot: "standby", LagSeconds: 50}))
	if h := s.play(1, unchanged); *h.Percent != 50 || h.Complete || h.Limit(model.LimitReplicaLag).State != model.LimitStale {
		t.Errorf("got %v%%, with %+v", *h.Percent, h.Limit(model.LimitReplicaLag))
	}
	wantBinding(t, s.play(20, unchanged), model.LimitReplicaLag, model.VerdictWarning)

	s.ForgetReplica("standby")
	if h := s.play(1, unchanged); !h.Complete || h.Limit(model.LimitReplicaLag) != nil {
		t.Errorf("after forgetting: %+v", h)
	}
}

func TestWhichReplicasAreMissing(t *testing.T) {
	slotted := func(slot string) model.Replica { return model.Replica{Name: "host-" + slot, Slot: slot} }
	for name, c := range map[string]struct {
		before, after []model.Replica
		want          []string
	}{
		"a replacement counts":      {[]model.Replica{{Name: "a"}, {Name: "b"}}, []model.Replica{{Name: "c"}, {Name: "a"}}, nil},
		"one of two is gone":        {[]model.Replica{{Name: "a"}, {Name: "b"}}, []model.Replica{{Name: "b"}}, []string{"a"}},
		"one moves to a slot":       {[]model.Replica{{Name: "a"}}, []model.Replica{slotted("s")}, nil},
		"a slot is only itself":     {[]model.Replica{slotted("s")}, []model.Replica{slotted("t"), {Name: "s"}}, []string{"s"}},
		"a slot moves to a machine": {[]model.Replica{slotted("s")}, []model.Replica{{Name: "new", Slot: "s"}}, nil},
	} {
		s := newScript(model.Ceilings{})
		s.play(1, streaming(c.before...))
		s.play(2, streaming(c.after...))
		s.play(1, down)
		if got := s.MissingReplicas(); !slices.Equal(got, c.want) {
			t.Errorf("%s: missing %q, want %q", name, got, c.want)
		}
	}
}

func TestAPromotionStartsAfresh(t *testing.T) {
	s := newScript(model.Ceilings{})
	s.play(3, streaming(model.Replica{Name: "a"}))
	if h := s.play(1, func(_ int, s *model.Sample) { s.Server.Lineage = "second" }); !h.Complete || len(s.MissingReplicas()) > 0 {
		t.Errorf("got %+v", h)
	}
}

func TestAStandbyThatReceivesNothingIsNotCaughtUp(t *testing.T) {
	h := newScript(model.Ceilings{}).play(12, func(_ int, s *model.Sample) {
		s.Server.Standby, s.Replication.Upstream = true, &model.Upstream{}
	})
	wantBinding(t, h, model.LimitReplicaLag, model.VerdictWarning)
	if h.Complete || h.Limit(model.LimitWriters) != nil {
		t.Errorf("got %+v", h)
	}
}
