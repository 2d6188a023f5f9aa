package agent

import (
	"context"
	"time"

	"github.com/ingestguard/ingestguard/internal/report"
	"github.com/ingestguard/ingestguard/internal/schedule"
)

const (
	digestKey = "digest"
	// A digest that was missed is still sent this much later. A clock that has gone
	// back by more was wrong before, and the digests start afresh.
	digestCatchUp = 35 * 24 * time.Hour
)

// sendDigests looks at the wall clock over and over, since a timer would not notice it being set.
func (a *Agent) sendDigests(ctx context.Context) {
	// served is the time up to which digests are dealt with. It is saved so that
	// even the first is caught up after a restart.
	var served time.Time
	if err := load(a.state, "", digestKey, &served); err != nil {
		a.logger.Error("cannot tell when the last digest was due", "error", err)
	}
	for {
		current := a.current.Load()
		if next := a.digest(current, served, time.Now()); !next.Equal(served) {
			served = next
			if err := save(a.state, "", digestKey, served); err != nil {
				a.logger.Error("cannot note when the last digest was due", "error", err)
			}
		}
		if !sleepUntil(ctx, time.Now().Add(min(current.Interval, time.Minute))) {
			return
		}
	}
}

// digest sends the one that is due, if any, and returns the time that is then served.
// It waits while a target has no sample yet, as after a start or a reload.
func (a *Agent) digest(current *setup, served, now time.Time) time.Time {
	snapshots := current.snapshots()
	if len(snapshots) < len(current.loops) {
		return served
	}
	due, period, served := dueDigest(current.Digest, served, now)
	if due {
		history, err := a.state.History("", now.Add(-period))
		if err != nil {
			a.logger.Error("the digest lacks its history", "error", err)
		}
		title, body := report.Digest(snapshots, history, max(period.Truncate(time.Minute), time.Minute))
		// The key is what keeps a digest from being sent twice, should the agent die right now.
		a.alerts.Announce(served.UTC().Format(time.RFC3339), title, body)
	}
	return served
}

// dueDigest says whether a digest is due, and how far back it looks. Several that were missed make one.
func dueDigest(when schedule.Schedule, served, now time.Time) (due bool, period time.Duration, nowServed time.Time) {
	switch {
	case when.IsZero():
		return false, 0, time.Time{}
	case served.IsZero() || served.Sub(now) > digestCatchUp:
		return false, 0, now.Round(0)
	}
	from := served
	if now.Sub(from) > digestCatchUp {
		from = now.Add(-digestCatchUp)
	}
	for next := when.Next(from); !next.IsZero() && !next.After(now); next = when.Next(next) {
		due, served = true, next
	}
	return due, now.Sub(from), served
}
