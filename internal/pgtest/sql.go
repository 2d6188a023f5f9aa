package pgtest

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/pg"
)

// MonitorRole is the role that CreateMonitor makes.
const MonitorRole = "monitor"

// Connect opens a superuser session that is closed when the test ends.
func (s *Server) Connect(t testing.TB) *pgx.Conn {
	t.Helper()
	return Connect(t, s.DSN())
}

// Connect opens a session to any DSN, closed when the test ends.
func Connect(t testing.TB, dsn string) *pgx.Conn {
	t.Helper()
	conn := dial(t, dsn)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

// Open prepares the monitor's kind of connection, closed when the test ends.
func Open(t testing.TB, dsn string) *pg.Conn {
	t.Helper()
	conn, err := pg.New(dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func dial(t testing.TB, dsn string) (conn *pgx.Conn) {
	t.Helper()
	must(t, "connect", func(ctx context.Context) (err error) {
		conn, err = pgx.Connect(ctx, dsn)
		return err
	})
	return conn
}

// Exec runs SQL as the superuser, in a session of its own. Without arguments it
// may hold several statements, which run as one transaction.
func (s *Server) Exec(t testing.TB, sql string, args ...any) {
	t.Helper()
	ctx := context.Background() // Loading a benchmark's data may take any time.
	conn := dial(t, s.DSN())
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, sql, args...); err != nil {
		t.Fatalf("%v\nin: %s", err, sql)
	}
}

// Value returns the single column of a query's first row, read as the superuser in a session of its own.
func Value[T any](t testing.TB, s *Server, sql string, args ...any) T {
	t.Helper()
	conn := dial(t, s.DSN())
	defer conn.Close(context.Background())
	var value T
	must(t, sql, func(ctx context.Context) error { return conn.QueryRow(ctx, sql, args...).Scan(&value) })
	return value
}

// Eventually polls until the condition holds, and ends the test if it does not within a minute.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s in vain for: %s", patience, what)
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// CreateReadings creates the readings and sites tables that ingestguard finds by
// itself. With TimescaleDB, readings is a hypertable.
func (s *Server) CreateReadings(t testing.TB) {
	t.Helper()
	s.Exec(t, `
		CREATE TABLE sites (site_id text PRIMARY KEY);
		CREATE TABLE readings (
			site_id     text NOT NULL,
			device_id   integer NOT NULL,
			channel     smallint NOT NULL,
			device_ts   timestamptz NOT NULL,
			value       double precision,
			received_at timestamptz NOT NULL DEFAULT now(),
			CONSTRAINT readings_identity UNIQUE (site_id, device_ts, device_id, channel)
		)`)
	if s.flavor.HasTimescale() {
		s.Exec(t, `SELECT create_hypertable('readings', by_range('device_ts'))`)
	}
}

// CreateMonitor creates a least-privilege role and returns its DSN. The role can
// read the tables that the public schema has now, not those created later.
func (s *Server) CreateMonitor(t testing.TB) string {
	t.Helper()
	s.Exec(t, `CREATE ROLE `+MonitorRole+` LOGIN IN ROLE pg_monitor;
		GRANT SELECT ON ALL TABLES IN SCHEMA public TO `+MonitorRole)
	return s.DSNAs(MonitorRole)
}
