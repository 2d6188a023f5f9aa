// Package sites decides what each site is doing from the rows that it is shown.
// It does no I/O, and every time in it is the database server's.
package sites

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// MaxSites is the most sites that one table may have, forgotten ones included.
const MaxSites = 200_000

// ErrTooMany refuses a table with more than MaxSites sites.
var ErrTooMany = fmt.Errorf("the table has more than %d sites", MaxSites)

// Millis is a Unix time or a length of time, in milliseconds. As a time, 0 means "none".
type Millis int64

// Seconds converts to seconds.
func (m Millis) Seconds() float64 { return float64(m) / 1000 }

const (
	second = Millis(1000)
	minute = 60 * second
	day    = 24 * 60 * minute

	silentSamples = 5
	silentGaps    = 3
	// replayHoldSamples bridges the pauses between a replay's batches.
	replayHoldSamples = 2
)

// Tracker holds the sites of one table. A pass is Begin, any number of rows, then Report.
type Tracker struct {
	table       string
	interval    Millis
	silentAfter Millis

	byID   map[string]*site
	all    []*site
	sorted bool

	now Millis
	// listing counts the known-sites lists so far; listFailed is set if the newest try failed.
	listing    int
	listFailed bool
	down       bool
	// backAt is when the database last came back, and lastBeforeBack the newest
	// arrival from any site before that: evidence that it was taking rows then.
	backAt, lastBeforeBack Millis
}

// New starts from what an earlier run remembered.
func New(table model.Table, interval time.Duration, memory Memory) *Tracker {
	t := &Tracker{
		table:       human.Name(table.Name),
		interval:    max(Millis(interval.Milliseconds()), 2),
		silentAfter: Millis(table.SilentAfter.Milliseconds()),
		byID:        make(map[string]*site, len(memory.Sites)),
	}
	t.restore(memory)
	return t
}

// Begin starts a pass at the server's time now, on a server that has run since startedAt.
func (t *Tracker) Begin(now, startedAt Millis) {
	t.now = now
	if t.down {
		t.down, startedAt = false, now
	}
	if startedAt > t.backAt {
		t.backAt = startedAt
	}
}

// Outage notes that the database is down. The next pass starts the sites' time to reconnect.
func (t *Tracker) Outage() { t.down = true }

// Expect replaces the list of sites that should be sending.
func (t *Tracker) Expect(ids []string) error {
	t.listing++
	t.listFailed = false
	for _, id := range ids {
		s, err := t.site(id)
		if err != nil {
			return err
		}
		s.listing = t.listing
	}
	t.all = slices.DeleteFunc(t.all, func(s *site) bool {
		unlisted := !s.seen() && s.forgottenAt == 0 && s.listing != t.listing
		if unlisted {
			delete(t.byID, s.id)
		}
		return unlisted
	})
	return nil
}

// ExpectFailed notes that the list could not be read, so that no site is called never seen.
func (t *Tracker) ExpectFailed() { t.listFailed = true }

// Forget hides a site until it sends again, and reports whether it was shown.
func (t *Tracker) Forget(id string) bool {
	s := t.byID[id]
	if s == nil || s.forgottenAt != 0 {
		return false
	}
	s.forgottenAt = max(t.now, s.arrival, 1)
	return true
}

// Step is the finest spacing of arrivals that matters for a site's usual gap.
func (t *Tracker) Step() Millis { return t.interval / 2 }

// Tolerance is how far a clock may run ahead without being called skewed.
func (t *Tracker) Tolerance() Millis { return min(max(t.interval, 5*second), minute) }

// ShortestLimit is the least lag that can count as a replay.
func (t *Tracker) ShortestLimit() Millis { return silentSamples * t.interval }

func (t *Tracker) site(id string) (*site, error) {
	if s := t.byID[id]; s != nil {
		return s, nil
	}
	if len(t.all) >= MaxSites {
		return nil, ErrTooMany
	}
	s := &site{id: id}
	t.byID[id] = s
	t.all, t.sorted = append(t.all, s), false
	return s, nil
}

func (t *Tracker) inOrder() []*site {
	if !t.sorted {
		slices.SortFunc(t.all, func(a, b *site) int { return cmp.Compare(a.id, b.id) })
		t.sorted = true
	}
	return t.all
}

// limit is the longest silence, and the longest lag, that is normal for a site.
func (t *Tracker) limit(s *site) Millis {
	return max(t.ShortestLimit(), silentGaps*s.cadence.usual)
}

func (t *Tracker) threshold(s *site) Millis { return cmp.Or(t.silentAfter, t.limit(s)) }
