package sqlrules

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func TestQueries(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.Exec(t, `CREATE TABLE stock AS SELECT 'north' AS zone, 3 AS items; CREATE SEQUENCE counter`)
	// Even a superuser's connection writes nothing.
	conn := pgtest.Open(t, server.PgBouncer(t).DSN())
	query := func(sql string, timeout time.Duration) ([]model.SQLRow, *model.Problem) {
		return Query(t.Context(), conn, model.SQLRule{Name: "Rule", SQL: sql, Timeout: timeout})
	}

	north := []model.Label{{Name: "zone", Value: "north"}}
	for sql, want := range map[string][]model.SQLRow{
		`SELECT zone, items AS "Value" FROM stock; -- the end`: {{Labels: north, Value: new(3.0)}},
		`SELECT zone, NULL::int AS value FROM stock -- none`:   {{Labels: north}},
		`SELECT count(*) > 0 FROM stock;`:                      {{Value: new(1.0)}},
		`SELECT E'a\nb' AS id, 'NaN'::float8 AS value`:         {{Labels: []model.Label{{Name: "id", Value: `a\x0ab`}}}},
		`SELECT zone, 1 AS value FROM stock WHERE false`:       {},
	} {
		if got, problem := query(sql, time.Minute); problem != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: %v\n%s", sql, problem, cmp.Diff(want, got))
		}
	}
	for sql, want := range map[string]string{
		`SELECT nextval('counter')`:                                "read-only",
		`SELECT 1) a; COMMIT; DELETE FROM stock; SELECT (1`:        "42601",
		`WITH gone AS (DELETE FROM stock RETURNING 1) TABLE gone`:  "SQLSTATE",
		`SELECT n, 1 AS value FROM generate_series(1, 1001) n`:     "1,000 rows",
		`SELECT 'a' AS id, n AS value FROM generate_series(1,2) n`: "same labels",
		`SELECT zone, items FROM stock`:                            "no column named value",
		`SELECT zone AS severity, 1 AS value FROM stock`:           "cannot be a label",
		`SELECT interval '1 day'`:                                  "not a number",
		`SELECT repeat('a', 300) AS id, 1 AS value`:                "256 bytes",
	} {
		if _, problem := query(sql, time.Minute); problem == nil || problem.Table != "Rule" || problem.Fix == "" || !strings.Contains(problem.Cause, want) {
			t.Errorf("%s: got %+v, want %q", sql, problem, want)
		}
	}
	if _, problem := query(`SELECT 1 FROM pg_sleep(600)`, 50*time.Millisecond); problem == nil || !strings.Contains(problem.Cause, "timeout") {
		t.Errorf("got %+v", problem)
	}
	if n := pgtest.Value[int](t, server, `SELECT count(*) FROM stock`); n != 1 {
		t.Errorf("a rule wrote: %d rows are left", n)
	}
}

func TestAnswersAreKeptUntilDueAndNeverPastAFailure(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.Exec(t, `CREATE TABLE stock AS SELECT 3 AS value`)
	runner := NewRunner(pgtest.Open(t, server.DSN()), []model.SQLRule{{Name: "Stock", SQL: "TABLE stock", Every: time.Hour, Timeout: time.Minute}}, time.Minute)
	start := time.Now()
	known := func(after time.Duration) bool {
		<-runner.Start(t.Context(), start.Add(after))
		results, problems := runner.Results(start.Add(after))
		if results[0].Known == (len(problems) > 0) {
			t.Fatalf("%+v with %+v", results, problems)
		}
		return results[0].Known
	}
	if !known(0) {
		t.Error("no first answer")
	}
	if results, _ := runner.Results(start.Add(2 * time.Hour)); results[0].Known {
		t.Error("an overdue answer is served")
	}
	server.Exec(t, `ALTER TABLE stock RENAME TO moved`)
	if !known(30*time.Minute) || known(time.Hour) {
		t.Error("the rule must run when it is due, and not before")
	}
	server.Exec(t, `ALTER TABLE moved RENAME TO stock`)
	if !known(61 * time.Minute) {
		t.Error("a failed rule is not tried again in the next sample")
	}
}
