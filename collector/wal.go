package collector

import (
	"context"
	"math"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

type walRow struct {
	Position         int64
	MaxWALBytes      int64
	CompletionTarget float64
	TimeoutSeconds   float64
}

func (c *Collector) readWAL(ctx context.Context, p *pass) error {
	row, err := pg.Row[walRow](ctx, c.conn, c.timeout, queries.WAL)
	if err != nil {
		return err
	}
	p.WAL = &model.WAL{
		BytesPerSecond:           c.wal.advance(counter{at: p.now(), value: row.Position}),
		SegmentBytes:             c.server.SegmentBytes,
		MaxWALBytes:              row.MaxWALBytes,
		CheckpointBytesPerSecond: row.checkpointDistance(c.server.SegmentBytes) / row.TimeoutSeconds,
	}
	return nil
}

// checkpointDistance is the WAL that forces a checkpoint. The server counts whole
// segments from the one that holds the last redo point, on average half used.
func (w walRow) checkpointDistance(segmentBytes int64) float64 {
	segments := max(1, math.Floor(float64(w.MaxWALBytes/segmentBytes)/(1+w.CompletionTarget)))
	return (segments - 0.5) * float64(segmentBytes)
}

func (c *Collector) readWALFiles(ctx context.Context, p *pass) error {
	files, err := pg.Row[model.WALFiles](ctx, c.conn, c.timeout, queries.WALFiles)
	if err == nil {
		p.WALFiles = &files
	}
	return err
}

func (c *Collector) readCheckpoints(ctx context.Context, p *pass) error {
	sql := queries.Checkpoints
	if c.server.Version < 170000 {
		sql = queries.CheckpointsBefore17
	}
	checkpoints, err := pg.Row[model.Checkpoints](ctx, c.conn, c.timeout, sql)
	if err == nil {
		p.Checkpoints = &checkpoints
	}
	return err
}
