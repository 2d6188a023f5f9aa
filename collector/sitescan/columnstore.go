package sitescan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

// columnstore is the compressed rows of a chunk. They are read once, backwards
// in time, in slices that are halved until one fits in a statement.
type columnstore struct {
	start, end sites.Millis
	// until is where the unread rows end, and width the length of a slice.
	until, width sites.Millis
}

const narrowestSlice = sites.Millis(time.Minute / time.Millisecond)

func (c *columnstore) unread() bool { return c != nil && c.until > c.start }

// slice is the condition for the next slice. The outer ones are open, in case
// the table is partitioned by another time column.
func (c *columnstore) slice() string {
	condition := "device IS NOT NULL"
	if c.until < c.end {
		condition += fmt.Sprintf(" AND device < to_timestamp(%f)", c.until.Seconds())
	}
	if from := c.until - c.width; from > c.start {
		condition += fmt.Sprintf(" AND device >= to_timestamp(%f)", from.Seconds())
	}
	return condition
}

func (w *Watcher) compressedChunks(ctx context.Context) (map[string]*columnstore, error) {
	chunks, err := catalog[struct {
		Name                 string
		RangeStart, RangeEnd int64
	}](ctx, w, queries.SitesCompressed, int64(w.layout.relation.OID))
	byName := make(map[string]*columnstore, len(chunks))
	for _, chunk := range chunks {
		start := sites.Millis(chunk.RangeStart)
		end := max(sites.Millis(chunk.RangeEnd), start+1)
		byName[chunk.Name] = &columnstore{start: start, end: end, until: end, width: end - start}
	}
	return byName, err
}

func (w *Watcher) readColumnstore(ctx context.Context, p *part) error {
	for c := p.columnstore; c.unread(); {
		began := time.Now()
		err := w.readSlice(ctx, p)
		// A slice that the deadline cut short after a fair try would not fit in the next pass either.
		tooWide := pg.Code(err) == pg.QueryCanceled || errors.Is(err, errOutOfTime) && time.Since(began) > deadlineMargin
		switch {
		case err == nil:
			c.until -= c.width
		case tooWide && c.width > narrowestSlice:
			c.width /= 2
		default:
			return err
		}
	}
	return nil
}

// readSlice asks first which sites are there, which needs only one column, and
// then for the times of those not known to have sent since: in most chunks, none.
func (w *Watcher) readSlice(ctx context.Context, p *part) error {
	pairs := []string{
		"{{rows}}", fmt.Sprintf("(SELECT %s FROM %s%s) AS part", w.layout.columns(), p.name, p.filter),
		"{{slice}}", p.columnstore.slice(),
	}
	var wanted []string
	err := w.read(ctx, func(batch *pgx.Batch) {
		batch.Queue(w.layout.statement(queries.SitesColumnstoreIDs, pairs...)).Query(eachRow(func(values [][]byte) error {
			from, err := w.sender(values[0])
			if err == nil && from.newest < p.columnstore.until {
				wanted = append(wanted, from.hex)
			}
			return err
		}))
	})
	if err != nil || len(wanted) == 0 {
		return err
	}
	return w.read(ctx, func(batch *pgx.Batch) {
		batch.Queue(w.layout.statement(queries.SitesColumnstoreNewest, pairs...), wanted).Query(
			w.eachReading(func(from *sender, row sites.Row) error {
				row.Alone = true
				return w.observe(p, from, row)
			}))
	})
}
