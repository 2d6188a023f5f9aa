package main

import (
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func TestCheckExitsWithItsVerdict(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.PG18)
	server.CreateReadings(t)
	dsn := server.CreateMonitor(t)
	server.Exec(t, "CREATE ROLE plain LOGIN")
	check := func(exit int, text, dsn string, more ...string) string {
		t.Helper()
		return run(t, exit, text, append([]string{"check", "--for", "2s", "--dsn", dsn}, more...)...).Stdout
	}

	stop := send(t, server, "a")
	if text := check(0, "1 live", dsn); !strings.HasPrefix(text, "OK  postgres: headroom") || strings.Contains(text, "\x1b") {
		t.Errorf("the answer is not first, or is coloured in a pipe:\n%s", text)
	}
	check(3, "pg_monitor", server.DSNAs("plain"))
	check(3, "nobody", server.DSNAs("nobody"))

	server.Exec(t, "INSERT INTO sites VALUES ('a'), ('new')")
	check(1, "never seen", dsn)

	stop()
	stop = overload(t, server)
	if got := decode[model.Status](t, check(2, "", dsn, "--json")).Targets[0].Headroom; got.Binding != model.LimitWriters {
		t.Errorf("got %+v", got)
	}
	lenient := writeFile(t, "rules: {HeadroomLow: {page: never}}\ntargets: [{name: plant, dsn: '"+dsn+"'}]")
	run(t, 1, "WARNING", "check", "--for", "2s", "--config", lenient)
	stop()

	server.Stop(t)
	check(2, "unreachable", dsn)
}

func TestCheckDoesNotVouchForSitesThatHaveYetToReconnect(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.PG18)
	server.CreateReadings(t)
	server.Exec(t, "INSERT INTO readings VALUES ('a', 1, 1, now() - interval '1 hour', 1, now() - interval '1 hour')")
	run(t, 3, "1 unknown", "check", "--dsn", server.CreateMonitor(t), "--for", "1s")
}
