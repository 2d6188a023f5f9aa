package sitescan_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/collector/sitescan"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// daily creates table r with a partition for each of the last days, r_0 being today's.
func daily(t *testing.T, server *pgtest.Server, days int) {
	ddl := `CREATE TABLE r ` + columns + ` PARTITION BY RANGE (at); CREATE INDEX ON r (site, at);`
	for age := days - 1; age >= 0; age-- {
		ddl += fmt.Sprintf(`CREATE TABLE r_%d PARTITION OF r FOR VALUES FROM (now() - interval '%d hours') TO (now() - interval '%d hours');`,
			age, 24*age+12, 24*age-12)
	}
	server.Exec(t, ddl)
}

// twoSites has one live site, and one last heard three days ago.
func twoSites(t *testing.T, server *pgtest.Server) states {
	daily(t, server, 6)
	send(t, server, "r", "gone", "73 hours", "72 hours", "1 min")
	send(t, server, "r", "here", "120 hours", "0", "1 min")
	return states{"gone": silent, "here": live}
}

func expectFailure(t *testing.T, watcher *sitescan.Watcher, sitesShown int, cause string) {
	t.Helper()
	found, problems := watcher.Scan(t.Context(), time.Now())
	if len(problems) != 1 || !strings.Contains(problems[0].Cause, cause) || problems[0].Fix == "" || problems[0].Table == "" {
		t.Fatalf("problems are %+v, want one about %q with its table and a fix", problems, cause)
	}
	if len(found) != sitesShown {
		t.Fatalf("%d sites are shown, want %d", len(found), sitesShown)
	}
	for _, site := range found {
		if site.State != unknown || site.SilenceSeconds != nil || site.ReplayLagSeconds != nil {
			t.Fatalf("after a failure: %+v", site)
		}
	}
}

func TestLockedPartThroughPgBouncer(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG15)
	want := twoSites(t, server)
	server.CreateMonitor(t)
	watcher := watch(t, server.PgBouncer(t).DSNAs(pgtest.MonitorRole), table("r"))
	expect(t, watcher, want)

	locker := server.Connect(t)
	run := func(sql string) {
		if _, err := locker.Exec(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	run(`BEGIN; LOCK r_0`)
	for range 3 {
		expectFailure(t, watcher, 2, "lock timeout")
	}
	if waiting := pgtest.Value[int](t, server, `SELECT count(*) FROM pg_locks WHERE NOT granted`); waiting != 0 {
		t.Errorf("%d sessions were left waiting", waiting)
	}
	run(`ROLLBACK`)
	expect(t, watcher, want)
}

func TestSteadyPassLeavesOldPartsAlone(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	want := twoSites(t, server)
	pgtest.Eventually(t, "the counters are in", func() bool {
		return pgtest.Value[bool](t, server, `SELECT sum(n_tup_ins) = (SELECT count(*) FROM r) FROM pg_stat_user_tables`)
	})
	watcher := watch(t, server.DSN(), table("r"))
	expect(t, watcher, want)
	if _, err := server.Connect(t).Exec(t.Context(), `BEGIN; LOCK r_1, r_2, r_3, r_4, r_5`); err != nil {
		t.Fatal(err)
	}
	expect(t, watcher, want)
	server.Exec(t, `SELECT pg_stat_reset()`)
	expect(t, watcher, want)
}

func TestSilenceIsConfirmedWhenCountersSayNothing(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18, "autovacuum=off")
	server.Exec(t, `CREATE TABLE r `+columns+` PARTITION BY LIST (site); CREATE INDEX ON r (site, at);
		CREATE TABLE r_a PARTITION OF r FOR VALUES IN ('a'); CREATE TABLE r_b PARTITION OF r DEFAULT;
		INSERT INTO r VALUES ('a', now()), ('b', now() + interval '1 ms')`)
	watched := table("r")
	watched.SilentAfter = time.Second
	watcher := watch(t, server.DSN(), watched)
	await(t, watcher, "a", silent)

	server.Exec(t, `INSERT INTO r VALUES ('a', now())`)
	await(t, watcher, "a", live)
	for began := time.Now(); time.Since(began) < 3*watched.SilentAfter; {
		wrote := time.Now()
		// Site a writes unseen by the counters, and its part is never the last written.
		server.Exec(t, `SET track_counts = off; INSERT INTO r VALUES ('a', now())`)
		server.Exec(t, `INSERT INTO r VALUES ('b', now())`)
		found, _ := watcher.Scan(t.Context(), time.Now())
		if statesOf(found)["a"] == silent && time.Since(wrote) < watched.SilentAfter {
			t.Fatal("a site that has just sent is called silent")
		}
	}
	await(t, watcher, "a", silent)
}

