package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const mostSitesInDigest = 5

// Digest sums up the time since the last one in plain text, the worst target first.
func Digest(snapshots []*model.Snapshot, history []model.Point, period time.Duration) (title, body string) {
	lowest, down := map[string]model.Point{}, map[string]int{}
	for _, p := range history {
		if !p.Up {
			down[p.Target]++
		}
		if low, seen := lowest[p.Target]; p.HeadroomPercent != nil && (!seen || byHeadroom(p, low) < 0) {
			lowest[p.Target] = p
		}
	}
	snapshots = slices.Clone(snapshots)
	slices.SortStableFunc(snapshots, func(a, b *model.Snapshot) int { return byHeadroom(lowest[a.Name], lowest[b.Name]) })

	var paragraphs []string
	for _, s := range snapshots {
		lines := []string{s.Name + ": headroom was not measured."}
		if low, seen := lowest[s.Name]; seen {
			lines[0] = fmt.Sprintf("%s: lowest headroom %.0f%% (%s) at %s.", s.Name, *low.HeadroomPercent, low.Binding, low.Time.UTC().Format("Jan 2 15:04 MST"))
		}
		if percent := s.Headroom.Percent; s.Up && percent != nil {
			lines[0] += fmt.Sprintf(" Now %.0f%%.", *percent)
		}
		if down[s.Name] > 0 {
			lines = append(lines, "Unreachable in "+human.Plural(down[s.Name], "sample")+".")
		}
		if !s.Up {
			paragraphs = append(paragraphs, strings.Join(append(lines, "Unreachable now, so its limits and sites are unknown."), "\n"))
			continue
		}
		for _, limit := range s.Headroom.Limits {
			if limit.ExhaustedInSeconds != nil {
				lines = append(lines, fmt.Sprintf("%s runs out in %s.", limit.Name, human.Seconds(*limit.ExhaustedInSeconds)))
			}
		}
		if len(s.Alerts) > 0 {
			lines = append(lines, human.Plural(len(s.Alerts), "alert")+" firing.")
		}
		paragraphs = append(paragraphs, strings.Join(append(lines, digestSites(s.Sites)...), "\n"))
	}
	return "Ingest in the last " + human.Seconds(period.Seconds()), strings.Join(paragraphs, "\n\n")
}

func digestSites(all []model.Site) []string {
	if len(all) == 0 {
		return nil
	}
	worst := slices.DeleteFunc(worstFirst(all), func(site model.Site) bool { return site.State == model.SiteLive })
	lines := []string{fmt.Sprintf("%s of %s live.", human.Count(len(all)-len(worst)), human.Plural(len(all), "site"))}
	for _, site := range worst[:min(len(worst), mostSitesInDigest)] {
		line := "• " + site.ID + ": " + stateWords(site.State)
		if seconds := severity(site); seconds > 0 {
			line += ", " + human.Seconds(seconds)
		}
		lines = append(lines, line)
	}
	return lines
}
