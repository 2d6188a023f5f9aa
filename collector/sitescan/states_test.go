package sitescan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// shape is one way to store readings; {t} is the table's name.
type shape struct{ name, ddl string }

const nested = `CREATE TABLE {t} ` + columns + ` PARTITION BY RANGE (at);
	CREATE TABLE {t}_old PARTITION OF {t} FOR VALUES FROM (MINVALUE) TO (now() - interval '2 hours');
	CREATE TABLE {t}_rest PARTITION OF {t} DEFAULT PARTITION BY HASH (site);
	CREATE TABLE {t}_a PARTITION OF {t}_rest FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE {t}_b PARTITION OF {t}_rest FOR VALUES WITH (MODULUS 2, REMAINDER 1);`

const hypertable = `CREATE TABLE {t} ` + columns + `; SELECT create_hypertable('{t}', by_range('at', interval '1 day'));`

func shapes(f pgtest.Flavor) []shape {
	if f.HasTimescale() {
		return []shape{
			{"hypertable", hypertable + `CREATE INDEX ON {t} (site, at DESC)`},
			{"time_index_only", hypertable},
		}
	}
	return []shape{
		{"plain", `CREATE TABLE {t} ` + columns + `; CREATE INDEX ON {t} (site, at); CREATE INDEX ON {t} (at)`},
		{"no_index", `CREATE TABLE {t} ` + columns},
		{"nested_partitions", nested + `CREATE INDEX ON {t} (site DESC, at DESC NULLS LAST)`},
		{"without_time_zone", `CREATE TABLE {t} (site varchar(20), at timestamp, got timestamp DEFAULT now()); CREATE INDEX ON {t} (site, at)`},
	}
}

// fill stores one site of each kind, then enough rows from another to push them out of the last pages.
func fill(t *testing.T, server *pgtest.Server, name string) states {
	exec := func(sql string) { server.Exec(t, strings.ReplaceAll(sql, "{t}", name)) }
	send(t, server, name, "months", "2160 hours 10 min", "2160 hours", "1 min")
	send(t, server, name, "hours", "3 hours 10 min", "3 hours", "1 min")
	send(t, server, name, "quarterly", "5 hours 12 min", "12 min", "15 min")
	send(t, server, name, "quarterly-stopped", "5 hours", "1 hour", "15 min")
	// Its two outages must not pass for its rhythm.
	send(t, server, name, "patchy", "9 hours", "8 hours", "1 min")
	send(t, server, name, "patchy", "4 hours", "4 hours", "1 min")
	send(t, server, name, "patchy", "22 min", "20 min", "1 min")
	send(t, server, name, "replaying", "7 hours", "6 hours 30 min", "1 min")
	exec(`INSERT INTO {t} SELECT 'batches', upload - s * interval '1 s', upload
			FROM generate_series(now() - interval '97 min', now(), '15 min') upload, generate_series(0, 899, 5) s;
		INSERT INTO {t} SELECT 'just-uploaded', upload - s * interval '1 s', upload
			FROM generate_series(now() - interval '90 min', now(), '15 min') upload, generate_series(0, 899, 5) s;
		INSERT INTO {t} VALUES ('one-future-row', now() + interval '1 hour', now() - interval '4 hours'),
			('one-future-row', now() + interval '400 days', now() - interval '5 hours'), (NULL, now(), now());
		INSERT INTO {t} SELECT 'fast-clock', got + interval '5 hours', got FROM generate_series(now() - interval '6 hours', now(), '1 min') got;
		INSERT INTO {t} SELECT 'replaying', at FROM generate_series(now() - interval '389 min', now() - interval '6 hours', '1 min') at`)
	send(t, server, name, "one-future-row", "10 min", "0", "1 min")
	send(t, server, name, "behind-live", "10 min", "0", "1 min")
	exec(`INSERT INTO {t} SELECT 'behind-live', at FROM generate_series(now() - interval '70 min', now() - interval '1 hour', '1 s') at`)
	send(t, server, name, "unlisted", "4 min", "0", "10 ms")
	return states{
		"months": silent, "hours": silent, "quarterly": live, "quarterly-stopped": silent, "patchy": silent,
		"batches": live, "just-uploaded": live, "one-future-row": live, "fast-clock": skewed,
		"replaying": replaying, "behind-live": replaying, "unlisted": live, "never": neverSeen,
	}
}

func TestFirstScanIsRightAndLaterScansFollow(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, f pgtest.Flavor) {
		server := pgtest.Start(t, f, "timezone=Asia/Kolkata")
		monitor := server.CreateMonitor(t)
		for _, shape := range shapes(f) {
			t.Run(shape.name, func(t *testing.T) {
				// As users grant it: on the table, and not on its partitions.
				server.Exec(t, strings.ReplaceAll(shape.ddl+"; GRANT SELECT ON {t} TO "+pgtest.MonitorRole, "{t}", shape.name))
				want := fill(t, server, shape.name)
				watched := table(shape.name)
				watched.KnownSites = "VALUES ('never'), ('months'), ('quarterly');\n"
				watcher := watch(t, monitor, watched)
				for range 2 {
					got := expect(t, watcher, want)
					near(t, "silence", got["months"].SilenceSeconds, 2160*time.Hour)
					near(t, "lag", got["replaying"].ReplayLagSeconds, 6*time.Hour)
					near(t, "clock", got["fast-clock"].ClockAheadSeconds, 5*time.Hour)
					near(t, "threshold", new(got["quarterly"].SilentAfterSeconds), 45*time.Minute)
					near(t, "threshold of batches", new(got["batches"].SilentAfterSeconds), 45*time.Minute)
					if lag := *got["behind-live"].ReplayLagSeconds; lag < 3500 || lag > 4400 {
						t.Errorf("lag behind live rows is %.0f s, want 60 to 70 minutes", lag)
					}
				}

				server.Exec(t, fmt.Sprintf(`INSERT INTO %s VALUES ('months', now() - interval '2159 hours'), ('never', now()), ('hours', now())`, shape.name))
				await(t, watcher, "months", replaying)
				want["months"], want["never"], want["hours"] = replaying, live, live
				expect(t, watcher, want)
			})
		}
	})
}

