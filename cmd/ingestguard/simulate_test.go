package main

import (
	"testing"

	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/simulate"
	"github.com/ingestguard/ingestguard/internal/simulate/display"
)

func TestSimulate(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.PG18)
	run(t, 1, simulate.MarkSQL("postgres"), "simulate", "--dsn", server.DSN())
	dsn := server.DSN() + "&dbname=sim"
	run(t, 1, "from 1 to 2,000", "simulate", "--dsn", dsn, "--writers", "5000")
	run(t, 1, "--rate", "simulate", "--dsn", dsn, "--rate", "fast")

	scenario := writeFile(t, "rate: 1\nbatch_rows: 10\nevents:\n- bad_rows: {at: 0s, share: 20%}\n")
	run(t, 0, "Offers 500 rows/s", "simulate", "--dsn", dsn, "--scenario", scenario, "--rate", "500", "--dry-run")
	if pgtest.Value[bool](t, server, `SELECT count(*) > 0 FROM pg_database WHERE datname = 'sim'`) {
		t.Fatal("a dry run, or a refused one, created the database")
	}
	result := run(t, 0, "", "simulate", "--dsn", dsn, "--scenario", scenario, "--rate", "500", "--for", "2s", "--json")
	summary := decode[display.Summary](t, result.Stdout)
	var stored int64
	if err := pgtest.Connect(t, dsn).QueryRow(t.Context(), `SELECT count(*) FROM readings`).Scan(&stored); err != nil {
		t.Fatal(err)
	}
	if stored == 0 || stored != summary.Written || summary.Rejected == 0 {
		t.Errorf("stored %d rows: %+v", stored, summary)
	}
}
