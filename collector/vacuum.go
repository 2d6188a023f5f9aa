package collector

import (
	"context"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

type vacuumRow struct {
	NaptimeSeconds float64
	// The rest is nil when nothing holds vacuum back.
	Kind    *model.HolderKind
	Name    *string
	Age     *int64
	Seconds *float64
}

func (c *Collector) readVacuum(ctx context.Context, p *pass) error {
	row, err := pg.Row[vacuumRow](ctx, c.conn, c.timeout, queries.Vacuum)
	if err != nil {
		return err
	}
	p.Vacuum = &model.Vacuum{NaptimeSeconds: row.NaptimeSeconds}
	if row.Kind != nil && row.Name != nil && row.Age != nil {
		p.Vacuum.Holder = &model.VacuumHolder{Kind: *row.Kind, Name: human.Name(*row.Name), Age: max(*row.Age, 0), Seconds: row.Seconds}
	}
	return nil
}

func (c *Collector) readWraparound(ctx context.Context, p *pass) error {
	ages, err := pg.Row[model.Wraparound](ctx, c.conn, c.timeout, queries.Wraparound)
	if err != nil {
		return err
	}
	ages.XIDDatabase, ages.MultixactDatabase = human.Name(ages.XIDDatabase), human.Name(ages.MultixactDatabase)
	p.Wraparound = &ages
	return nil
}
