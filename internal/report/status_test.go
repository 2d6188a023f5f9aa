package report

import (
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestTheFirstLineExplainsTheVerdict(t *testing.T) {
	silent := model.Alert{Name: "SiteSilent", Severity: model.SeverityWarning}
	low := model.Alert{Name: "HeadroomLow", Severity: model.SeverityWarning}
	for _, c := range []struct {
		percent float64
		alerts  []model.Alert
		want    string
	}{
		{100, []model.Alert{silent, silent}, "WARNING  plant: SiteSilent; headroom 100%, limited by wal"},
		{29.6, []model.Alert{low}, "WARNING  plant: headroom 29%, limited by wal"},
	} {
		var out strings.Builder
		Status(&out, model.Status{Targets: []*model.Snapshot{{
			Name: "plant", Up: true, Alerts: c.alerts,
			Headroom: model.Headroom{
				Percent: &c.percent, Binding: model.LimitWAL, Complete: true,
				Limits: []model.Limit{{Name: model.LimitWAL, State: model.LimitOK, UsedRatio: new(1 - c.percent/100)}},
			},
		}}}, StatusOptions{})
		if got, _, _ := strings.Cut(out.String(), "\n"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
