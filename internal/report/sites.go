package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const mostSitesShown = 10

func sites(out io.Writer, all []model.Site, showAll bool) {
	if len(all) == 0 {
		return
	}
	counts := map[model.SiteState]int{}
	for _, site := range all {
		counts[site.State]++
	}
	var totals []string
	for _, state := range model.SiteStates() {
		if counts[state] > 0 {
			totals = append(totals, paint(siteVerdict(state), human.Count(counts[state])+" "+stateWords(state)))
		}
	}
	fmt.Fprintf(out, "\n%s: %s\n", human.Plural(len(all), "site"), strings.Join(totals, ", "))

	shown := worstFirst(all)
	notLive := len(all) - counts[model.SiteLive]
	if !showAll {
		shown = shown[:min(notLive, mostSitesShown)]
	}
	var rows [][]string
	for _, site := range shown {
		state := stateWords(site.State)
		if site.ClockAheadSeconds != nil {
			state += ", " + human.Seconds(*site.ClockAheadSeconds) + " ahead"
		}
		rows = append(rows, []string{
			site.ID, paint(siteVerdict(site.State), state), known(site.SilenceSeconds, human.Seconds),
			human.Seconds(site.SilentAfterSeconds), known(site.ReplayLagSeconds, human.Seconds), site.Table,
		})
	}
	table(out, []string{"SITE", "STATE", "SILENCE", "ALLOWED", "REPLAY LAG", "TABLE"}, rows)
	if hidden := notLive - len(shown); hidden > 0 {
		fmt.Fprintf(out, "and %s more; --sites lists them all\n", human.Count(hidden))
	}
}

func worstFirst(all []model.Site) []model.Site {
	states := model.SiteStates()
	return slices.SortedStableFunc(slices.Values(all), func(a, b model.Site) int {
		return cmp.Or(cmp.Compare(slices.Index(states, a.State), slices.Index(states, b.State)), cmp.Compare(severity(b), severity(a)))
	})
}

// severity orders the sites that share a state.
func severity(site model.Site) float64 {
	switch site.State {
	case model.SiteSilent:
		return or(site.SilenceSeconds, 0)
	case model.SiteReplaying:
		return or(site.ReplayLagSeconds, 0)
	default:
		return or(site.ClockAheadSeconds, 0)
	}
}

func stateWords(state model.SiteState) string { return strings.ReplaceAll(string(state), "_", " ") }

func siteVerdict(state model.SiteState) model.Verdict {
	switch state {
	case model.SiteLive:
		return model.VerdictOK
	case model.SiteUnknown:
		return model.VerdictUnknown
	default:
		return model.VerdictWarning
	}
}
