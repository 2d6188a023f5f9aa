package schema_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ingestguard/ingestguard/collector/schema"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func resolve(t testing.TB, conn *pg.Conn, configured []model.Table) ([]model.Table, []model.Problem) {
	layouts, problems := schema.Inspect(t.Context(), conn, configured)
	return schema.Tables(layouts), problems
}

func expect(t *testing.T, conn *pg.Conn, configured []model.Table, want ...model.Table) {
	t.Helper()
	got, problems := resolve(t, conn, configured)
	if diff := cmp.Diff(want, got); diff != "" || problems != nil {
		t.Errorf("problems %v; tables (-want +got):\n%s", problems, diff)
	}
}

func table(name, site, device, received, known string) model.Table {
	return model.Table{Name: name, SiteColumn: site, DeviceTimeColumn: device, ReceivedTimeColumn: received, KnownSites: known}
}

func TestInspect(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, flavor pgtest.Flavor) {
		server := pgtest.Start(t, flavor, "autovacuum=off")
		conn := pgtest.Open(t, server.CreateMonitor(t))

		t.Run("no table", func(t *testing.T) {
			tables, problems := resolve(t, conn, nil)
			if len(tables) != 0 || len(problems) != 1 || problems[0].Source != model.SourceTables || !strings.Contains(problems[0].Fix, "DSN") {
				t.Errorf("got %v, %v", tables, problems)
			}
		})
		t.Run("busiest", func(t *testing.T) { testBusiest(t, server, conn) })
		t.Run("guesses", func(t *testing.T) { testGuesses(t, server, conn) })
		t.Run("reference", func(t *testing.T) { testReference(t, server, conn) })
		t.Run("failure keeps the configured tables", func(t *testing.T) {
			server.Stop(t)
			tables, problems := resolve(t, conn, []model.Table{table("readings", "s", "", schema.None, "")})
			if !cmp.Equal(tables, []model.Table{table("readings", "s", "", "", "")}) || len(problems) != 1 {
				t.Errorf("got %v, %v", tables, problems)
			}
		})
	})
}

func testBusiest(t *testing.T, server *pgtest.Server, conn *pg.Conn) {
	server.Exec(t, `
		CREATE TABLE lookup (n int); CREATE TABLE first (n int);
		CREATE SCHEMA "Odd.one"; CREATE TABLE "Odd.one"."se""cond" (n int);
		CREATE TABLE parted (n int) PARTITION BY RANGE (n);
		CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (6000);
		CREATE TABLE high PARTITION OF parted DEFAULT;
		INSERT INTO lookup VALUES (1); INSERT INTO parted SELECT generate_series(1, 12000);
		INSERT INTO first SELECT generate_series(1, 2000); INSERT INTO "Odd.one"."se""cond" SELECT generate_series(1, 1500);
		ANALYZE`)
	want := []model.Table{{Name: "parted"}, {Name: "first"}, {Name: `"Odd.one"."se""cond"`}}
	expect(t, conn, nil, want...)
	server.Exec(t, `INSERT INTO "Odd.one"."se""cond" SELECT generate_series(1, 1500); ANALYZE`)
	expect(t, conn, nil, want...)
	server.Exec(t, `SELECT pg_stat_reset()`)
	expect(t, conn, nil, want...)
	server.Exec(t, `DROP TABLE first`)
	expect(t, conn, nil, want[0], want[2])

	server.Exec(t, `CREATE TABLE "Odd.one".readings (site_id int, device_ts timestamp); CREATE TABLE "Odd.one".sites (site_id bigint);
		GRANT USAGE ON SCHEMA "Odd.one" TO monitor; GRANT SELECT ON "Odd.one".sites TO monitor`)
	expect(t, conn, nil, table(`"Odd.one".readings`, "site_id", "device_ts", "", `SELECT site_id FROM "Odd.one".sites`))
}