func TestStandby(t *testing.T) {
	primary := pgtest.Start(t, pgtest.PG18)
	want := twoSites(t, primary)
	standby := primary.Replica(t, "")
	watcher := watch(t, standby.DSN(), table("r"))
	await(t, watcher, "gone", silent)
	expect(t, watcher, want)

	primary.Exec(t, `INSERT INTO r VALUES ('gone', now() - interval '71 hours')`)
	await(t, watcher, "gone", replaying)

	standby.Exec(t, `SELECT pg_wal_replay_pause()`)
	pgtest.Eventually(t, "the standby is behind", func() bool {
		primary.Exec(t, `INSERT INTO r VALUES ('here', now())`)
		return pgtest.Value[bool](t, standby, `SELECT pg_last_wal_receive_lsn() > pg_last_wal_replay_lsn()
			AND pg_last_xact_replay_timestamp() < now() - interval '1 s'`)
	})
	hasty := table("r")
	hasty.SilentAfter = time.Second
	found, _ := watch(t, standby.DSN(), hasty).Scan(t.Context(), time.Now())
	if got := statesOf(found)["gone"]; got != unknown {
		t.Errorf("on a paused standby, a site heard in its last transaction is %s", got)
	}
}

func TestFirstPassResumes(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	daily(t, server, 300)
	send(t, server, "r", "gone", "7000 hours", "6999 hours", "1 min")
	send(t, server, "r", "here", "7100 hours", "1 hour", "6 hours")
	send(t, server, "r", "here", "1 hour", "0", "1 min")
	watched := table("r")
	watched.KnownSites = `VALUES ('gone'), ('here'), ('never')`
	watcher := watch(t, server.DSN(), watched)
	want := states{"gone": silent, "here": live, "never": neverSeen}
	passes, budget := 0, 100*time.Millisecond
	pgtest.Eventually(t, "the first pass is over", func() bool {
		passes, budget = passes+1, budget+10*time.Millisecond
		ctx, cancel := context.WithTimeout(t.Context(), budget)
		defer cancel()
		found, problems := watcher.Scan(ctx, time.Now())
		for _, site := range found {
			if site.State != unknown && site.State != want[site.ID] {
				t.Fatalf("pass %d calls %s %s", passes, site.ID, site.State)
			}
		}
		for _, problem := range problems {
			if strings.Contains(problem.Fix, "takes up from here") != problem.Unfinished {
				t.Fatalf("pass %d: %+v", passes, problem)
			}
		}
		return len(problems) == 0 && count(found, unknown) == 0
	})
	if passes < 2 {
		t.Error("the first pass was never interrupted")
	}
	expect(t, watcher, want)
}

func TestMemoryOutlastsRetentionAndRestarts(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	want := twoSites(t, server)
	send(t, server, "r", "retired", "49 hours", "48 hours", "1 min")
	watched := table("r")
	watched.KnownSites = `VALUES ('retired'), ('planned')`
	want["retired"], want["planned"] = silent, neverSeen
	watcher := watch(t, server.DSN(), watched)
	expect(t, watcher, want)
	for _, id := range []string{"retired", "planned"} {
		if !watcher.Forget(id) {
			t.Fatalf("%s was not forgotten", id)
		}
		delete(want, id)
	}
	server.Exec(t, `DROP TABLE r_3`)
	expect(t, watcher, want)

	stored, err := json.Marshal(watcher.Memory())
	if err != nil {
		t.Fatal(err)
	}
	var memory sites.Memory
	if err := json.Unmarshal(stored, &memory); err != nil {
		t.Fatal(err)
	}
	watcher = sitescan.New(pgtest.Open(t, server.DSN()), watched, time.Minute, memory)
	near(t, "silence", expect(t, watcher, want)["gone"].SilenceSeconds, 72*time.Hour)
	server.Exec(t, `INSERT INTO r VALUES ('retired', now())`)
	want["retired"] = live
	expect(t, watcher, want)

	server.Stop(t)
	if down := watcher.Outage(time.Now()); count(down, unknown) != len(want) {
		t.Errorf("during an outage: %+v", down)
	}
	server.Start(t)
	expect(t, watcher, want)
}

