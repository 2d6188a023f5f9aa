package doctor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/doctor"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// run examines one target, whose config goes on with more.
func run(t *testing.T, dsn, more string) doctor.Report {
	t.Helper()
	file := filepath.Join(t.TempDir(), "c.yaml")
	text := fmt.Sprintf("state_dir: new/state\ntargets:\n  - name: plant\n    dsn: %q\n    %s\n", dsn, more)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return doctor.Run(t.Context(), config.Flags{File: file})
}

func printed(report doctor.Report) string {
	var out strings.Builder
	report.Print(&out)
	return out.String()
}

func find(report doctor.Report, level doctor.Level, cause string) *doctor.Finding {
	i := slices.IndexFunc(report.Findings, func(f doctor.Finding) bool { return f.Level == level && strings.Contains(f.Cause, cause) })
	if i < 0 {
		return nil
	}
	return &report.Findings[i]
}

func TestEachFixMendsItsFault(t *testing.T) {
	faults := []struct {
		harm, more string
		level      doctor.Level
		cause      string
	}{
		{`REVOKE pg_monitor FROM monitor`, "", doctor.Broken, "lacks pg_monitor"},
		{`REVOKE pg_monitor FROM monitor; ALTER ROLE monitor NOINHERIT; GRANT pg_monitor TO monitor`, "", doctor.Broken, "does not inherit"},
		{`DO $$ BEGIN EXECUTE format('REVOKE CONNECT ON DATABASE %I FROM PUBLIC, monitor', current_database()); END $$`, "", doctor.Broken, "permission denied for database"},
		{`REVOKE SELECT ON readings FROM monitor`, "", doctor.Broken, "may not read public.readings"},
		{`REVOKE SELECT ON sites FROM monitor`, "", doctor.Warning, "may not read public.sites"},
		{`CREATE TABLE "Fleet" (id text)`, `tables: [{name: readings, known_sites: 'SELECT id FROM "Fleet"'}]`, doctor.Broken, "Fleet"},
		{`REVOKE USAGE ON SCHEMA public FROM PUBLIC, monitor`, "", doctor.Broken, "may not read public.readings"},
		{`ALTER TABLE readings ENABLE ROW LEVEL SECURITY`, "", doctor.Broken, "hide rows of public.readings"},
		{`ALTER TABLE sites ENABLE ROW LEVEL SECURITY; CREATE POLICY every ON sites USING (true);
			CREATE POLICY few ON sites AS RESTRICTIVE USING (site_id = 'a')`, "", doctor.Broken, "hide rows of public.sites"},
		{`DO $$ BEGIN EXECUTE (SELECT format('ALTER TABLE readings DROP CONSTRAINT %I', conname) FROM pg_constraint
			WHERE conrelid = 'readings'::regclass AND contype = 'u'); END $$`, "", doctor.Warning, "no index"},
		{`CREATE TABLE parted (site_id int, device_ts timestamptz) PARTITION BY RANGE (device_ts);
			CREATE TABLE part PARTITION OF parted DEFAULT; GRANT SELECT ON parted TO monitor`, "tables: parted", doctor.Warning, "no index"},
		{`ALTER ROLE monitor SET track_counts = off`, "", doctor.Broken, "track_counts is off"},
		{`ALTER ROLE monitor SET track_activities = off`, "", doctor.Broken, "track_activities is off"},
		{`SELECT pg_create_physical_replication_slot('idle', true)`, "", doctor.Warning, "max_slot_wal_keep_size"},
		{`SELECT 'tests run with it off'`, "", doctor.Warning, "fsync is off"},
	}
	pgtest.Each(t, func(t *testing.T, flavor pgtest.Flavor) {
		server := pgtest.Start(t, flavor)
		server.CreateReadings(t)
		server.Exec(t, `INSERT INTO sites (site_id) VALUES ('a'), ('b');
			INSERT INTO readings (site_id, device_id, channel, device_ts) VALUES ('a', 1, 1, now())`)
		dsn := server.CreateMonitor(t)
		for _, fault := range faults {
			server.Exec(t, fault.harm)
			report := run(t, dsn, fault.more)
			finding := find(report, fault.level, fault.cause)
			if finding == nil || len(finding.SQL) == 0 || report.OK != (fault.level != doctor.Broken) {
				t.Fatalf("after %s\nwant %s %q with SQL, got:\n%s", fault.harm, fault.level, fault.cause, printed(report))
			}
			for _, other := range report.Findings {
				for _, statement := range other.SQL {
					if other.Level == doctor.Broken || other.Cause == finding.Cause {
						server.Exec(t, statement)
					}
				}
			}
			pgtest.Eventually(t, "the fix for "+fault.cause, func() bool {
				report = run(t, dsn, fault.more)
				return find(report, fault.level, fault.cause) == nil
			})
			if !report.OK {
				t.Fatalf("after the fix for %q:\n%s", fault.cause, printed(report))
			}
		}
	})
}

func TestFindingsWithoutSQL(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.CreateReadings(t)
	dsn := server.CreateMonitor(t)
	expect := func(report doctor.Report, level doctor.Level, cause string) {
		t.Helper()
		if found := find(report, level, cause); found == nil || found.Fix == "" || report.OK != (level != doctor.Broken) ||
			strings.Contains(printed(report), "hunter2") {
			t.Errorf("want %s %q with a fix, got:\n%s", level, cause, printed(report))
		}
	}
	expect(run(t, dsn, "tables: [readngs]"), doctor.Broken, "no table called readngs")
	expect(run(t, dsn, "tables: [{name: readings, site_column: plant}]"), doctor.Broken, "plant")
	expect(run(t, dsn, "tables: [{name: readings, device_time_column: channel}]"), doctor.Broken, "channel")
	expect(run(t, dsn, "tables: [{name: readings, known_sites: SELECT id FROM fleet}]"), doctor.Broken, "fleet")
	expect(run(t, dsn, "tables: [sites]"), doctor.Advice, "without sites")
	expect(run(t, dsn, "disk_path: absent"), doctor.Broken, "absent")
	expect(run(t, dsn, ""), doctor.Warning, "no receiver")
	expect(run(t, server.DSN(), ""), doctor.Advice, "superuser")
	expect(run(t, server.DSNAs("nobody")+"&password=hunter2", ""), doctor.Broken, "nobody")
	expect(doctor.Run(t.Context(), config.Flags{DSN: dsn, StateDir: "doctor_test.go/state"}), doctor.Broken, "not a directory")

	report := run(t, dsn, "tables: [{name: READINGS, site_column: SITE_ID, device_time_column: Device_TS}]")
	if !report.OK || find(report, doctor.OK, "has an index") == nil || find(report, doctor.Advice, "checkpoints") != nil {
		t.Errorf("on a new server:\n%s", printed(report))
	}
	for range 12 {
		server.Exec(t, "CHECKPOINT")
	}
	pgtest.Eventually(t, "advice on checkpoints", func() bool { return find(run(t, dsn, ""), doctor.Advice, "checkpoints") != nil })

	server.Stop(t)
	expect(run(t, dsn, ""), doctor.Broken, "refused")
}
