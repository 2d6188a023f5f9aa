package simulate

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func dsnOf(server *pgtest.Server, database string) string {
	return strings.Replace(server.DSN(), "/postgres?", "/"+database+"?", 1)
}

func prepared(t *testing.T, server *pgtest.Server, database string) (string, *pgx.Conn) {
	t.Helper()
	dsn := dsnOf(server, database)
	if err := Prepare(t.Context(), dsn); err != nil {
		t.Fatal(err)
	}
	return dsn, pgtest.Connect(t, dsn)
}

func start(t *testing.T, dsn string, o Options) *Fleet {
	t.Helper()
	fleet, err := Start(t.Context(), dsn, o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fleet.Stop)
	return fleet
}

func count(t *testing.T, conn *pgx.Conn, sql string) (n int64) {
	t.Helper()
	if err := conn.QueryRow(t.Context(), sql).Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func awaitRows(t *testing.T, fleet *Fleet, more int64) {
	t.Helper()
	want := fleet.Stats().Written + more
	pgtest.Eventually(t, "rows", func() bool { return fleet.Stats().Written >= want })
}

// drain stops offering, and waits until every offered row is accounted for.
func drain(t *testing.T, fleet *Fleet) (s Stats) {
	t.Helper()
	fleet.SetRate(0)
	pgtest.Eventually(t, "the fleet to drain", func() bool {
		s = fleet.Stats()
		return s.Offered == s.Written+s.Rejected+s.Lost
	})
	return s
}

func TestEveryMethodStoresWhatItCounts(t *testing.T) {
	t.Parallel()
	pgtest.Each(t, func(t *testing.T, f pgtest.Flavor) {
		server := pgtest.Start(t, f)
		dsn, conn := prepared(t, server, "sim")
		if f.HasTimescale() && count(t, conn, `SELECT count(*) FROM timescaledb_information.hypertables`) != 1 {
			t.Error("readings is no hypertable")
		}
		for _, o := range []Options{{Method: Insert}, {Method: Copy, PerGateway: true, Writers: 6}, {Method: Upsert}} {
			before := count(t, conn, `SELECT count(*) FROM readings`)
			o.Sites, o.Devices, o.BatchRows, o.RowsPerSecond = 3, 30, 25, Unlimited
			o.Scenario = Scenario{{Kind: BadRows, Share: 0.01}, {Kind: DroppedFrames, Share: 0.05}}
			fleet := start(t, dsn, o)
			awaitRows(t, fleet, 3000)
			stats := drain(t, fleet)
			fleet.Stop()
			want := stats.Written
			if o.Method == Upsert {
				want = 30 * 4
			}
			if got := count(t, conn, `SELECT count(*) FROM readings`) - before; got != want || stats.Rejected == 0 || stats.Lost == 0 || stats.Retries != 0 {
				t.Errorf("%s stored %d rows, want %d: %+v", o.Method, got, want, stats)
			}
		}
		if n := count(t, conn, `SELECT count(*) FROM readings WHERE (received_at - device_ts) NOT BETWEEN '-1s' AND '5min'
			OR value NOT BETWEEN 20 AND 40 OR site_id NOT IN (TABLE sites)`); n != 0 {
			t.Errorf("%d rows are garbled", n)
		}
	})
}

func TestAnOutageIsReplayedAndLogged(t *testing.T) {
	t.Parallel()
	dsn, conn := prepared(t, pgtest.Start(t, pgtest.PG18), "sim")
	fleet := start(t, dsn, Options{Sites: 2, BatchRows: 20, RowsPerSecond: 4000, Scenario: Scenario{{Kind: Outage, Site: "s-002"}}})
	awaitRows(t, fleet, 600)
	const ofSite = `SELECT count(*) FROM readings WHERE site_id = 's-002'`
	if n := count(t, conn, ofSite); n != 0 {
		t.Fatalf("an offline site wrote %d rows", n)
	}
	fleet.SetRate(0)
	if err := fleet.Inject(Event{Kind: Reconnect, Site: "s-002"}); err != nil {
		t.Fatal(err)
	}
	drain(t, fleet)
	if stored, logged := count(t, conn, ofSite), count(t, conn, `SELECT sum(rows_sent)::int8 FROM backfill_log`); stored < 580 || stored != logged {
		t.Errorf("%d rows were replayed and %d logged", stored, logged)
	}
}

func TestTheOfferGoesOnWhileTheServerIsDown(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.PG18)
	dsn, _ := prepared(t, server, "sim")
	fleet := start(t, dsn, Options{Method: Copy, BatchRows: 20, RowsPerSecond: 4000})
	awaitRows(t, fleet, 200)
	server.Stop(t)
	pgtest.Eventually(t, "a backlog", func() bool {
		s := fleet.Stats()
		return s.Behind > 500*time.Millisecond && s.Offered > s.Written+2000 && s.Problem != ""
	})
	fleet.DropBacklog()
	server.Start(t)
	awaitRows(t, fleet, 200)
	stats := drain(t, fleet)
	if got := count(t, pgtest.Connect(t, dsn), `SELECT count(*) FROM readings`); got != stats.Written || stats.Rejected != 0 || stats.Lost < 1900 {
		t.Errorf("stored %d rows: %+v", got, stats)
	}
}

func TestOnlyAMarkedDatabaseIsWritten(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.PG18)
	server.Exec(t, `CREATE DATABASE "Plant's"`)
	dsn := dsnOf(server, "Plant's")
	_, startErr := Start(t.Context(), dsn, Options{})
	for _, err := range []error{Prepare(t.Context(), dsn), startErr} {
		if !unmarked(err) || !strings.Contains(err.Error(), MarkSQL("Plant's")) {
			t.Fatalf("want a refusal with the statement, got %v", err)
		}
	}
	if n := count(t, pgtest.Connect(t, dsn), `SELECT count(*) FROM pg_stat_user_tables`); n != 0 {
		t.Fatalf("the refused database got %d tables", n)
	}
	server.Exec(t, MarkSQL("Plant's"))
	prepared(t, server, "Plant's")
	fleet := start(t, dsn, Options{RowsPerSecond: 4000})
	awaitRows(t, fleet, 1)
	server.Exec(t, `COMMENT ON DATABASE "Plant's" IS NULL`)
	server.Restart(t)
	pgtest.Eventually(t, "the refusal on reconnecting", func() bool { return unmarked(fleet.Err()) })
}
