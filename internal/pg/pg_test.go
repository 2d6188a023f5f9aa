package pg_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

const patience = time.Minute

func run(ctx context.Context, conn *pg.Conn, timeout time.Duration, sql string) error {
	return conn.Read(ctx, timeout, func(batch *pgx.Batch) { batch.Queue(sql) })
}

func backend(t *testing.T, conn *pg.Conn) int {
	t.Helper()
	row, err := pg.Row[struct{ PID int }](t.Context(), conn, patience, `SELECT pg_backend_pid() AS pid`)
	if err != nil {
		t.Error(err)
	}
	return row.PID
}

func TestGuardsHoldAndLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	s := pgtest.Start(t, pgtest.PG15)
	s.Exec(t, `CREATE TABLE locked (); CREATE TABLE free ()`)
	if _, err := s.Connect(t).Exec(t.Context(), `BEGIN; LOCK locked`); err != nil {
		t.Fatal(err)
	}
	pooled := s.PgBouncer(t, "default_pool_size=1").DSN()
	for name, dsn := range map[string]string{"direct": s.DSN(), "PgBouncer": pooled} {
		conn := pgtest.Open(t, dsn)
		pid := backend(t, conn)
		check := func(what string, err error, code string) {
			if err == nil || pg.Code(err) != code || pg.Unreachable(err) {
				t.Errorf("%s, %s: got %v, want SQLSTATE %q", name, what, err, code)
			}
			if state := pgtest.Value[string](t, s, `SELECT state FROM pg_stat_activity WHERE pid = $1`, pid); state != "idle" {
				t.Errorf("%s, %s: the session is left %s", name, what, state)
			}
		}
		check("a slow statement", run(t.Context(), conn, 200*time.Millisecond, `SELECT pg_sleep(60)`), pg.QueryCanceled)
		check("a lock", run(t.Context(), conn, patience, `SELECT FROM locked`), pg.LockNotAvailable)
		check("a write", run(t.Context(), conn, patience, `INSERT INTO free DEFAULT VALUES`), "25006")
		_, err := pg.Row[struct{ N int }](t.Context(), conn, patience, `SELECT NULL::int AS n`)
		check("a row that does not fit", err, "")

		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				if got := backend(t, conn); got != pid {
					t.Errorf("%s: session %d, want %d still", name, got, pid)
				}
			})
		}
		callers.Wait()
	}
	var changed int
	err := pgtest.Connect(t, pooled+"&default_query_exec_mode=exec").QueryRow(t.Context(), `
		SELECT (SELECT count(*) FROM pg_settings WHERE source = 'session' AND setting <> reset_val AND name <> 'application_name')
		     + (SELECT count(*) FROM pg_prepared_statements)`).Scan(&changed)
	if err != nil || changed != 0 {
		t.Errorf("the pooler's next client finds %d settings or statements left, error %v", changed, err)
	}
}

func TestLosingTheConnection(t *testing.T) {
	t.Parallel()
	s := pgtest.Start(t, pgtest.PG18)
	link := s.Proxy(t)
	conn := pgtest.Open(t, link.DSN())
	first := backend(t, conn)
	s.Exec(t, `SELECT pg_terminate_backend($1, 60000)`, first)
	if backend(t, conn) == first {
		t.Error("the session was not replaced")
	}
	link.Hang()
	if err := run(t.Context(), conn, time.Millisecond, `SELECT`); !pg.Unreachable(err) || !strings.Contains(pg.Explain("", err).Cause, "did not answer") {
		t.Errorf("a mute server gave %v", err)
	}
	link.Cut()
	if err := run(t.Context(), conn, patience, `SELECT`); !pg.Unreachable(err) || !strings.Contains(pg.Explain("", err).Cause, "refused") {
		t.Errorf("a closed port gave %v", err)
	}
	link.Restore()
	backend(t, conn)

	full := s.PgBouncer(t, "max_client_conn=1").DSN()
	pgtest.Eventually(t, "the pooler's only slot", func() bool { return pgtest.Open(t, full).Read(t.Context(), patience, pg.Nothing) == nil })
	if err := pgtest.Open(t, full).Read(t.Context(), patience, pg.Nothing); !pg.SlotRefused(err) {
		t.Errorf("a full pooler gave %v", err)
	}
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	t.Parallel()
	s := pgtest.Start(t, pgtest.PG18)
	closed := s.Proxy(t)
	closed.Cut()
	for _, port := range []int{s.Port(), closed.Port()} {
		for _, form := range []string{
			"postgres://nobody:hunter2@127.0.0.1:%d/db",
			"postgres://nobody@127.0.0.1:%d/db?password=hunter2",
			"postgres://nobody@127.0.0.1:%d/db?sslmode=bad&password=hunter2",
			"postgres://nobody@127.0.0.1:%d/db?sslpassword=hunter2&sslmode=verify-full&sslrootcert=/no/such/file",
			"postgres://nobody:hunter2%%zz@127.0.0.1:%d/db",
			"postgres://nobody:hunter2@127.0.0.1:%dx/db",
			"postgres://nobody@127.0.0.1:%d/db?PASSWORD=hunter2",
			"host=127.0.0.1 port=%d user=nobody password=hunter2",
			"host=127.0.0.1 port=%d user=nobody password = 'a hunter2'",
			"host=127.0.0.1 port=%d user=nobody password='a hunter2",
			"host=127.0.0.1 port=%d user=nobody password=a hunter2",
			"host=127.0.0.1 port=%d user= password=hunter2",
			"host=127.0.0.1 port=%d user=nobody;password=hunter2",
			"host=127.0.0.1 port=%d password=a hunter2 user=postgres",
			"host=127.0.0.1 port=%d user=postgres dbname= password=hunter2",
			"postgres://127.0.0.1:%d/db&password=hunter2?user=postgres",
			"postgres://127.0.0.1:%d/db?user=nobody?password=hunter2",
		} {
			conn, err := pg.New(fmt.Sprintf(form, port))
			if err == nil {
				err = conn.Read(t.Context(), patience, pg.Nothing)
				conn.Close()
			}
			if err == nil {
				t.Errorf("%s connected", form)
			} else if said := fmt.Sprintf("%v %+v", err, pg.Explain(model.SourceConnection, err)); strings.Contains(said, "hunter2") {
				t.Errorf("%s gave %s", form, said)
			}
		}
	}
}

