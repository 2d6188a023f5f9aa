package generator

import "time"

const (
	maxRuns = 256
	// A merged run spans at most one part in this many of the whole queue.
	resolution = 64
)

// queue holds the due times of waiting batches in bounded memory: once it is
// long, neighbours merge into runs whose batches are taken to be evenly spaced.
type queue struct {
	runs    []run
	batches int64
}

type run struct {
	first, last time.Duration
	batches     int64
}

func (q *queue) push(due time.Duration, batches int64) {
	if len(q.runs) >= maxRuns {
		q.compact()
	}
	if n := len(q.runs); n > 0 {
		due = max(due, q.runs[n-1].last)
	}
	q.runs = append(q.runs, run{due, due, batches})
	q.batches += batches
}

func (q *queue) compact() {
	span := (q.runs[len(q.runs)-1].last - q.runs[0].first) / resolution
	merged := q.runs[:1]
	for _, next := range q.runs[1:] {
		if last := &merged[len(merged)-1]; next.last-last.first <= span {
			last.last, last.batches = next.last, last.batches+next.batches
		} else {
			merged = append(merged, next)
		}
	}
	q.runs = merged
}

func (q *queue) oldest() time.Duration {
	if q.batches == 0 {
		return forever
	}
	return q.runs[0].first
}

func (q *queue) pop() time.Duration {
	head := &q.runs[0]
	due := head.first
	q.batches--
	if head.batches--; head.batches == 0 {
		q.runs = q.runs[1:]
	} else {
		head.first += (head.last - head.first) / time.Duration(head.batches)
	}
	return due
}
