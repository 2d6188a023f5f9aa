// Package schedule reads cron expressions, and mends what the cron library gets
// wrong: it panics on some, accepts some that never fire, and skips or repeats a
// time when the clocks change.
package schedule

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// longestShift is more than any change of the clocks.
const longestShift = 3 * time.Hour

var errNotCron = errors.New(`expected five cron fields, such as "0 8 * * *", after an optional CRON_TZ=Europe/Berlin`)

// Schedule is a set of times on the wall clock of one zone.
type Schedule struct {
	wall cron.Schedule
	zone *time.Location
	text string
}

// Parse reads an expression such as "CRON_TZ=Europe/Berlin 0 22 * * *". The zone is UTC unless it names one.
func Parse(text string) (Schedule, error) {
	fields := strings.Fields(text)
	s := Schedule{zone: time.UTC, text: strings.Join(fields, " ")}
	if len(fields) > 0 {
		if key, name, found := strings.Cut(fields[0], "="); found && (strings.EqualFold(key, "CRON_TZ") || strings.EqualFold(key, "TZ")) {
			zone, err := time.LoadLocation(name)
			if err != nil || name == "" {
				return Schedule{}, errors.New("expected a time zone such as CRON_TZ=Europe/Berlin")
			}
			s.zone, fields = zone, fields[1:]
		}
	}
	wall, err := cron.ParseStandard("CRON_TZ=UTC " + strings.Join(fields, " "))
	if _, onTheClock := wall.(*cron.SpecSchedule); err != nil || !onTheClock {
		return Schedule{}, errNotCron
	}
	if s.wall = wall; wall.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return Schedule{}, errors.New("this schedule never comes round; check its day and month")
	}
	return s, nil
}

// IsZero reports whether this is no schedule at all.
func (s Schedule) IsZero() bool { return s.wall == nil }

func (s Schedule) String() string { return s.text }

// Next is the first time after the given one. When the clocks change, a time that
// is skipped comes an hour off, and one that is repeated comes once.
func (s Schedule) Next(after time.Time) time.Time {
	for wall := s.wall.Next(inZone(after.In(s.zone), time.UTC).Add(-longestShift)); !wall.IsZero(); wall = s.wall.Next(wall) {
		if at := inZone(wall, s.zone); at.After(after) {
			return at
		}
	}
	return time.Time{}
}

// inZone is the moment at which a zone's clocks show what t shows.
func inZone(t time.Time, zone *time.Location) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
}

// Window is a stretch of time that comes round on a schedule.
type Window struct {
	Start Schedule
	For   time.Duration
}

// Contains reports whether a window that has started is still open.
func (w Window) Contains(now time.Time) bool {
	start := w.Start.Next(now.Add(-w.For))
	return !start.IsZero() && !start.After(now)
}
