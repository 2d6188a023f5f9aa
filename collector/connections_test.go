package collector

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func TestConnectionLimits(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG18, "max_connections=30", "reserved_connections=2")
	s.Exec(t, `ALTER ROLE monitor CONNECTION LIMIT 1;
		CREATE TABLE backfill_log ();
		CREATE ROLE writers; CREATE ROLE ingest LOGIN IN ROLE writers;
		CREATE ROLE replay LOGIN CONNECTION LIMIT 2; CREATE ROLE catch_up LOGIN CONNECTION LIMIT 1; CREATE ROLE grafana LOGIN CONNECTION LIMIT 1;
		GRANT INSERT ON readings TO writers, replay, catch_up; GRANT INSERT ON backfill_log TO catch_up, writers`)
	for _, role := range []string{"ingest", "ingest", "ingest", "replay", "replay", "catch_up", "grafana"} {
		pgtest.Connect(t, s.DSNAs(role)+"&application_name=app")
	}
	w := watch(t, dsn, Options{}, "readings")
	expect := func(used, limit int, scope, top string, topCount int) {
		t.Helper()
		// The sessions of earlier statements may take a moment to go.
		got := w.until(scope, func(s model.Sample) bool { return s.Connections.Used == used }).Connections
		want(t, "connections", *got, model.Connections{Used: used, Limit: limit, Scope: scope, TopUser: top, TopCount: topCount})
	}
	expect(8, 25, "max_connections", "ingest (app)", 3)
	s.Exec(t, `GRANT pg_use_reserved_connections TO ingest`)
	expect(8, 27, "max_connections", "ingest (app)", 3)
	database := pgtest.Value[string](t, s, `SELECT current_database()::text`)
	limitDatabase := `ALTER DATABASE ` + pgx.Identifier{database}.Sanitize() + ` CONNECTION LIMIT `
	s.Exec(t, limitDatabase+"12")
	expect(8, 12, "database "+database, "ingest (app)", 3)
	s.Exec(t, `ALTER ROLE ingest CONNECTION LIMIT 4`)
	expect(3, 4, "role ingest", "ingest (app)", 3)
	w.opts.IngestRoles = []string{"replay"}
	expect(2, 2, "role replay", "replay (app)", 2)
	w.opts.IngestRoles = []string{pgtest.Value[string](t, s, `SELECT current_user::text`)}
	expect(8, 30, "max_connections", "ingest (app)", 3)
	w.opts.IngestRoles = []string{"ingset"}
	wantProblem(t, w.any(), model.SourceConnections, "ingset does not exist")
	w.opts.IngestRoles, w.tables = nil, nil
	expect(1, 1, "role grafana", "grafana (app)", 1)

	second := watch(t, dsn, Options{})
	if refused := second.any(); !refused.Up || !refused.SlotRefused || !refused.OwnLimit || len(refused.Problems) != 1 {
		t.Errorf("refused by its own limit: %+v", refused)
	}
	s.Exec(t, `ALTER ROLE monitor CONNECTION LIMIT -1;`+limitDatabase+"8")
	if refused := second.any(); !refused.Up || !refused.SlotRefused || refused.OwnLimit || len(refused.Problems) != 1 {
		t.Errorf("refused by the database's limit: %+v", refused)
	}
}