func TestCompressedChunks(t *testing.T) {
	server := pgtest.Start(t, pgtest.TimescaleFull)
	monitor := server.CreateMonitor(t)
	for name, segmentBy := range map[string]string{"by_site": "site", "unsegmented": ""} {
		t.Run(name, func(t *testing.T) {
			server.Exec(t, strings.ReplaceAll(hypertable+`CREATE INDEX ON {t} (site, at); GRANT SELECT ON {t} TO monitor;
				ALTER TABLE {t} SET (timescaledb.compress, timescaledb.compress_segmentby = '`+segmentBy+`')`, "{t}", name))
			want := fill(t, server, name)
			delete(want, "never")
			send(t, server, name, "days", "240 hours", "60 hours", "10 min")
			want["days"] = silent
			before := watch(t, monitor, table(name))
			expect(t, before, want)
			server.Exec(t, `SELECT compress_chunk(c) FROM show_chunks('`+name+`', older_than => interval '1 day') c`)
			expect(t, before, want)

			after := watch(t, monitor, table(name))
			got := expect(t, after, want)
			near(t, "silence", got["months"].SilenceSeconds, 2160*time.Hour)
			near(t, "silence", got["days"].SilenceSeconds, 60*time.Hour)
			server.Exec(t, `INSERT INTO `+name+` VALUES ('days', now() - interval '100 hours')`)
			await(t, before, "days", replaying)
			await(t, after, "days", replaying)
		})
	}
}

func TestWithoutReceivedTime(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.Exec(t, `CREATE TABLE r `+columns+`; CREATE INDEX ON r (site, at)`)
	send(t, server, "r", "away", "7 hours", "6 hours", "1 min")
	send(t, server, "r", "quarterly", "3 hours 10 min", "10 min", "15 min")
	send(t, server, "r", "ahead", "-4 hours", "-5 hours", "1 min")
	send(t, server, "r", "one-future-row", "-1 hour", "-1 hour", "1 min")
	send(t, server, "r", "one-future-row", "10 min", "0", "1 min")
	send(t, server, "r", "steady", "2 min", "0", "10 ms")
	watched := table("r")
	watched.ReceivedTimeColumn = ""
	watcher := watch(t, server.DSN(), watched)
	want := states{"away": silent, "quarterly": live, "ahead": skewed, "one-future-row": live, "steady": live}
	if got := expect(t, watcher, want); got["steady"].ReplayLagSeconds != nil {
		t.Error("a lag is given before any row was seen to arrive")
	}

	send(t, server, "r", "away", "6 hours", "5 hours", "1 min")
	send(t, server, "r", "steady", "2 hours", "1 hour", "1 s")
	send(t, server, "r", "steady", "0", "0", "1 s")
	send(t, server, "r", "ahead", "-5 hours", "-5 hours", "1 min")
	want["away"], want["steady"] = replaying, replaying
	near(t, "lag", expect(t, watcher, want)["away"].ReplayLagSeconds, 5*time.Hour)
}

func TestFleetThatSendsARowASample(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18, "autovacuum=off")
	server.Exec(t, `CREATE TABLE r `+columns+`; CREATE INDEX ON r (site, at)`)
	send(t, server, "r", "returning", "4 hours", "3 hours", "1 min")
	send(t, server, "r", "1", "10 min", "5 min", "1 min")
	round := func() { server.Exec(t, `INSERT INTO r SELECT n, now() FROM generate_series(1, 2000) n`) }
	round()
	want := states{"returning": silent}
	for n := range 2000 {
		want[fmt.Sprint(n+1)] = live
	}
	watcher := watch(t, server.DSN(), table("r"))
	expect(t, watcher, want)

	// An update leaves its row in an old page, where only a lookup finds it.
	server.Exec(t, `DELETE FROM r WHERE site = 'returning' AND at < now() - interval '190 min'`)
	server.Exec(t, `VACUUM r`)
	if page := pgtest.Value[float64](t, server, `UPDATE r SET at = now(), got = now()
		WHERE ctid = (SELECT max(ctid) FROM r WHERE site = 'returning') RETURNING (ctid::text::point)[0]`); page != 0 {
		t.Fatalf("the row went to page %.0f", page)
	}
	round()
	server.Exec(t, `INSERT INTO r VALUES ('new', now()), ('7', now() - interval '1 hour'), ('8', now() + interval '1 hour')`)
	want["returning"], want["new"], want["7"], want["8"] = live, live, replaying, skewed
	expect(t, watcher, want)
}
