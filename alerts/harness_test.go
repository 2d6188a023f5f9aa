package alerts

import (
	"fmt"
	"slices"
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

// story feeds samples to the real rules and tracker.
type story struct {
	*testing.T
	tracker *tracker
	sample  int
	// only, if set, names the one alert that the story is about.
	only string
	last []Notification
}

func newStory(t *testing.T, only string) *story {
	return &story{T: t, tracker: newTracker(), only: only}
}

// after runs some like samples. Only the last may notify, and does so as wanted.
func (s *story) after(samples int, want string, edits ...edit) {
	s.Helper()
	for left := samples - 1; left >= 0; left-- {
		s.sample++
		snapshot := snapshotAt(s.sample, edits...)
		s.last = slices.DeleteFunc(group(s.tracker.step(defaultRules(), snapshot).changes, snapshot.SampledAt),
			func(n Notification) bool { return s.only != "" && n.Alerts[0].Name != s.only })
		if got := outline(s.last); left == 0 && got != want || left > 0 && got != "" {
			s.Fatalf("sample %d, with %d to go: got %q, want %q at the end", s.sample, left, got, want)
		}
	}
}

func (s *story) said(phrases ...string) {
	s.Helper()
	a := s.last[0].Alerts[0]
	for _, phrase := range phrases {
		if text := a.Summary + "\n" + a.Detail + "\n" + a.Advice; !strings.Contains(text, phrase) {
			s.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func outline(notifications []Notification) string {
	var parts []string
	for _, n := range notifications {
		part := fmt.Sprint(n.Alerts[0].Name, " ", n.Alerts[0].Severity, " ", n.Event)
		if count := len(n.Alerts) + n.Truncated; count > 1 {
			part += fmt.Sprint(" x", count)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}
