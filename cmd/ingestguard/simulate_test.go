package main

import (
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/simulate/display"
)

func TestSimulateWritesOnlyToItsOwnDatabase(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.PG18)
	run(t, 1, "COMMENT ON DATABASE", "simulate", "--dsn", server.DSN())

	dsn := strings.Replace(server.DSN(), "/postgres?", "/fleet?", 1)
	scenario := writeFile(t, "rate: 2000\nduration: 2s\nbatch_rows: 20\nevents:\n  - bad_rows: {at: 0s, share: 5%}\n")
	summary := decode[display.Summary](t, run(t, 0, "", "simulate", "--dsn", dsn, "--scenario", scenario, "--json").Stdout)
	var stored int64
	if err := pgtest.Connect(t, dsn).QueryRow(t.Context(), "SELECT count(*) FROM readings").Scan(&stored); err != nil {
		t.Fatal(err)
	}
	// A batch that was on its way at the end may have landed uncounted.
	if summary.Written == 0 || summary.Rejected == 0 || stored < summary.Written || stored > summary.Written+summary.Waiting {
		t.Errorf("%d rows are stored: %+v", stored, summary)
	}
}
