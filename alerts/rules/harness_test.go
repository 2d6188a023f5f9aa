package rules

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// edit turns a healthy snapshot into the one that a test needs.
type edit func(*model.Snapshot)

func snapshotAt(sample int, edits ...edit) *model.Snapshot {
	s := &model.Snapshot{
		Name: "plant", Up: true, IntervalSeconds: 60, RowsPerSecond: new(41200.0),
		SampledAt: time.Date(2027, 1, 2, 3, sample, 0, 0, time.UTC),
		Sample:    model.Sample{Replication: &model.Replication{}, Slots: &model.Slots{}},
	}
	limit(model.LimitConnections, model.LimitOK, 0.1)(s)
	for _, e := range edits {
		e(s)
	}
	return s
}

func limit(name model.LimitName, state model.LimitState, used float64) edit {
	return func(s *model.Snapshot) {
		l := model.Limit{Name: name, State: state, Summary: "The numbers.", Advice: "The advice."}
		if state != model.LimitUnknown {
			l.UsedRatio = &used
		}
		s.Headroom.Limits = append(s.Headroom.Limits, l)
	}
}

func headroom(percent float64) edit { return limit(model.LimitWriters, model.LimitOK, 1-percent/100) }

func problem(source model.Source, table string) edit {
	return func(s *model.Snapshot) {
		s.Problems = append(s.Problems, model.Problem{Source: source, Table: table, Cause: "the cause", Fix: "the fix"})
	}
}

func down(s *model.Snapshot) {
	s.Up, s.Sample = false, model.Sample{}
	problem(model.SourceConnection, "")(s)
}

// sites takes a letter a site: live, silent, dead for a month, never seen, or unknown.
func sites(states string) edit {
	byLetter := map[rune]model.SiteState{
		'L': model.SiteLive, 'S': model.SiteSilent, 'D': model.SiteSilent, 'N': model.SiteNeverSeen, '?': model.SiteUnknown,
	}
	return func(s *model.Snapshot) {
		for i, letter := range states {
			site := model.Site{ID: fmt.Sprint("s", i), Table: "readings", State: byLetter[letter], SilentAfterSeconds: 300}
			if seconds, ok := map[rune]float64{'S': 360, 'D': 30 * 86400}[letter]; ok {
				site.SilenceSeconds = &seconds
			}
			s.Sites = append(s.Sites, site)
		}
	}
}

// overdue makes every live site this many seconds overdue.
func overdue(seconds float64) edit {
	return eachSite(model.SiteLive, func(site *model.Site) { site.SilenceSeconds = &seconds })
}

func eachSite(state model.SiteState, change func(*model.Site)) edit {
	return func(s *model.Snapshot) {
		for i := range s.Sites {
			if s.Sites[i].State == state {
				change(&s.Sites[i])
			}
		}
	}
}

func fleetOf(silent, live int) edit {
	return sites(strings.Repeat("S", silent) + strings.Repeat("L", live))
}

func at(value float64) *model.Threshold { return &model.Threshold{Value: value} }

func never() *model.Threshold { return &model.Threshold{Never: true} }

// change applies to the whole target if sites is empty.
func change(rule string, sites model.Pattern, settings model.RuleSettings) model.RuleChange {
	c := model.RuleChange{Rule: rule, RuleSettings: settings}
	if sites != "" {
		c.Sites = &sites
	}
	return c
}

// story feeds samples to the real rules and tracker.
type story struct {
	*testing.T
	tracker *Tracker
	sample  int
	// only, if set, names the one alert that the story is about.
	only string
	last []Change
}

func newStory(t *testing.T, only string, changes ...model.RuleChange) *story {
	return &story{T: t, tracker: NewTracker(model.AlertPolicy{Changes: changes}, nil), only: only}
}

// after runs some like samples. Only the last may notify, and does so as wanted.
func (s *story) after(samples int, want string, edits ...edit) {
	s.Helper()
	s.run(samples, want, func(snapshot *model.Snapshot) Outcome {
		for _, e := range edits {
			e(snapshot)
		}
		return s.tracker.Step(snapshot)
	})
}

func (s *story) run(samples int, want string, step func(*model.Snapshot) Outcome) {
	s.Helper()
	for left := samples - 1; left >= 0; left-- {
		s.sample++
		s.last = nil
		for _, c := range step(snapshotAt(s.sample)).Changes {
			if !c.Covered && (s.only == "" || c.Alert.Name == s.only) {
				s.last = append(s.last, c)
			}
		}
		if got := outline(s.last); left == 0 && got != want || left > 0 && got != "" {
			s.Fatalf("sample %d, with %d to go: got %q, want %q at the end", s.sample, left, got, want)
		}
	}
}

func (s *story) restart() {
	var saved []Record
	for _, record := range s.tracker.Firing() {
		saved = append(saved, *record)
	}
	build := s.tracker.build
	s.tracker = NewTracker(s.tracker.policy, saved)
	s.tracker.build = build
}

func (s *story) said(phrases ...string) {
	s.Helper()
	a := s.last[0].Alert
	for _, phrase := range phrases {
		if text := a.Summary + "\n" + a.Detail + "\n" + a.Advice; !strings.Contains(text, phrase) {
			s.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func (s *story) firing(want int) {
	s.Helper()
	if got := len(s.tracker.Firing()); got != want {
		s.Fatalf("sample %d: %d alerts are firing, want %d", s.sample, got, want)
	}
}

// outline has a part for each message that the changes would make.
func outline(changes []Change) string {
	var parts []string
	counts := map[string]int{}
	for _, c := range changes {
		part := fmt.Sprint(c.Alert.Name, " ", c.Alert.Severity, " ", c.Event)
		if counts[part]++; counts[part] == 1 {
			parts = append(parts, part)
		}
	}
	for i, part := range parts {
		if counts[part] > 1 {
			parts[i] += fmt.Sprint(" x", counts[part])
		}
	}
	return strings.Join(parts, "; ")
}
