package headroom

import (
	"fmt"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// rateSamples is how many samples a rate is averaged over.
	rateSamples = 3
	// drainLifetime is how many samples a measured drain is believed: a day at the default interval.
	drainLifetime = 1440
	// A consumer is behind once its backlog passes this many WAL segments.
	behindSegments = 2
)

// Drain is the pace of a consumer of WAL, seen while it was falling behind.
type Drain struct {
	Name           string    `json:"name"`
	BytesPerSecond float64   `json:"bytes_per_second"`
	SeenAt         time.Time `json:"seen_at"`
}

// consumer is the archiver or a replica.
type consumer struct {
	name    string
	backlog int64
	rate    *float64
}

func (e *Estimator) weighWALRate(s model.Sample) finding {
	if s.WAL.BytesPerSecond == nil {
		return needsHistory()
	}
	rate := *s.WAL.BytesPerSecond
	mean := e.memory.Recent.add("wal rate", "", rate).mean(rateSamples)
	e.learnDrain(s, mean)

	f := finding{
		measured: true, summary: fmt.Sprintf("WAL is written at %s/s.", human.Bytes(rate)),
		advice: "Write less WAL: larger batches, fewer indexes, wal_compression, a larger max_wal_size.",
	}
	if budget := e.ceilings.WALBytesPerSecond; budget > 0 {
		f.ratio = rate / float64(budget)
		f.summary = fmt.Sprintf("WAL is written at %s/s, of %s/s allowed.", human.Bytes(rate), human.Bytes(budget))
	}
	if drain := e.memory.Drain; drain != nil && mean/drain.BytesPerSecond > f.ratio {
		f.ratio = mean / drain.BytesPerSecond
		f.summary = fmt.Sprintf("WAL is written at %s/s, and %s managed only %s/s when it was behind.",
			human.Bytes(mean), drain.Name, human.Bytes(drain.BytesPerSecond))
	}
	return f
}

// learnDrain notes the pace of a consumer that works steadily and still falls
// behind, and forgets it once that consumer does better, goes, or enough time passes.
func (e *Estimator) learnDrain(s model.Sample, walRate float64) {
	if s.Archiver == nil || s.Replication == nil {
		return
	}
	known, stillSlow := e.memory.Drain, false
	var learned *Drain
	for _, c := range consumers(s) {
		behind := c.backlog > behindSegments*s.WAL.SegmentBytes
		falling := e.memory.Recent.add("drain backlog", c.name, float64(c.backlog)).growthEvery(1) > 0
		working, _ := e.memory.Recent.held("drain working", c.name, behind && c.rate != nil && *c.rate > 0)
		pace := 0.0
		if c.rate != nil {
			pace = e.memory.Recent.add("drain rate", c.name, *c.rate).mean(risesInTrend)
		}
		if falling && working > risesInTrend && (learned == nil || pace < learned.BytesPerSecond) {
			learned = &Drain{Name: c.name, BytesPerSecond: pace, SeenAt: s.At}
		}
		if known != nil && known.Name == c.name {
			keepsUp := !behind && walRate > known.BytesPerSecond
			stillSlow = !keepsUp && pace < 1.5*known.BytesPerSecond
		}
	}
	switch {
	case learned != nil:
		e.memory.Drain = learned
	case known != nil && (!stillSlow || s.At.Sub(known.SeenAt).Seconds() > drainLifetime*e.interval):
		e.memory.Drain = nil
	}
}

func consumers(s model.Sample) []consumer {
	var all []consumer
	if s.Archiver.Enabled {
		all = append(all, consumer{"the archiver", s.Archiver.BacklogBytes, s.Archiver.BytesPerSecond})
	}
	for _, replica := range s.Replication.Replicas {
		all = append(all, consumer{"replica " + replica.Name, replica.LagBytes, replica.ReplayBytesPerSecond})
	}
	return all
}
