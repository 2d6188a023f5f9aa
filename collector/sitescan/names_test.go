package sitescan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func TestAnyNamesAndIDs(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.Exec(t, `CREATE DATABASE bytes ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0`)
	server.Exec(t, `CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0`)
	const uuid = "0b9ed5a4-7a7b-4c3e-9d53-0f2f6e0c1a01"
	for i, c := range []struct {
		database, idType, ids string
		shown                 []string
	}{
		{"", "text", `'', 'o''brien', '"{a,b}"', 'NULL', E'tab\t', 'München'`, []string{"", "o'brien", `"{a,b}"`, "NULL", `tab\x09`, "München"}},
		{"", `text COLLATE "und-x-icu"`, `'a', 'B', 'A', '_b', 'é'`, []string{"a", "B", "A", "_b", "é"}},
		{"", "char(8)", `'a', 'ab'`, []string{"a", "ab"}},
		{"", "integer", `-1, 9, 10`, []string{"-1", "9", "10"}},
		{"", "bigint", `9007199254740993, 9007199254740992`, []string{"9007199254740993", "9007199254740992"}},
		{"", "uuid", `'` + uuid + `'`, []string{uuid}},
		{"bytes", "text", `E'a\xff', E'a\xfe'`, []string{`a\xff`, `a\xfe`}},
		{"latin", "text", `E'M\xfcnchen'`, []string{"München"}},
	} {
		t.Run(c.database+" "+c.idType, func(t *testing.T) {
			dsn := server.DSN()
			if c.database != "" {
				dsn += "&dbname=" + c.database
			}
			// Each site reports every 15 minutes and has a row at infinity, so that its id goes back to the server.
			_, err := pgtest.Connect(t, dsn).Exec(t.Context(), strings.NewReplacer("{t}", fmt.Sprintf(`"Odd ""t"" $1 {{id}} %d"`, i), "{type}", c.idType, "{ids}", c.ids).Replace(`
				CREATE TABLE {t} ("Site; --" {type}, "order" timestamptz, "device" timestamptz);
				CREATE INDEX ON {t} ("Site; --", "order");
				INSERT INTO {t} SELECT id, at, at FROM unnest(ARRAY[{ids}]) raw, CAST(raw AS `+strings.Fields(c.idType)[0]+`) id,
					generate_series(now() - interval '130 min', now(), '15 min') at;
				INSERT INTO {t} SELECT DISTINCT "Site; --", 'infinity'::timestamptz, now() - interval '9 hours' FROM {t};
				INSERT INTO {t} SELECT "Site; --", '-infinity', '-infinity' FROM {t};
				INSERT INTO {t} SELECT "Site; --", NULL, NULL FROM {t};
				INSERT INTO {t} SELECT NULL, now(), now() FROM generate_series(1, 15000)`))
			if err != nil {
				t.Fatal(err)
			}
			want := states{}
			for _, id := range c.shown {
				want[id] = live
			}
			watcher := watch(t, dsn, model.Table{
				Name: fmt.Sprintf(`Odd "t" $1 {{id}} %d`, i), SiteColumn: "Site; --", DeviceTimeColumn: "ORDER", ReceivedTimeColumn: "device",
				KnownSites: "SELECT unnest(ARRAY[" + c.ids + "])",
			})
			expect(t, watcher, want)
			expect(t, watcher, want)
		})
	}
}

func TestMoreSitesThanOneStatementReads(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG14)
	server.Exec(t, `CREATE TABLE r (site text, at timestamptz, got timestamptz); CREATE INDEX ON r (site, at);
		INSERT INTO r SELECT site, now(), now() FROM generate_series(1, 20000) site`)
	want := states{}
	for site := range 20000 {
		want[fmt.Sprint(site+1)] = live
	}
	expect(t, watch(t, server.DSN(), table("r")), want)
}
