package collector

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

// part is a watched table itself, or one of its chunks or partitions.
type part struct {
	// isPart is false for the table and for partitions that are partitioned in turn.
	isPart              bool
	written, live, dead int64
}

type tableContext struct {
	ResetAt   string
	OldestXID string
	Vacuuming []uint32
}

// tableState is one reading of a table.
type tableState struct {
	tableContext
	at    time.Time
	oid   uint32
	parts map[uint32]part
}

type thresholdRow struct {
	OID       uint32
	Threshold int64
	Enabled   bool
}

func (c *Collector) readTables(ctx context.Context, p *pass) error {
	tables := &model.Tables{}
	states := make(map[string]*tableState, len(p.watched))
	p.found = make(map[string]pg.Relation, len(p.watched))
	for _, table := range p.watched {
		stats, state, err := c.readTable(ctx, p, table.Name)
		if pg.Code(err) == pg.UndefinedTable {
			problem := c.explain(model.SourceTables, err)
			problem.Table = human.Name(table.Name)
			p.Problems = append(p.Problems, problem)
			continue
		}
		// Nothing here touches the table itself, so any other failure would
		// recur, and take as long, for each of them.
		if err != nil {
			return err
		}
		tables.Tables, states[table.Name] = append(tables.Tables, stats), state
	}
	p.Tables, c.tables = tables, states
	return nil
}

func (c *Collector) readTable(ctx context.Context, p *pass, name string) (model.TableStats, *tableState, error) {
	stats := model.TableStats{Name: human.Name(name)}
	relation, err := pg.ResolveTable(ctx, c.conn, name)
	if err != nil {
		return stats, nil, err
	}
	p.found[name] = relation
	if !c.server.TracksCounts {
		return stats, nil, knownError{"track_counts is off, so the server counts no rows and autovacuum does not run", "Set track_counts = on."}
	}
	last := c.tables[name]
	state, err := c.readParts(ctx, relation.OID, last)
	if err != nil {
		return stats, nil, err
	}
	state.at = p.now()
	for oid, part := range state.parts {
		if part.isPart {
			stats.Parts++
		}
		stats.LiveTuples += part.live
		stats.DeadTuples += part.dead
		stats.Vacuuming = stats.Vacuuming || slices.Contains(state.Vacuuming, oid)
	}
	stats.Parts = max(stats.Parts, 1)
	if err := c.addOverdue(ctx, state, &stats); err != nil {
		return stats, nil, err
	}
	if !c.server.Standby {
		stats.RowsPerSecond, err = c.rowRate(ctx, last, state)
	}
	return stats, state, err
}

func (c *Collector) readParts(ctx context.Context, table uint32, last *tableState) (*tableState, error) {
	expected := 1
	if last != nil {
		expected = len(last.parts) + 1
	}
	state := &tableState{oid: table, parts: make(map[uint32]part, expected)}
	err := c.conn.Read(ctx, c.timeout, func(batch *pgx.Batch) {
		pg.QueueRow(batch, &state.tableContext, queries.TableContext)
		batch.Queue(queries.TableParts, table).Query(func(rows pgx.Rows) error {
			var oid uint32
			var row part
			_, err := pgx.ForEachRow(rows, []any{&oid, &row.isPart, &row.written, &row.live, &row.dead}, func() error {
				state.parts[oid] = row
				return nil
			})
			return err
		})
	})
	return state, err
}

// addOverdue asks for thresholds only where there are dead tuples, which in an
// append-only table is nowhere.
func (c *Collector) addOverdue(ctx context.Context, state *tableState, stats *model.TableStats) error {
	var withDead []uint32
	for oid, part := range state.parts {
		if part.dead > 0 {
			withDead = append(withDead, oid)
		}
	}
	if len(withDead) == 0 {
		return nil
	}
	thresholds, err := pg.Rows[thresholdRow](ctx, c.conn, c.timeout, queries.TableThresholds, withDead)
	for _, row := range thresholds {
		if overdue := state.parts[row.OID].dead - row.Threshold; overdue > 0 {
			stats.OverdueDeadTuples += overdue
			stats.AutovacuumOff = stats.AutovacuumOff || !row.Enabled
		}
	}
	return err
}

// rowRate differences each part by itself, because a sum falls when a chunk is dropped.
func (c *Collector) rowRate(ctx context.Context, last, next *tableState) (*float64, error) {
	if last == nil || last.oid != next.oid || last.ResetAt != next.ResetAt {
		return nil, nil
	}
	var written int64
	var newcomers []uint32
	for oid, part := range next.parts {
		before, known := last.parts[oid]
		if part.written < before.written {
			return nil, nil
		}
		written += part.written - before.written
		if !known && part.written > 0 {
			newcomers = append(newcomers, oid)
		}
	}
	if len(newcomers) > 0 {
		// A table that was loaded earlier and is attached now is no burst of ingest.
		attached, err := pg.Rows[struct{ OID uint32 }](ctx, c.conn, c.timeout, queries.TableAttached, newcomers, last.OldestXID)
		if err != nil {
			return nil, err
		}
		for _, row := range attached {
			written -= next.parts[row.OID].written
		}
	}
	return perSecond(written, next.at.Sub(last.at)), nil
}
