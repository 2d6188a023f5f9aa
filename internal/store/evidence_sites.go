package store

import (
	"cmp"
	"slices"

	"github.com/ingestguard/ingestguard/internal/model"
)

// tableEvidence names only the sites of a table that stand out, and counts the rest.
type tableEvidence struct {
	Name string `json:"name"`
	// Healthy sites are live, recent and not behind. Unknown ones are counted only
	// where no site is healthy, so that a site that is not named has just one possible state.
	Healthy int `json:"healthy,omitempty"`
	Unknown int `json:"unknown,omitempty"`
	// These have an entry for each named site, since like values side by side compress
	// well. The figures are whole seconds, or notKnown.
	IDs     []string          `json:"ids,omitempty"`
	States  []model.SiteState `json:"states,omitempty"`
	Silence []int64           `json:"silence,omitempty"`
	After   []int64           `json:"after,omitempty"`
	Lag     []int64           `json:"lag,omitempty"`
	Ahead   []int64           `json:"ahead,omitempty"`
}

const notKnown = -1

func healthy(site *model.Site, interval float64) bool {
	return site.State == model.SiteLive &&
		(site.SilenceSeconds == nil || *site.SilenceSeconds <= site.SilentAfterSeconds/2) &&
		(site.ReplayLagSeconds == nil || *site.ReplayLagSeconds < max(interval, 1))
}

func condenseSites(sites []model.Site, interval float64) (tables []*tableEvidence) {
	byName := map[string]*tableEvidence{}
	for i := range sites {
		site := &sites[i]
		if byName[site.Table] == nil {
			byName[site.Table] = &tableEvidence{Name: site.Table}
			tables = append(tables, byName[site.Table])
		}
		if healthy(site, interval) {
			byName[site.Table].Healthy++
		}
	}
	for i := range sites {
		site := &sites[i]
		if healthy(site, interval) {
			continue
		}
		t := byName[site.Table]
		if site.State == model.SiteUnknown && t.Healthy == 0 {
			t.Unknown++
			continue
		}
		t.IDs, t.States = append(t.IDs, site.ID), append(t.States, site.State)
		t.Silence, t.After = append(t.Silence, whole(site.SilenceSeconds)), append(t.After, whole(&site.SilentAfterSeconds))
		t.Lag, t.Ahead = append(t.Lag, whole(site.ReplayLagSeconds)), append(t.Ahead, whole(site.ClockAheadSeconds))
	}
	return tables
}

func whole(seconds *float64) int64 {
	if seconds == nil {
		return notKnown
	}
	return int64(*seconds)
}

func figure(column []int64, i int) *float64 {
	if i >= len(column) || column[i] == notKnown {
		return nil
	}
	return new(float64(column[i]))
}

// roll rebuilds one target's sites from sample to sample. It gives the counted
// sites the ids that were named before, so that their alerts can recover.
type roll struct {
	// named has, for each table and id, the last sample that named it.
	named  map[string]map[string]int
	sample int
	sites  []model.Site
}

func (r *roll) expand(tables []*tableEvidence) []model.Site {
	if r.named == nil {
		r.named = map[string]map[string]int{}
	}
	r.sample++
	r.sites = r.sites[:0]
	for _, t := range tables {
		if r.named[t.Name] == nil {
			r.named[t.Name] = map[string]int{}
		}
		r.addNamed(t)
		r.addCounted(t)
	}
	return r.sites
}

func (r *roll) addNamed(t *tableEvidence) {
	for i, id := range t.IDs[:min(len(t.IDs), len(t.States), len(t.After))] {
		r.named[t.Name][id] = r.sample
		r.sites = append(r.sites, model.Site{
			ID: id, Table: t.Name, State: t.States[i], SilentAfterSeconds: float64(t.After[i]),
			SilenceSeconds: figure(t.Silence, i), ReplayLagSeconds: figure(t.Lag, i), ClockAheadSeconds: figure(t.Ahead, i),
		})
	}
}

func (r *roll) addCounted(t *tableEvidence) {
	site, left := model.Site{Table: t.Name, State: model.SiteLive, ReplayLagSeconds: new(0.0)}, t.Healthy
	if left == 0 {
		site, left = model.Site{Table: t.Name, State: model.SiteUnknown}, t.Unknown
	}
	named := r.named[t.Name]
	var earlier []string
	for id, sample := range named {
		if sample != r.sample {
			earlier = append(earlier, id)
		}
	}
	if len(earlier) > left {
		// Some were forgotten, and nothing says which: those named longest ago matter least.
		slices.SortFunc(earlier, func(a, b string) int { return cmp.Or(named[b]-named[a], cmp.Compare(a, b)) })
		for _, id := range earlier[left:] {
			delete(named, id)
		}
	}
	for i := range left {
		if site.ID = ""; i < len(earlier) {
			site.ID = earlier[i]
		}
		r.sites = append(r.sites, site)
	}
}
