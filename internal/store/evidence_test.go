package store

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

func siteIn(id int, state model.SiteState, silence, lag float64) model.Site {
	site := model.Site{ID: fmt.Sprintf("site-%05d", id), Table: "readings", State: state, SilentAfterSeconds: 300}
	if state != model.SiteUnknown && state != model.SiteNeverSeen {
		site.SilenceSeconds, site.ReplayLagSeconds = &silence, &lag
	}
	if state == model.SiteClockSkew {
		site.ClockAheadSeconds = new(900.0)
	}
	return site
}

// troubled has, by chance, each kind of trouble that a rule knows.
func troubled(random *rand.Rand) model.Snapshot {
	sometimes := func() bool { return random.IntN(4) == 0 }
	s := model.Snapshot{Name: "plant", IntervalSeconds: 60, Up: random.IntN(10) > 0}
	s.Headroom.Limits = []model.Limit{{
		Name: model.LimitDisk, State: model.LimitOK, UsedRatio: new(random.Float64()), ExhaustedInSeconds: new(random.Float64() * 120_000),
	}}
	if sometimes() {
		s.Headroom.Limits[0].State, s.Problems = model.LimitStale, []model.Problem{{Source: model.SourceDisk}}
	}
	s.Sample.Replication = &model.Replication{Replicas: []model.Replica{{Name: "dr"}}}
	if sometimes() {
		s.Sample.Replication.Replicas, s.MissingReplicas = nil, []string{"dr"}
	}
	if !sometimes() {
		s.Sample.Slots = &model.Slots{Slots: []model.Slot{{Name: "cdc", Lost: sometimes()}}}
	}
	job := model.Job{ID: 1000, State: model.JobOK, Failures: 1, LastSuccess: new(minute(random.IntN(2)))}
	if sometimes() {
		job.State = model.JobFailing
	}
	s.Sample.Timescale = &model.Timescale{Jobs: []model.Job{job}}
	s.SQLResults = []model.SQLResult{{Name: "Own", Known: !sometimes(), Rows: []model.SQLRow{
		{Labels: []model.Label{{Name: "zone", Value: "north"}}, Value: new([]float64{0, 5, math.NaN(), math.Inf(1)}[random.IntN(4)])},
	}}}
	kinds := []model.Site{
		siteIn(0, model.SiteLive, 1, 0), siteIn(0, model.SiteSilent, 400, 0), siteIn(0, model.SiteUnknown, 0, 0), siteIn(0, model.SiteLive, 280, 0),
		siteIn(0, model.SiteReplaying, 1, 7200), siteIn(0, model.SiteClockSkew, 1, 0), siteIn(0, model.SiteNeverSeen, 0, 0),
	}
	most := kinds[random.IntN(4)]
	for id := range 60 {
		site := most
		if sometimes() {
			site = kinds[random.IntN(len(kinds))]
		}
		site.ID = fmt.Sprint("site-", id)
		s.Sites = append(s.Sites, site)
	}
	return s
}

func TestEvidenceFiresWhatTheSamplesFired(t *testing.T) {
	s, err := OpenMemory()
	check(t, err)
	defer s.Close()
	policy := model.AlertPolicy{SQLRules: []model.SQLRule{{Name: "Own", RuleSettings: model.RuleSettings{Warn: &model.Threshold{Value: 1}}}}}
	live, replayed := rules.NewBacktest(policy), rules.NewBacktest(policy)
	random := rand.New(rand.NewPCG(3, 4))
	var snapshot model.Snapshot
	for n := range 600 {
		if n == 0 || random.IntN(12) == 0 {
			snapshot = troubled(random)
		}
		snapshot.SampledAt = minute(n)
		live.Step(&snapshot)
		check(t, s.AddEvidence(&snapshot))
	}
	check(t, s.ReplayEvidence(time.Time{}, replayed.Step))
	want, _ := live.Result()
	got, _ := replayed.Result()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the replay differs (-live +replayed):\n%.3000s", diff)
	}
	fired := map[string]bool{rules.DeliveryFailing: true}
	for _, episode := range want {
		fired[episode.Name] = true
	}
	if len(fired) != len(model.RuleKinds())+1 {
		t.Errorf("the samples did not reach every rule: %v", fired)
	}
}

func TestEvidenceIsBoundedByBytesAndAge(t *testing.T) {
	s := open(t, Open, t.TempDir())
	kept := func(since time.Time) (minutes []int) {
		check(t, s.ReplayEvidence(since, func(snapshot *model.Snapshot) { minutes = append(minutes, snapshot.SampledAt.Minute()) }))
		return minutes
	}
	data, err := condense(sample("plant", 0)).encode()
	check(t, err)
	for n := range 10 {
		check(t, s.addEvidence(sample("plant", n), int64(4*(len(data)+len("plant")+evidenceOverhead))))
	}
	got := [][]int{kept(time.Time{}), kept(minute(9))}
	for _, before := range []int{8, 30} {
		check(t, s.PruneEvidence(minute(before)))
		got = append(got, kept(time.Time{}))
	}
	if want := [][]int{{6, 7, 8, 9}, {9}, {8, 9}, nil}; !cmp.Equal(got, want) {
		t.Errorf("kept %v, want %v", got, want)
	}
}

func BenchmarkEvidence(b *testing.B) {
	for _, state := range []model.SiteState{model.SiteLive, model.SiteSilent} {
		snapshot := troubled(rand.New(rand.NewPCG(1, 2)))
		snapshot.Sites = nil
		random := rand.New(rand.NewPCG(1, 2))
		for id := range 10_000 {
			snapshot.Sites = append(snapshot.Sites, siteIn(id, state, 60*random.Float64(), 2*random.Float64()))
		}
		b.Run(string(state), func(b *testing.B) {
			var size int
			for b.Loop() {
				data, err := condense(&snapshot).encode()
				if err != nil {
					b.Fatal(err)
				}
				size = len(data)
			}
			b.ReportMetric(float64(size), "bytes/sample")
		})
	}
}
