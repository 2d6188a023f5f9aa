// Package collector reads one database into a model.Sample.
package collector

import (
	"context"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// Options holds what the server cannot tell.
type Options struct {
	DiskPath    string
	DiskBytes   int64
	IngestRoles []string
	Interval    time.Duration
}

// Collector takes samples of one database.
type Collector struct {
	conn *pg.Conn
	opts Options
}

// New prepares a collector.
func New(conn *pg.Conn, opts Options) *Collector { return &Collector{conn: conn, opts: opts} }

// Sample takes one reading.
func (c *Collector) Sample(ctx context.Context, now time.Time, _ []model.Table) model.Sample {
	sample := model.Sample{At: now, Up: true}
	if _, err := pg.Rows[struct{}](ctx, c.conn, time.Second, "SELECT"); err != nil {
		sample.SlotRefused = pg.Code(err) == pg.TooManyConnections
		sample.Up = sample.SlotRefused
		sample.Problems = append(sample.Problems, pg.Explain(model.SourceConnection, err))
	}
	return sample
}
