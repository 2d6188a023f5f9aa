package collector

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

func (c *Collector) readSlots(ctx context.Context, p *pass) error {
	var slots []model.Slot
	var limit struct{ Bytes int64 }
	err := c.conn.Read(ctx, c.timeout, func(batch *pgx.Batch) {
		pg.QueueRows(batch, &slots, queries.Slots)
		pg.QueueRow(batch, &limit, queries.SlotCap)
	})
	if err != nil {
		return err
	}
	for i := range slots {
		slots[i].Name = human.Name(slots[i].Name)
	}
	p.Slots = &model.Slots{Slots: slots, CapBytes: limit.Bytes}
	return nil
}
