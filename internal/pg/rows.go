package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Nothing queues no statement: a Read with it only checks that the server answers.
func Nothing(*pgx.Batch) {}

// QueueRows queues a statement whose rows are read into structs, by column name.
func QueueRows[T any](batch *pgx.Batch, into *[]T, sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByName[T])
		return err
	})
}

// QueueRow is QueueRows for the first row only. With none, Read returns pgx.ErrNoRows.
func QueueRow[T any](batch *pgx.Batch, into *T, sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectOneRow(rows, pgx.RowToStructByName[T])
		return err
	})
}

// Rows reads the rows of one statement into structs, by column name.
func Rows[T any](ctx context.Context, c *Conn, timeout time.Duration, sql string, args ...any) ([]T, error) {
	var rows []T
	err := c.Read(ctx, timeout, func(batch *pgx.Batch) { QueueRows(batch, &rows, sql, args...) })
	return rows, err
}

// Row reads the only row of one statement into a struct, by column name.
func Row[T any](ctx context.Context, c *Conn, timeout time.Duration, sql string, args ...any) (T, error) {
	var row T
	err := c.Read(ctx, timeout, func(batch *pgx.Batch) { QueueRow(batch, &row, sql, args...) })
	return row, err
}
