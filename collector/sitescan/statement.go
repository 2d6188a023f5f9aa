package sitescan

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

const (
	statementTimeout = 5 * time.Second
	// deadlineMargin lets the server end a statement before the context would end the connection.
	deadlineMargin = 100 * time.Millisecond
	// farFuture stands for infinity, in the year 5138.
	farFuture = sites.Millis(1e14)
)

var errOutOfTime = errors.New("the sample's time for sites ran out")

// read runs one transaction within the pass's deadline.
func (w *Watcher) read(ctx context.Context, queue func(*pgx.Batch)) error {
	timeout := statementTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)-deadlineMargin)
	}
	if timeout <= 0 {
		return errOutOfTime
	}
	err := w.conn.Read(ctx, timeout, queue)
	if err != nil && (errors.Is(ctx.Err(), context.DeadlineExceeded) || timeout < statementTimeout && pg.Code(err) == pg.QueryCanceled) {
		return errOutOfTime
	}
	return err
}

// catalog reads a small result into structs, by column name.
func catalog[T any](ctx context.Context, w *Watcher, sql string, args ...any) (out []T, err error) {
	err = w.read(ctx, func(batch *pgx.Batch) {
		batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
			out, err = pgx.CollectRows(rows, pgx.RowToStructByName[T])
			return err
		})
	})
	return out, err
}

// eachRow hands over each row as text that is only valid during the call, which
// spares a large fleet several allocations for each site.
func eachRow(visit func(values [][]byte) error) func(pgx.Rows) error {
	return func(rows pgx.Rows) error {
		for rows.Next() {
			if err := visit(rows.RawValues()); err != nil {
				return err
			}
		}
		return rows.Err()
	}
}

// readings runs a statement that must go by the index or by page number.
func (w *Watcher) readings(ctx context.Context, visit func(*sender, sites.Row) error, sql string, args ...any) error {
	return w.read(ctx, func(batch *pgx.Batch) {
		batch.Queue(queries.SitesPlan)
		batch.Queue(sql, args...).Query(w.eachReading(visit))
	})
}

// eachReading takes rows of a site in hex, a device time, a received time and
// perhaps whether the row was appended.
func (w *Watcher) eachReading(visit func(*sender, sites.Row) error) func(pgx.Rows) error {
	return eachRow(func(values [][]byte) error {
		from, err := w.sender(values[0])
		if err != nil {
			return err
		}
		device, deviceErr := parseTime(values[1])
		received, receivedErr := parseTime(values[2])
		if err := errors.Join(deviceErr, receivedErr); err != nil {
			return err
		}
		appended := len(values) > 3 && string(values[3]) == "t"
		return visit(from, sites.Row{Site: from.name, Device: device, Received: received, Appended: appended})
	})
}

// parseTime reads seconds since 1970. NULL gives 0, and nothing else does.
func parseTime(text []byte) (sites.Millis, error) {
	if text == nil {
		return 0, nil
	}
	seconds, err := strconv.ParseFloat(string(text), 64)
	return sites.Millis(min(max(seconds*1000, 1), float64(farFuture))), err
}

// sender is a site that has rows in the table.
type sender struct {
	hex, name string
	// home is the part in which to look for its usual gap next, at first the one with its newest row.
	home       *part
	newest     sites.Millis
	partsTried int
	// appendedAt is the last pass that found it in a new page.
	appendedAt sites.Millis
}

func (w *Watcher) sender(hexID []byte) (*sender, error) {
	if known := w.senders[string(hexID)]; known != nil {
		return known, nil
	}
	if len(w.senders) >= sites.MaxSites {
		return nil, sites.ErrTooMany
	}
	raw, err := hex.DecodeString(string(hexID))
	if err != nil {
		return nil, fmt.Errorf("reading a site's id: %w", err)
	}
	found := &sender{hex: string(hexID), name: human.Name(string(raw))}
	w.senders[found.hex] = found
	return found, nil
}

// observe hands a row of a part to the tracker, and notes what it says of the part.
func (w *Watcher) observe(p *part, from *sender, row sites.Row) error {
	arrival, err := w.tracker.Observe(row)
	p.heard, p.newest = max(p.heard, arrival), max(p.newest, row.Device)
	if row.Device <= w.now {
		p.newestPast = max(p.newestPast, row.Device)
	}
	if from.home == nil || row.Since == 0 && row.Device > from.newest && row.Device <= w.now {
		from.home, from.partsTried = p, 0
		w.unseeded[from.name] = from
	}
	if row.Device <= w.now {
		from.newest = max(from.newest, row.Device)
	}
	return err
}
