// Package pg is the one way in which the monitor talks to a database: a single
// connection that is opened when needed, read-only transactions with timeouts,
// and no session state, so that it also works through a transaction pooler.
package pg

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// ApplicationName is how the monitor's sessions show in pg_stat_activity.
const ApplicationName = "ingestguard"

const (
	connectTimeout = 5 * time.Second
	// lockTimeout is short because a reader that queues behind a lock helps nobody.
	lockTimeout = 250 * time.Millisecond
	// networkGrace is how long past its statement timeout a server may stay mute
	// before the connection is given up as dead.
	networkGrace = 3 * time.Second
)

// Conn is at most one connection to a database. Callers take turns on it.
type Conn struct {
	config *pgx.ConnConfig
	turn   chan struct{}
	conn   *pgx.Conn
}

// Parse checks a DSN, filling what it leaves out from libpq's environment.
func Parse(dsn string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, describeParseError(err)
	}
	if misplacesPassword(dsn, config) {
		return nil, describeParseError(nil)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	return config, nil
}

// New prepares a connection without opening it.
func New(dsn string) (*Conn, error) {
	config, err := Parse(dsn)
	if err != nil {
		return nil, err
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.StatementCacheCapacity, config.DescriptionCacheCapacity = 0, 0
	config.RuntimeParams["application_name"] = ApplicationName
	return &Conn{config: config, turn: make(chan struct{}, 1)}, nil
}

// Database is the name of the database that the DSN leads to.
func (c *Conn) Database() string {
	if c.config.Database == "" {
		return c.config.User
	}
	return c.config.Database
}

// User is the role that the DSN logs in as.
func (c *Conn) User() string { return c.config.User }

// Read runs the queued statements, and their callbacks, as one read-only
// transaction in one round trip. Each statement may take up to timeout.
func (c *Conn) Read(ctx context.Context, timeout time.Duration, queue func(*pgx.Batch)) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	reused := c.conn != nil
	answered, err := c.read(ctx, timeout, queue)
	if reused && !answered && c.conn == nil && !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		// A kept connection that a restart or an idle timeout closed is no outage.
		_, err = c.read(ctx, timeout, queue)
	}
	return err
}

func (c *Conn) read(ctx context.Context, timeout time.Duration, queue func(*pgx.Batch)) (answered bool, err error) {
	if c.conn == nil {
		if c.conn, err = pgx.ConnectConfig(ctx, c.config); err != nil {
			return false, &unreachableError{err}
		}
	}
	var batch pgx.Batch
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY").Fn = func(results pgx.BatchResults) error {
		_, err := results.Exec()
		answered = err == nil
		return err
	}
	batch.Queue(fmt.Sprintf("SET LOCAL statement_timeout = %d", max(timeout.Milliseconds(), 1)))
	batch.Queue(fmt.Sprintf("SET LOCAL lock_timeout = %d", lockTimeout.Milliseconds()))
	// Plans over many chunks look costly enough to be compiled or run in parallel,
	// and either takes longer than the read itself.
	batch.Queue("SET LOCAL jit = off")
	batch.Queue("SET LOCAL max_parallel_workers_per_gather = 0")
	// Results come as text, which pgx can read only in the default styles.
	batch.Queue("SET LOCAL DateStyle = ISO")
	batch.Queue("SET LOCAL IntervalStyle = postgres")
	preamble := batch.Len()
	queue(&batch)
	deadline := time.Duration(batch.Len()-preamble)*timeout + networkGrace
	batch.Queue("COMMIT")

	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	err = c.conn.SendBatch(ctx, &batch).Close()
	if err != nil && c.conn.PgConn().TxStatus() != 'I' {
		if _, err := c.conn.Exec(ctx, "ROLLBACK"); err != nil {
			_ = c.conn.Close(ctx)
		}
	}
	if c.conn.IsClosed() {
		c.conn = nil
		if err != nil {
			err = &unreachableError{err}
		}
	}
	return answered, err
}

// Close ends the connection, once a read in progress is over. A later Read opens it again.
func (c *Conn) Close() {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.conn.Close(ctx)
		c.conn = nil
	}
}
