package headroom

import (
	"fmt"
	"slices"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// With no budget and no sight of the disk, WAL may grow to this many times
	// max_wal_size, and to leastWALBudget at least.
	assumedWALMultiple = 8
	leastWALBudget     = 16 << 30
	// archiverPatience is how many samples archiving may fail before headroom warns.
	archiverPatience = 10
)

func (e *Estimator) measureWAL(s model.Sample) finding {
	if s.WAL == nil {
		return unread(s, model.SourceWAL)
	}
	flow, files := e.weighWALRate(s), e.weighWALFiles(s)
	f := worst(worst(flow, files), e.weighArchiver(s))
	if f.summary != flow.summary {
		f.summary = sentences(f.summary, flow.summary)
	}
	return f
}

// walBudget sets an amount of WAL against the room that there is for WAL.
func (e *Estimator) walBudget(s model.Sample, bytes float64) (level stock, assumed bool) {
	switch {
	case e.ceilings.WALBytes > 0:
		return stock{level: bytes, ceiling: float64(e.ceilings.WALBytes), configured: true}, false
	case s.Disk != nil && s.WALFiles != nil:
		return stock{level: bytes, ceiling: float64(s.WALFiles.Bytes + s.Disk.FreeBytes)}, false
	case s.WAL != nil:
		return stock{level: bytes, ceiling: max(leastWALBudget, assumedWALMultiple*float64(s.WAL.MaxWALBytes))}, true
	default:
		return stock{level: bytes, ceiling: leastWALBudget}, true
	}
}

func (e *Estimator) weighWALFiles(s model.Sample) finding {
	if s.WALFiles == nil {
		return unread(s, model.SourceWALFiles)
	}
	bytes := float64(s.WALFiles.Bytes)
	level, assumed := e.walBudget(s, bytes)
	// A healthy server grows its WAL up to max_wal_size; growth that a slot
	// explains is that slot's limit.
	heldBySlot := s.Slots != nil && slices.ContainsFunc(s.Slots.Slots, func(slot model.Slot) bool {
		return 2*slot.RetainedBytes > s.WALFiles.Bytes
	})
	if growth := e.memory.Recent.add("wal files", "", bytes).growth(); s.WALFiles.Bytes > s.WAL.MaxWALBytes && !heldBySlot {
		level.growth = growth
	}
	f := e.weigh(level)
	if !level.configured && !assumed && s.WALFiles.Bytes <= s.WAL.MaxWALBytes {
		// The disk may be full, but not because of WAL.
		f = finding{measured: true}
	}
	f.assumed = assumed
	f.summary = fmt.Sprintf("WAL on disk is %s, of %s allowed%s", human.Bytes(bytes), human.Bytes(level.ceiling), f.outlook())
	f.advice = "Look for what keeps WAL: a slot, the archiver, wal_keep_size, or checkpoints that do not finish."
	return f
}

func (e *Estimator) weighArchiver(s model.Sample) finding {
	if s.Archiver == nil {
		return unread(s, model.SourceArchiver)
	}
	if !s.Archiver.Enabled {
		return finding{}
	}
	backlog := float64(s.Archiver.BacklogBytes)
	series := e.memory.Recent.add("archiver", "", backlog)
	level, assumed := e.walBudget(s, backlog)
	level.growth = series.growth()
	f := e.weigh(level)
	// An archive_command that hangs reports no failure.
	idle := s.Archiver.BytesPerSecond != nil && *s.Archiver.BytesPerSecond == 0 && s.Archiver.BacklogBytes > s.WAL.SegmentBytes
	stalled, _ := e.memory.Recent.held("archiver stalled", "", backlog > 0 && (s.Archiver.Failing || idle))
	f.ratio, f.assumed = max(f.ratio, fault(stalled, archiverPatience)), assumed

	f.summary = fmt.Sprintf("%s of WAL waits for the archiver, of %s allowed%s", human.Bytes(backlog), human.Bytes(level.ceiling), f.outlook())
	f.advice = "Speed archiving up, for example by archiving in parallel or compressing less."
	if stalled > 0 {
		f.summary = sentences("Archiving has stopped.", f.summary)
		f.advice = "Mend archive_command; the server's log has its error. Never delete files from pg_wal."
	}
	return f
}
