package headroom

import (
	"cmp"
	"fmt"
	"math"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// The writers' limit is the highest of three views, because none sees every
// cliff: few writers run out of sessions, many run out of processors, and a disk
// or a lock shows only as rising time per row.
const (
	// turnaroundPower decides how much of a writer's pause between statements
	// counts as work: none while it also has real pauses, all once it has none.
	turnaroundPower = 20
	// Waiting for a client counts only up to this many times the work in the server,
	// or one that feeds a transaction at its leisure would look full.
	mostPerServerTime = 6
	// A writer that waits for the disk or a commit counts against the processors
	// as far as the sessions are engaged, and at least this much. That is under the
	// warning threshold, so slow commits, which overlap freely, raise no alert alone.
	leastWaitWeight = 0.6
	// With the processors unknown, two are assumed. On that guess they count only
	// so far, or as far as the sessions bear out, and it takes twice the slowdown to page.
	assumedCPUs        = 2
	assumedCPUsMost    = 0.4
	assumedSlowingMost = 0.8
	// One sample this full is believed at once, without waiting for the average.
	suddenRatio = 0.9
)

// writerWindow holds the newest samples of the writers.
type writerWindow struct {
	samples []writerSample
	// liveRows is the last rate of rows that was measured with no replay running.
	liveRows *float64
}

type writerSample struct {
	*model.Writers
	liveRows float64
}

// writerLoad is the mean of some looks.
type writerLoad struct {
	looks    int
	sessions float64
	// busy writers are at work; engaged ones are that, or between two statements.
	busy, engaged float64
	// inServer writers are busy, and not waiting for their client.
	inServer float64
	// running and occupied are the shares of the processors that running writers,
	// and those in the server, could fill.
	running, occupied float64
	replay, other     float64
	rowsPerSecond     float64
}

func meanLoad(samples []writerSample, cpus float64) (l writerLoad) {
	for _, sample := range samples {
		l.looks += len(sample.Looks)
	}
	share := 1 / float64(l.looks)
	l.sessions = float64(samples[len(samples)-1].Sessions)
	for _, sample := range samples {
		for _, look := range sample.Looks {
			inServer := float64(look.Busy - look.Client)
			l.sessions = max(l.sessions, float64(look.Busy+look.Between))
			l.busy += share * float64(look.Busy)
			l.engaged += share * float64(look.Busy+look.Between)
			l.inServer += share * inServer
			l.running += share * min(1, float64(look.Running)/cpus)
			l.occupied += share * min(1, inServer/cpus)
			l.replay += share * float64(look.Replay)
			l.other += share * float64(look.Other)
			l.rowsPerSecond += share * sample.liveRows
		}
	}
	return l
}

func (l writerLoad) shareOfSessions(writers float64) float64 {
	return min(writers, mostPerServerTime*l.inServer) / max(l.sessions, 1)
}

// sessionRatio is the share of their time in which the writers have work.
func (l writerLoad) sessionRatio() float64 {
	busy, engaged := l.shareOfSessions(l.busy), l.shareOfSessions(l.engaged)
	return busy + (engaged-busy)*math.Pow(engaged, turnaroundPower*(1-busy))
}

func (l writerLoad) processorRatio() float64 {
	return l.running + max(leastWaitWeight, l.shareOfSessions(l.engaged))*(l.occupied-l.running)
}

func (e *Estimator) measureWriters(s model.Sample) finding {
	if s.Server != nil && s.Server.Standby {
		return finding{absent: true}
	}
	if s.Writers == nil {
		return unread(s, model.SourceWriters)
	}
	if len(s.Writers.Looks) == 0 {
		return needsHistory()
	}
	cpus := e.ceilings.CPUs
	if s.Server != nil {
		cpus = cmp.Or(cpus, s.Server.CPUs)
	}
	assumed := cpus == 0
	cpus = cmp.Or(cpus, assumedCPUs)

	newest := e.writers.add(s, cpus)
	load := meanLoad(e.writers.samples, cpus)
	if load.sessions == 0 && load.rowsPerSecond > 0 && load.other > 0 && load.replay == 0 {
		return finding{gap: &gap{
			summary: "Rows arrive, but no session could be told to be writing them.",
			advice:  "Name the writers' role in sessions.ingest_roles.",
		}}
	}
	if newest.sessionRatio() >= max(suddenRatio, load.sessionRatio()) {
		load = newest
	}
	f := e.weighWriters(load, cpus, assumed)
	if s.RowsPerSecond() != nil {
		e.memory.Writers.learn(load, f.ratio)
	}
	f = worst(f, e.weighRowRate(s))
	if b := s.Writers.Blocker; b != nil {
		f.summary = sentences(f.summary, fmt.Sprintf("A lock of session %d (%s) has held up %s for %s.",
			b.PID, b.Role, human.Plural(b.Waiting, "writer"), human.Seconds(b.WaitSeconds)))
		f.advice = fmt.Sprintf("Let that session finish or, if it is stuck: SELECT pg_terminate_backend(%d);", b.PID)
	}
	return f
}

// add puts a sample in the window, and returns its own load. The tables' counters
// cannot tell replayed rows from live ones, so during a replay, as when they
// cannot be read, live rows are taken to go on as before.
func (w *writerWindow) add(s model.Sample, cpus float64) writerLoad {
	sample := writerSample{Writers: s.Writers}
	load := meanLoad([]writerSample{sample}, cpus)
	if rows := s.RowsPerSecond(); rows != nil && load.replay == 0 {
		w.liveRows = rows
	}
	if w.liveRows != nil {
		sample.liveRows, load.rowsPerSecond = *w.liveRows, *w.liveRows
	}
	w.samples = append(w.samples[max(0, len(w.samples)-rateSamples+1):], sample)
	return load
}

func (e *Estimator) weighWriters(load writerLoad, cpus float64, assumed bool) finding {
	const relief = "Slow any backfill, send larger batches or use COPY, and drop unused indexes"
	slowdown := e.memory.Writers.slowdown(load)
	// However slow a row has become, the server is not full while it stands empty.
	processors, slowing := load.processorRatio(), min(load.occupied, 1-1/slowdown)
	if assumed {
		processors = min(processors, max(assumedCPUsMost, load.shareOfSessions(load.engaged)))
		slowing = min(slowing, max(assumedSlowingMost, 1-2/slowdown))
	}
	f := finding{measured: true, ratio: max(load.sessionRatio(), processors, slowing)}
	f.summary = fmt.Sprintf("On average %.1f of %s at work.", load.busy, human.Plural(int(load.sessions), "writer"))
	switch {
	case load.sessions == 0:
		f.summary, f.advice = "No writer was at work.", relief+"."
	case f.ratio == load.sessionRatio():
		f.advice = "The writers have little time to spare. " + relief + "; add writers if the server has idle processors."
	case f.ratio == processors:
		f.summary = fmt.Sprintf("On average %.1f of %s at work, on %.3g processors.", load.busy, human.Plural(int(load.sessions), "writer"), cpus)
		f.advice, f.assumed = "The writers fill the processors. "+relief+", or add processors.", assumed
	default:
		f.summary = sentences(f.summary, fmt.Sprintf("A row takes %.1f times as long as on the unloaded server.", slowdown))
		f.advice, f.assumed = "The writers queue for the disk, the processors or locks: see their wait_event in pg_stat_activity. "+relief+".", assumed
	}
	if f.assumed {
		f.advice = sentences(f.advice, "Set ceilings.cpus for a sharper figure.")
	}
	return f
}

// weighRowRate sets live rows against a capacity that the user has measured.
func (e *Estimator) weighRowRate(s model.Sample) finding {
	capacity, rows := e.ceilings.RowsPerSecond, e.writers.liveRows
	var f finding
	if capacity > 0 && rows != nil {
		f = finding{
			measured: true, ratio: *rows / capacity,
			summary: fmt.Sprintf("%s rows/s arrive, of a configured capacity of %s.", human.Count(*rows), human.Count(capacity)),
			advice:  "Shed or slow some ingest, or add capacity and measure it again with `ingestguard simulate --ramp`.",
		}
	}
	if capacity > 0 && s.Problem(model.SourceTables) != nil {
		f = worst(f, unread(s, model.SourceTables))
	}
	return f
}
