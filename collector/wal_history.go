package collector

import (
	"math"
	"slices"
	"sort"
	"time"
)

const maxMarks = 1024

// mark says that the WAL ended at position in every sample from first to last.
type mark struct {
	position    int64
	first, last time.Time
}

// walHistory dates WAL positions. The server's own replay_lag cannot be relied on
// alone: it moves only when the replica reports, and is NULL after a reconnect.
type walHistory struct{ marks []mark }

// record notes where the WAL ends. Old marks are thinned out, but for those that
// date one of the pinned positions, so that a stalled replica's lag never falls.
func (h *walHistory) record(now time.Time, head int64, pinned []int64) {
	h.marks = h.marks[:h.after(head)]
	if n := len(h.marks); n > 0 && h.marks[n-1].position == head {
		h.marks[n-1].last = now
		return
	}
	if len(h.marks) >= maxMarks {
		h.thin(pinned)
	}
	h.marks = append(h.marks, mark{head, now, now})
}

func (h *walHistory) thin(pinned []int64) {
	var keep []int
	for _, position := range pinned {
		i := h.after(position)
		keep = append(keep, i-1, i)
	}
	kept := h.marks[:0]
	for i, m := range h.marks {
		if i%2 == 0 || i >= len(h.marks)/2 || slices.Contains(keep, i) {
			kept = append(kept, m)
		}
	}
	h.marks = kept
}

// after is the index of the first mark beyond a position.
func (h *walHistory) after(position int64) int {
	return sort.Search(len(h.marks), func(i int) bool { return h.marks[i].position > position })
}

// age is how many seconds ago the WAL just beyond a position was written, and 0
// if there is none. The marks on either side bound it; within those bounds the
// server's reported figure is the more exact.
func (h *walHistory) age(now time.Time, position int64, reported float64) float64 {
	i := h.after(position)
	if i == len(h.marks) {
		return 0
	}
	next := h.marks[i]
	atLeast, atMost := max(now.Sub(next.first).Seconds(), 0), math.Inf(1)
	if i > 0 {
		atMost = max(now.Sub(h.marks[i-1].last).Seconds(), atLeast)
	}
	if reported >= atLeast {
		return min(reported, atMost)
	}
	if i == 0 || h.marks[i-1].position == position {
		// The server may have been idle for any part of the time before the mark.
		return atLeast
	}
	unreplayed := float64(next.position-position) / float64(next.position-h.marks[i-1].position)
	return atLeast + unreplayed*(atMost-atLeast)
}
