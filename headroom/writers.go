package headroom

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// WriterBaseline is what has been learned of the writers when they were not under load.
type WriterBaseline struct {
	SecondsPerRow float64 `json:"seconds_per_row,omitempty"`
}

// writerWindow holds the newest samples of the writers.
type writerWindow struct {
	samples []writerSample
}

type writerSample struct {
	*model.Writers
	rows *float64
}

func (e *Estimator) measureWriters(s model.Sample) finding {
	if s.Server != nil && s.Server.Standby {
		return finding{absent: true}
	}
	w := s.Writers
	if w == nil {
		return unread(s, model.SourceWriters)
	}
	if len(w.Looks) == 0 {
		return needsHistory()
	}
	e.writers.samples = append(e.writers.samples[max(0, len(e.writers.samples)-rateSamples+1):], writerSample{w, s.RowsPerSecond()})
	var busy, looks, rows, replay, other float64
	sessions := 0
	for _, sample := range e.writers.samples {
		sessions = max(sessions, sample.Sessions)
		for _, look := range sample.Looks {
			looks++
			busy += float64(look.Busy)
			replay += float64(look.Replay)
			other += float64(look.Other)
			sessions = max(sessions, look.Busy)
			if sample.rows != nil {
				rows += *sample.rows
			}
		}
	}
	if sessions == 0 && rows > 0 && other > 0 && replay == 0 {
		return finding{gap: &gap{
			summary: "Rows arrive, but no session could be told to be writing them.",
			advice:  "Name the writers' role in sessions.ingest_roles.",
		}}
	}
	f := finding{measured: true, ratio: busy / looks / float64(max(sessions, 1))}
	f.summary = fmt.Sprintf("%.1f of %s are busy.", busy/looks, human.Plural(sessions, "writer"))
	f.advice = "Slow any backfill, send larger batches or COPY, drop unused indexes, or add capacity."
	if rows > 0 && replay == 0 && busy >= 10 {
		perRow, baseline := busy/rows, &e.memory.Writers.SecondsPerRow
		if f.ratio < 0.5 && (*baseline == 0 || perRow < *baseline) {
			*baseline = perRow
		}
		if *baseline > 0 && busy > looks {
			f.ratio = max(f.ratio, 1-*baseline/perRow)
		}
	}
	if capacity := e.ceilings.RowsPerSecond; capacity > 0 {
		f.ratio = max(f.ratio, rows/looks/capacity)
	}
	if b := w.Blocker; b != nil {
		f.summary = sentences(f.summary, fmt.Sprintf("%d wait for a lock that session %d (%s) holds.", b.Waiting, b.PID, b.Role))
	}
	return f
}
