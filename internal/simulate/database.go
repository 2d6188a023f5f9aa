package simulate

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// mark is a database's comment. Unlike a table or a setting, only the owner can
// set it, no connection option can fake it, and a copy by TEMPLATE does not inherit it.
const mark = "Disposable: ingestguard simulate may write here"

const createTables = `
	CREATE TABLE IF NOT EXISTS sites (site_id text PRIMARY KEY);
	CREATE TABLE IF NOT EXISTS readings (
		site_id     text NOT NULL,
		device_id   integer NOT NULL,
		channel     smallint NOT NULL,
		device_ts   timestamptz NOT NULL,
		value       double precision,
		received_at timestamptz NOT NULL DEFAULT now(),
		CONSTRAINT readings_identity UNIQUE (site_id, device_ts, device_id, channel));
	CREATE TABLE IF NOT EXISTS backfill_log (
		site_id   text NOT NULL,
		ts_from   timestamptz NOT NULL,
		ts_to     timestamptz NOT NULL,
		rows_sent bigint NOT NULL,
		logged_at timestamptz NOT NULL DEFAULT now());`

// MarkSQL is the statement by which a database's owner lets the simulator write to it.
func MarkSQL(database string) string {
	return fmt.Sprintf("COMMENT ON DATABASE %s IS '%s';", pgx.Identifier{database}.Sanitize(), mark)
}

// UnmarkedError is the refusal to write to a database.
type UnmarkedError struct{ Database string }

func (e *UnmarkedError) Error() string {
	return fmt.Sprintf("refusing to write to the database %s: the simulator did not create it, and it is not marked as disposable.\n"+
		"Name a database that does not exist yet. Or, if this one may be filled with made-up readings, have its owner run:\n  %s",
		human.Name(e.Database), human.Name(MarkSQL(e.Database)))
}

// Prepare creates and marks the DSN's database if it is absent, and creates the
// reference tables. It refuses any other database that is not marked.
func Prepare(ctx context.Context, dsn string) error {
	config, err := parseDSN(dsn)
	if err != nil {
		return err
	}
	conn, err := connect(ctx, config)
	if pg.Code(err) == pg.UnknownDatabase {
		if err := createDatabase(ctx, config); err != nil {
			return explain("create the database "+human.Name(config.Database), err)
		}
		conn, err = connect(ctx, config)
	}
	if err != nil {
		return explain("connect", err)
	}
	defer conn.Close(ctx)

	// The setting exists only where TimescaleDB's library is preloaded.
	var hypertable bool
	err = conn.QueryRow(ctx, `SELECT to_regclass('readings') IS NULL AND current_setting('timescaledb.disable_load', true) IS NOT NULL
		AND EXISTS (SELECT FROM pg_available_extensions WHERE name = 'timescaledb')`).Scan(&hypertable)
	statements := createTables
	if err == nil && hypertable {
		_, err = conn.Exec(ctx, `CREATE EXTENSION IF NOT EXISTS timescaledb`)
		statements += `SELECT create_hypertable('readings', 'device_ts')`
	}
	if err == nil {
		_, err = conn.Exec(ctx, statements)
	}
	return explain("create the tables", err)
}

func parseDSN(dsn string) (*pgx.ConnConfig, error) {
	config, err := pg.Parse(strings.TrimSpace(dsn))
	if err != nil {
		return nil, err
	}
	if config.Database == "" {
		config.Database = config.User
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "fleet-simulator"
	}
	return config, nil
}

func createDatabase(ctx context.Context, config *pgx.ConnConfig) (err error) {
	var conn *pgx.Conn
	for _, name := range []string{"postgres", "template1"} {
		maintenance := config.Copy()
		maintenance.Database = name
		if conn, err = pgx.ConnectConfig(ctx, maintenance); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	// An interrupt between the two statements would leave a database that is refused ever after.
	ctx = context.WithoutCancel(ctx)
	defer conn.Close(ctx)
	if _, err = conn.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{config.Database}.Sanitize()); err == nil {
		_, err = conn.Exec(ctx, MarkSQL(config.Database))
	}
	return err
}

// connect is the only way to a connection that writes, and gives none to an unmarked database.
func connect(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	var database, comment string
	err = conn.QueryRow(ctx, `SELECT datname::text, coalesce(pg_catalog.shobj_description(oid, 'pg_database'), '')
		FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()`, pgx.QueryExecModeExec).Scan(&database, &comment)
	if err == nil && comment != mark {
		err = &UnmarkedError{Database: database}
	}
	if err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

func explain(action string, err error) error {
	if err == nil || unmarked(err) {
		return err
	}
	var fix string
	switch {
	case pg.SlotRefused(err):
		fix = "; use fewer writers, or raise the connection limit"
	case pg.Code(err) == pg.NoPrivilege:
		fix = "; use a role that has CREATEDB, or that owns a marked database"
	}
	return fmt.Errorf("cannot %s: %s%s", action, pg.Explain("", err).Cause, fix)
}
