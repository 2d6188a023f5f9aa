package activity

import (
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
)

func watching(rules model.Sessions, tables ...string) *classifier {
	c := newClassifier(rules)
	var watched []model.Table
	for _, name := range tables {
		watched = append(watched, model.Table{Name: name})
	}
	c.watch(watched)
	return c
}

func TestStatementsThatWriteReadings(t *testing.T) {
	for statement, want := range map[string]class{
		"INSERT INTO readings VALUES (1)":                                  live,
		"/* gateway */ insert\ninto public.readings(site_id) values ($1)":  live,
		`BEGIN; INSERT INTO "public"."readings" SELECT 1; COMMIT`:          live,
		`copy "readings" ( "site_id", "value" ) from stdin binary;`:        live,
		"COPY readings FROM STDIN":                                         live,
		"COPY readings (a_very_long_list, that_the_server_cut_sh":          live,
		"WITH r AS (SELECT 1) INSERT INTO readings_2027_01 TABLE r":        live,
		`INSERT INTO plant."Line Data" VALUES (1)`:                         live,
		"MERGE INTO readings r USING s ON true WHEN MATCHED THEN DO NOTHI": live,
		"INSERT INTO readings_hourly SELECT avg(value) FROM readings":      other,
		"COPY readings TO STDOUT":                                          other,
		"COPY readings (site_id) TO STDOUT":                                other,
		"COPY (SELECT * FROM readings) TO STDOUT":                          other,
		"SELECT count(*) FROM readings":                                    other,
		"COMMIT":                                                           other,
		"INSERT INTO backfill_log SELECT 1":                                replay,
	} {
		if got := watching(model.Sessions{}, "readings", `plant."Line Data"`).classify(session{Statement: statement}); got != want {
			t.Errorf("%q is class %d, want %d", statement, got, want)
		}
	}
}

func TestAWriterStaysOneBetweenItsStatements(t *testing.T) {
	c := watching(model.Sessions{}, "readings")
	for i, step := range []struct {
		session session
		want    class
	}{
		{session{PID: 1, Role: "gw", Statement: "INSERT INTO readings VALUES (1)"}, live},
		{session{PID: 1, Role: "gw", Statement: "BEGIN"}, live},
		{session{PID: 1, Role: "gw", Statement: "COPY stage FROM STDIN"}, live},
		{session{PID: 1, Role: "gw", Statement: "SELECT avg(value) FROM readings"}, other},
		{session{PID: 2, Role: "gw", Statement: "COMMIT"}, live},
		{session{PID: 3, Role: "grafana", Statement: "COMMIT"}, other},
		{session{PID: 4, Role: "replay", Statement: "INSERT INTO readings VALUES (1)"}, replay},
	} {
		if got := c.classify(step.session); got != step.want {
			t.Errorf("step %d is class %d, want %d", i, got, step.want)
		}
	}
}

func TestWritingThroughAFunctionTakesSeveralTransactionsToShow(t *testing.T) {
	c := watching(model.Sessions{}, "readings")
	var last class
	for _, xid := range []string{"1", "2", "3"} {
		if c.classify(session{PID: 1, Statement: "SELECT compress_chunk('c')", XID: "9"}) != other {
			t.Fatal("one long transaction was taken for ingest")
		}
		last = c.classify(session{PID: 2, Statement: "CALL ingest($1)", XID: xid})
	}
	if last != live {
		t.Error("repeated writing calls were not taken for ingest")
	}
}

func TestConfiguredSessionsOverruleStatements(t *testing.T) {
	c := watching(model.Sessions{IngestRoles: []string{"gw"}, ReplayApplications: []string{"loader"}}, "readings")
	const insert = "INSERT INTO readings VALUES (1)"
	for s, want := range map[session]class{
		{Role: "gw", Statement: "SELECT ingest(1)"}:              live,
		{Role: "gw", Application: "loader-7", Statement: insert}: replay,
		{Role: "analyst", Statement: insert}:                     other,
	} {
		if got := c.classify(s); got != want {
			t.Errorf("%+v is class %d, want %d", s, got, want)
		}
	}
}

func TestASessionThatHasReplayedBecomesLiveAgain(t *testing.T) {
	c := watching(model.Sessions{}, "readings")
	c.classify(session{Statement: "INSERT INTO backfill_log SELECT 1"})
	for sample := range replaySamples + 1 {
		if got := c.classify(session{Statement: "INSERT INTO readings VALUES (1)"}); (got == live) != (sample == replaySamples) {
			t.Fatalf("class %d in sample %d", got, sample)
		}
		c.sweep()
	}
}
