package rules

import (
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Episode is an alert that people would have been told of, from then to its end.
type Episode struct {
	Key
	// Severity is the highest that it reached.
	Severity model.Severity `json:"severity"`
	StartsAt time.Time      `json:"starts_at"`
	// EndsAt is nil for one that is still firing at the last sample, up to which Seconds then runs.
	EndsAt  *time.Time `json:"ends_at"`
	Seconds float64    `json:"seconds"`
}

// Backtest runs a policy over one target's past samples.
type Backtest struct {
	// First and Last are the times of the samples so far.
	First, Last time.Time
	Samples     int

	tracker  *Tracker
	episodes []Episode
	open     map[Key]int
	covered  int
}

// NewBacktest starts with nothing firing.
func NewBacktest(policy model.AlertPolicy) *Backtest {
	return &Backtest{tracker: NewTracker(policy, nil), open: map[Key]int{}}
}

// Step takes the next sample, and keeps no part of it but names.
func (b *Backtest) Step(snapshot *model.Snapshot) {
	now := snapshot.SampledAt
	if b.Samples++; b.Samples == 1 {
		b.First = now
	}
	b.Last = now
	for _, change := range b.tracker.Step(snapshot).Changes {
		key := change.Alert.Key
		switch {
		case change.Covered && change.Event.Closes():
			b.covered++
		case change.Covered:
		case change.Event == Fired:
			b.open[key] = len(b.episodes)
			b.episodes = append(b.episodes, Episode{Key: key, Severity: change.Alert.Severity, StartsAt: now})
		case change.Event == Escalated:
			b.episodes[b.open[key]].Severity = change.Alert.Severity
		case change.Event.Closes():
			b.episodes[b.open[key]].EndsAt = new(now)
			delete(b.open, key)
		}
	}
}

// Result lists the episodes, oldest first, and counts the alerts that were covered throughout.
func (b *Backtest) Result() (episodes []Episode, covered int) {
	episodes = slices.Clone(b.episodes)
	for i, e := range episodes {
		end := b.Last
		if e.EndsAt != nil {
			end = *e.EndsAt
		}
		episodes[i].Seconds = end.Sub(e.StartsAt).Seconds()
	}
	return episodes, b.covered + len(b.tracker.Firing()) - len(b.open)
}
