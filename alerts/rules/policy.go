package rules

import (
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// mostRemembered bounds the sites whose settings are remembered, where ids keep changing.
const mostRemembered = 500_000

// targetRules lists a target's rules, each after those that can cover it.
func targetRules(policy model.AlertPolicy, interval time.Duration) []*rule {
	all := []*rule{
		unreachableRule(), headroomRule(), exhaustionRule(policy, interval), fleetRule(), silentRule(), lagRule(), skewRule(),
		replicaRule(), slotRule(), jobRule(), blindRule(policy),
	}
	for _, r := range all {
		r.tuning = newTuning(DefaultOf(r.name), policy, interval)
	}
	for _, own := range policy.SQLRules {
		all = append(all, sqlRule(own, interval))
	}
	return all
}

// tuning finds one rule's settings, for the target or for a site.
type tuning struct {
	// settings hold wherever no site pattern fits.
	settings *Settings
	base     Default
	interval time.Duration
	changes  []model.RuleChange
	// Matching patterns costs more than all else that is done for a site, so it is
	// done once. Both are nil without patterns.
	bySite, byMatches map[string]*Settings
}

func newTuning(base Default, policy model.AlertPolicy, interval time.Duration) tuning {
	t := tuning{base: base, interval: interval}
	for _, change := range policy.Changes {
		if change.Rule != base.Name {
			continue
		}
		t.changes = append(t.changes, change)
		if change.Sites != nil {
			t.bySite, t.byMatches = map[string]*Settings{}, map[string]*Settings{}
		}
	}
	t.settings = t.resolve(make([]byte, len(t.changes)))
	return t
}

func (t *tuning) of(site string) *Settings {
	if t.bySite == nil {
		return t.settings
	}
	if known := t.bySite[site]; known != nil {
		return known
	}
	matches := make([]byte, len(t.changes))
	for i, change := range t.changes {
		if change.Sites != nil && mayMatch(*change.Sites, site) && change.Sites.Matches(site) {
			matches[i] = 1
		}
	}
	settings := t.byMatches[string(matches)]
	if settings == nil {
		settings = t.resolve(matches)
		t.byMatches[string(matches)] = settings
	}
	if len(t.bySite) >= mostRemembered {
		clear(t.bySite)
	}
	t.bySite[site] = settings
	return settings
}

// mayMatch rules out most sites by a pattern's plain start and end, which is far cheaper than matching it.
func mayMatch(pattern model.Pattern, site string) bool {
	text := string(pattern)
	first := strings.IndexByte(text, '*')
	return first < 0 || strings.HasPrefix(site, strings.TrimSuffix(text[:first], `\`)) &&
		strings.HasSuffix(site, text[strings.LastIndexByte(text, '*')+1:])
}

// resolve applies the target's changes, and those of the patterns that are marked as matching.
func (t *tuning) resolve(matches []byte) *Settings {
	var changes []model.RuleSettings
	for i, change := range t.changes {
		if change.Sites == nil || matches[i] == 1 {
			changes = append(changes, change.RuleSettings)
		}
	}
	return new(t.base.At(t.interval, changes...))
}