// An unescaped @ or / in a password moves the rest of it into the host or database.
func TestMisplacedPasswordIsRefusedUnread(t *testing.T) {
	for _, dsn := range []string{
		"postgres://app:a@hunter2@127.0.0.1/db",
		"postgres://app:1/hunter2@127.0.0.1/db",
		"postgres://app:a@b/hunter2@127.0.0.1/db",
		"postgres://app:1?hunter2=b@127.0.0.1/db",
	} {
		if config, err := pg.Parse(dsn); err == nil && !strings.Contains(config.Password, "hunter2") || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave error %v", dsn, err)
		}
	}
	for _, dsn := range []string{"postgres://app%40tenant:a%40b@127.0.0.1/db", "postgres://127.0.0.1/db?user=app@tenant", "host=/run/a@b user=app@tenant dbname=a@b"} {
		if _, err := pg.Parse(dsn); err != nil {
			t.Errorf("%s: %v", dsn, err)
		}
	}
}

func TestResolveTable(t *testing.T) {
	t.Parallel()
	s := pgtest.Start(t, pgtest.PG14)
	s.Exec(t, `CREATE SCHEMA "Plant"; CREATE SCHEMA plant; CREATE ROLE plain LOGIN; CREATE VIEW a_view AS SELECT;
		CREATE TABLE readings (); CREATE TABLE "Readings" (); CREATE TABLE "a.b" (); CREATE TABLE "it's ""x""" (); CREATE TABLE Ölstand ();
		CREATE TABLE "Plant"."Line 1" (); CREATE TABLE plant.hidden (a int) PARTITION BY LIST (a)`)
	conn := pgtest.Open(t, s.DSNAs("plain"))
	for name, want := range map[string]string{
		`readings`: `"public"."readings"`, `Readings`: `"public"."Readings"`, `READINGS`: `"public"."readings"`,
		`"Readings"`: `"public"."Readings"`, ` Public . READINGS `: `"public"."readings"`, `public.Readings`: `"public"."Readings"`,
		`a.b`: `"public"."a.b"`, `public.a.b`: `"public"."a.b"`, `it's "x"`: `"public"."it's ""x"""`, `"it's ""x"""`: `"public"."it's ""x"""`,
		`Plant.Line 1`: `"Plant"."Line 1"`, `"Plant"."Line 1"`: `"Plant"."Line 1"`, `PLANT.Hidden`: `"plant"."hidden"`, `ÖLSTAND`: `"public"."Ölstand"`,
		`hidden`: "", `a_view`: "", ``: "", `a.b.c.d`: "", `"`: "", `readings; DROP TABLE readings`: "", "nul\x00": "", "\xff": "",
	} {
		relation, err := pg.ResolveTable(t.Context(), conn, name)
		if want == "" && (pg.Code(err) != pg.UndefinedTable || errors.Is(err, pgx.ErrNoRows)) || want != "" && (err != nil || relation.SQL() != want) {
			t.Errorf("%q is %s, error %v; want %s", name, relation.SQL(), err, want)
		}
	}
	if log := s.Log(t); strings.Contains(log, "ERROR:") {
		t.Errorf("the server logged an error:\n%s", log)
	}
}

func TestARefusedConnectionNamesItsAddressOnce(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.Stop(t)
	err := pgtest.Open(t, server.DSN()).Read(t.Context(), patience, pg.Nothing)
	if cause := pg.Explain(model.SourceConnection, err).Cause; strings.Count(cause, "127.0.0.1") != 1 || !strings.Contains(cause, "refused") {
		t.Error(cause)
	}
}
