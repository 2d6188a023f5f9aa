package collector

import (
	"context"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

type archiverRow struct {
	Waiting  int64
	Archived int64
	Failing  bool
	ResetAt  string
}

func (c *Collector) readArchiver(ctx context.Context, p *pass) error {
	if mode := c.server.ArchiveMode; mode == "off" || mode == "on" && c.server.Standby {
		p.Archiver = &model.Archiver{}
		return nil
	}
	row, err := pg.Row[archiverRow](ctx, c.conn, c.timeout, queries.Archiver)
	if err != nil {
		return err
	}
	p.Archiver = &model.Archiver{
		Enabled:        true,
		BacklogBytes:   row.Waiting * c.server.SegmentBytes,
		Failing:        row.Failing,
		BytesPerSecond: c.archived.advance(counter{p.now(), row.Archived * c.server.SegmentBytes, row.ResetAt}),
	}
	return nil
}