func TestBadSetUps(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	want := twoSites(t, server)
	server.Exec(t, `CREATE TABLE list AS SELECT 'never' AS id; CREATE TABLE epoch (site text, at bigint, got timestamptz)`)
	monitor := server.CreateMonitor(t)

	t.Run("known sites fail", func(t *testing.T) {
		watched := table("r")
		watched.KnownSites = "SELECT id, 1 FROM list -- all of them"
		watcher := watch(t, monitor, watched)
		expect(t, watcher, states{"gone": silent, "here": live, "never": neverSeen})
		server.Exec(t, `UPDATE list SET id = 'planned'`)
		expect(t, watcher, states{"gone": silent, "here": live, "planned": neverSeen})
		server.Exec(t, `DROP TABLE list`)
		found, problems := watcher.Scan(t.Context(), time.Now())
		if got := statesOf(found); got["gone"] != silent || got["here"] != live || got["planned"] != unknown {
			t.Errorf("states: %v", got)
		}
		if len(problems) != 1 || !strings.Contains(problems[0].Cause, "known_sites") {
			t.Errorf("problems: %+v", problems)
		}
	})
	t.Run("known sites hang", func(t *testing.T) {
		watched := table("r")
		watched.KnownSites = "SELECT pg_sleep(60)::text"
		watcher := watch(t, monitor, watched)
		pgtest.Eventually(t, "the other sites are judged", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			found, problems := watcher.Scan(ctx, time.Now())
			return statesOf(found)["gone"] == silent && len(problems) == 1 && strings.Contains(problems[0].Cause, "known_sites")
		})
	})
	t.Run("names and types", func(t *testing.T) {
		expectFailure(t, watch(t, monitor, table("nowhere")), 0, "no table called nowhere")
		expectFailure(t, watch(t, monitor, table("epoch")), 0, "of type bigint")
		expectFailure(t, watch(t, monitor, model.Table{Name: "r", SiteColumn: "plant", DeviceTimeColumn: "at"}), 0, "no column plant")
	})
	t.Run("grant lost and given back", func(t *testing.T) {
		watcher := watch(t, monitor, table("r"))
		expect(t, watcher, want)
		server.Exec(t, `REVOKE SELECT ON ALL TABLES IN SCHEMA public FROM monitor`)
		expectFailure(t, watcher, 2, "permission denied")
		server.Exec(t, `GRANT SELECT ON r TO monitor`)
		expect(t, watcher, want)
	})
	t.Run("too many sites", func(t *testing.T) {
		server.Exec(t, fmt.Sprintf(`CREATE TABLE crowd AS SELECT site, now() AS at, now() AS got FROM generate_series(0, %d) site`, sites.MaxSites))
		expectFailure(t, watch(t, server.DSN(), table("crowd")), sites.MaxSites, "more than 200000 sites")
	})
}

func TestNewRowsInOldPages(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.Exec(t, `CREATE TABLE r `+columns)
	send(t, server, "r", "purged", "50 hours", "49 hours", "1 s")
	send(t, server, "r", "gone", "48 hours", "24 hours", "1 s")
	send(t, server, "r", "here", "10 min", "0", "1 min")
	server.Exec(t, `DELETE FROM r WHERE site = 'purged'`)
	server.Exec(t, `VACUUM r`)
	watcher := watch(t, server.DSN(), table("r"))
	expect(t, watcher, states{"gone": silent, "here": live})
	if page := pgtest.Value[float64](t, server, `INSERT INTO r VALUES ('gone', now()) RETURNING (ctid::text::point)[0]`); page > 30 {
		t.Fatalf("the row went to page %.0f, not into the freed room", page)
	}
	await(t, watcher, "gone", live)
}