func testGuesses(t *testing.T, server *pgtest.Server, conn *pg.Conn) {
	cases := map[string]model.Table{
		`CREATE TABLE a ("Site ID" text, "Measured At" timestamptz, stored timestamptz DEFAULT now(), updated_at timestamptz DEFAULT now())`: table("a", "Site ID", "Measured At", "stored", ""),
		`CREATE TABLE b (device_id int, t1 timestamptz, t2 timestamptz, UNIQUE (device_id, t2))`:                                             table("b", "device_id", "t2", "", ""),
		`CREATE TABLE c (device_id int, ts timestamptz)`:                                                                                     table("c", "", "ts", "", ""),
		`CREATE TABLE d (site_id text, t1 timestamptz, t2 timestamptz)`:                                                                      table("d", "", "", "", ""),
		`CREATE TABLE e (id bigserial, t timestamptz, PRIMARY KEY (id, t)) PARTITION BY RANGE (t)`:                                           table("e", "", "t", "", ""),
		`CREATE TABLE f (anlage text, zeit timestamptz, ts timestamptz, UNIQUE (anlage, zeit)) PARTITION BY RANGE (zeit)`:                    table("f", "anlage", "zeit", "", ""),
		`CREATE TABLE g (customer text, created_at timestamptz DEFAULT now(), UNIQUE (customer, created_at))`:                                table("g", "", "created_at", "", ""),
		`CREATE TABLE h (plant text, t timestamptz, ingested_at timestamptz, twice int GENERATED ALWAYS AS (length(plant)) STORED)`:          table("h", "plant", "t", "ingested_at", ""),
	}
	if server.Flavor().HasTimescale() {
		cases[`CREATE TABLE i (gateway_id uuid, ts timestamptz, zeit timestamptz NOT NULL);
			SELECT create_hypertable('i', 'zeit')`] = table("i", "gateway_id", "zeit", "", "")
	}
	for ddl, want := range cases {
		server.Exec(t, ddl)
		expect(t, conn, []model.Table{{Name: want.Name}}, want)
	}
}

func testReference(t *testing.T, server *pgtest.Server, conn *pg.Conn) {
	server.CreateReadings(t)
	expect(t, conn, nil, table("readings", "site_id", "device_ts", "received_at", ""))
	server.Exec(t, `GRANT SELECT ON sites TO monitor`)

	if _, err := server.Connect(t).Exec(t.Context(), `BEGIN; LOCK readings, sites`); err != nil {
		t.Fatal(err)
	}
	expect(t, conn, nil, table("readings", "site_id", "device_ts", "received_at", "SELECT site_id FROM sites"))
	expect(t, conn, []model.Table{table("readings", "SITE_ID", "RECEIVED_AT", "", "")},
		table("readings", "SITE_ID", "RECEIVED_AT", "", "SELECT site_id FROM sites"))
	expect(t, conn,
		[]model.Table{table("READINGS", "typo", "", schema.None, ""), {Name: "absent"}, table("readings", schema.None, "", "", "")},
		table("READINGS", "typo", "device_ts", "", ""), model.Table{Name: "absent"}, model.Table{Name: "readings"})
}

func BenchmarkInspect(b *testing.B) {
	server := pgtest.Start(b, pgtest.PG18)
	server.CreateReadings(b)
	server.Exec(b, `CREATE TABLE big (site text, ts timestamptz) PARTITION BY LIST (site);
		DO $$ BEGIN FOR i IN 1..1000 LOOP
			EXECUTE format('CREATE TABLE big_%s PARTITION OF big FOR VALUES IN (%L)', i, i);
		END LOOP; END $$`)
	conn := pgtest.Open(b, server.CreateMonitor(b))
	resolve := func(b *testing.B) {
		for b.Loop() {
			if _, problems := resolve(b, conn, nil); problems != nil {
				b.Fatal(problems)
			}
		}
	}
	b.Run("readings", resolve)
	server.Exec(b, `DROP TABLE readings`)
	b.Run("search among 1000 partitions", resolve)
}
