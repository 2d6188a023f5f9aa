package report

import (
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestTheDigestPutsTheWorstFirst(t *testing.T) {
	at := time.Date(2027, 1, 2, 3, 4, 0, 0, time.UTC)
	title, body := Digest([]*model.Snapshot{
		{Name: "calm", Up: true, Headroom: model.Headroom{Percent: new(90.0)}},
		{Name: "plant", Up: true, Headroom: model.Headroom{Percent: new(60.0)}, Sites: []model.Site{
			{ID: "a", State: model.SiteLive},
			{ID: "b", State: model.SiteReplaying, ReplayLagSeconds: new(600.0)},
			{ID: "c", State: model.SiteSilent, SilenceSeconds: new(7200.0)},
		}},
	}, []model.Point{
		{Target: "calm", Up: true, Time: at, HeadroomPercent: new(85.0), Binding: model.LimitDisk},
		{Target: "plant", Up: true, Time: at, HeadroomPercent: new(22.0), Binding: model.LimitWriters},
		{Target: "plant"},
		{Target: "plant", Up: true, HeadroomPercent: new(60.0), Binding: model.LimitWAL},
	}, 24*time.Hour)
	const want = `plant: lowest headroom 22% (writers) at Jan 2 03:04 UTC. Now 60%.
Unreachable in 1 sample.
1 of 3 sites live.
• c: silent, 2h
• b: replaying, 10m

calm: lowest headroom 85% (disk) at Jan 2 03:04 UTC. Now 90%.`
	if title != "Ingest in the last 1d" || body != want {
		t.Errorf("got %s\n%s", title, body)
	}
}

func TestTheDigestDoesNotCountTheSitesOfADatabaseThatIsDown(t *testing.T) {
	_, body := Digest([]*model.Snapshot{{Name: "plant", Sites: []model.Site{{ID: "a", State: model.SiteUnknown}}}}, nil, time.Hour)
	if body != "plant: headroom was not measured.\nUnreachable now, so its limits and sites are unknown." {
		t.Error(body)
	}
}
