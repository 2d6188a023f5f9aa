package simulate

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/simulate/generator"
)

const (
	// replay is the method of a site that is back online.
	replay Method = "replay"

	columns   = `readings (site_id, device_ts, device_id, channel, value)`
	copySQL   = `COPY ` + columns + ` FROM STDIN (FORMAT binary)`
	unnestSQL = `INSERT INTO ` + columns + ` SELECT $1::text, $2::timestamptz, unnest($3::int4[]), unnest($4::int2[]), unnest($5::float8[])`
	insertSQL = unnestSQL + ` ON CONFLICT DO NOTHING`
	// Locking rows in one order keeps two writers from deadlocking.
	upsertSQL = unnestSQL + ` ORDER BY 3, 4 ON CONFLICT (site_id, device_ts, device_id, channel)
		DO UPDATE SET value = excluded.value, received_at = now()`
	// As one statement, so that any look at the session shows it to be a replay.
	replaySQL = `WITH sent AS (` + insertSQL + `)
		INSERT INTO backfill_log (site_id, ts_from, ts_to, rows_sent) VALUES ($1, $2, $2, cardinality($3))`

	statementName   = "batch"
	uniqueViolation = "23505"
)

// writer is one connection, opened again whenever it breaks.
type writer struct {
	fleet  *Fleet
	method Method
	conn   *pgx.Conn

	rows   []generator.Reading
	params parameters
	data   []byte
}

func (w *writer) open(ctx context.Context) (err error) {
	if w.conn, err = connect(ctx, w.fleet.config); err != nil || w.method == Copy {
		return err
	}
	sql := map[Method]string{Insert: insertSQL, Upsert: upsertSQL, replay: replaySQL}[w.method]
	if _, err = w.conn.PgConn().Prepare(ctx, statementName, sql, nil); err != nil {
		w.close()
	}
	return err
}

func (w *writer) close() {
	if w.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		w.conn.Close(ctx)
		w.conn = nil
	}
}

// write returns once every row is stored or refused, or the fleet has stopped.
func (w *writer) write(ctx context.Context, batch generator.Batch) {
	w.rows = batch.Readings(w.rows[:0])
	w.fleet.lost.Add(int64(w.fleet.options.BatchRows - len(w.rows)))
	at := w.fleet.started
	if w.method != Upsert {
		at = at.Add(batch.DeviceTime)
	}
	w.deliver(ctx, batch.Site, at, w.rows)
}

// deliver finds the rows that the server refuses by halving, as a gateway would have to.
func (w *writer) deliver(ctx context.Context, site string, at time.Time, rows []generator.Reading) {
	pause := backoff.ExponentialBackOff{InitialInterval: 50 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: time.Second}
	for resent := false; len(rows) > 0; resent = true {
		err := w.send(ctx, site, at, rows)
		switch code := pg.Code(err); {
		// A duplicate on a resend means that only the first try's reply was lost.
		case err == nil || (resent && code == uniqueViolation):
			w.fleet.written.Add(int64(len(rows)))
			return
		case refusesRow(code) && len(rows) == 1:
			w.fleet.rejected.Add(1)
			return
		case refusesRow(code):
			w.deliver(ctx, site, at, rows[:len(rows)/2])
			w.deliver(ctx, site, at, rows[len(rows)/2:])
			return
		case ctx.Err() != nil:
			return
		}
		w.close()
		w.fleet.note(err)
		if !w.fleet.sleep(pause.NextBackOff()) {
			return
		}
	}
}

func (w *writer) send(ctx context.Context, site string, at time.Time, rows []generator.Reading) (err error) {
	if w.conn == nil {
		if err := w.open(ctx); err != nil {
			return err
		}
	}
	if w.method == Copy {
		w.data = appendCopy(w.data[:0], site, at, rows)
		_, err = w.conn.PgConn().CopyFrom(ctx, bytes.NewReader(w.data), copySQL)
		return err
	}
	w.params.set(site, at, rows)
	_, err = w.conn.PgConn().ExecPrepared(ctx, statementName, w.params[:], []int16{pgx.BinaryFormatCode}, nil).Close()
	return err
}

// refusesRow reports whether a SQLSTATE is a data exception or a broken constraint.
func refusesRow(code string) bool {
	return strings.HasPrefix(code, "22") || strings.HasPrefix(code, "23")
}

func unmarked(err error) bool {
	_, ok := errors.AsType[*UnmarkedError](err)
	return ok
}
