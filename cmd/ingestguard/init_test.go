package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/doctor"
	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/starter"
)

// setUpCommand runs init or doctor, and checks its exit status.
func setUpCommand(t *testing.T, want int, args ...string) string {
	t.Helper()
	var out strings.Builder
	if got := execute(t.Context(), args, console{out: &out, err: &out}); got != want {
		t.Fatalf("%s exited %d, want %d:\n%s", args[0], got, want, &out)
	}
	return out.String()
}

func TestInitsRoleAndConfigSatisfyDoctor(t *testing.T) {
	const role = `guard "x"`
	const schema, table = `"Plant.1"`, `"Plant.1"."a""b: #${HOME}` + "\n" + `"`
	pgtest.Each(t, func(t *testing.T, flavor pgtest.Flavor) {
		server := pgtest.Start(t, flavor)
		parts := ` PARTITION BY RANGE ("Measured At"); CREATE TABLE part PARTITION OF ` + table + ` DEFAULT`
		if flavor.HasTimescale() {
			parts = `; SELECT create_hypertable('` + table + `', 'Measured At')`
		}
		server.Exec(t, `
			DO $$ BEGIN EXECUTE format('REVOKE CONNECT ON DATABASE %I FROM PUBLIC', current_database()); END $$;
			CREATE SCHEMA `+schema+`;
			CREATE TABLE `+schema+`.sites AS SELECT generate_series(1, 3) AS "Site ID";
			CREATE TABLE `+table+` ("Site ID" int, "Measured At" timestamptz NOT NULL, "order" timestamptz DEFAULT now(),
				UNIQUE ("Site ID", "Measured At"))`+parts+`;
			INSERT INTO `+table+` SELECT s, now() - n * interval '1 min' FROM generate_series(1, 2) s, generate_series(1, 1000) n;
			ANALYZE`)

		file := filepath.Join(t.TempDir(), "c.yaml")
		out := setUpCommand(t, 0, "init", "--dsn", server.DSN()+"&password=hunter2", "-o", file, "--role", role, "--json")
		var draft starter.Draft
		if err := json.Unmarshal([]byte(out), &draft); err != nil {
			t.Fatal(err)
		}
		if written, _ := os.ReadFile(file); strings.Contains(out+string(written), "hunter2") {
			t.Errorf("the password is in:\n%s\n%s", out, written)
		}
		for _, statement := range draft.RoleSQL {
			server.Exec(t, statement)
		}

		if out := setUpCommand(t, 1, "doctor", "--config", file); !strings.Contains(out, draft.DSNVariable+" is not set") {
			t.Errorf("without the variable:\n%s", out)
		}
		t.Setenv(draft.DSNVariable, server.DSNAs(role))
		out = setUpCommand(t, 0, "doctor", "--config", file, "--state-dir", t.TempDir(), "--json")
		var report doctor.Report
		if err := json.Unmarshal([]byte(out), &report); err != nil || !report.OK || !strings.Contains(out, "3 sites, by Site ID and Measured At") {
			t.Errorf("%v:\n%s", err, out)
		}
	})
}

func TestInitsFile(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	file := filepath.Join(t.TempDir(), "c.yaml")
	args := []string{"init", "--dsn", server.DSN(), "-o", file}
	if out := setUpCommand(t, 1, args...); !strings.Contains(out, "no table to watch") {
		t.Errorf("on an empty database: %s", out)
	}
	server.CreateReadings(t)

	if err := os.WriteFile(file, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	out := setUpCommand(t, 1, args...)
	if kept, _ := os.ReadFile(file); string(kept) != "mine" || !strings.Contains(out, "--force") {
		t.Errorf("the file holds %q after: %s", kept, out)
	}
	out = setUpCommand(t, 0, append(args, "--force")...)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || !strings.Contains(out, `GRANT SELECT ON "public"."sites"`) {
		t.Errorf("%v, %v after: %s", info, err, out)
	}
	setUpCommand(t, 0, "doctor", "--config", file, "--state-dir", t.TempDir())

	t.Setenv("PGHOST", "127.0.0.1")
	t.Setenv("PGPORT", strconv.Itoa(server.Port()))
	t.Setenv("PGUSER", "postgres")
	setUpCommand(t, 0, "init", "-o", file, "--force")
	setUpCommand(t, 0, "doctor", "--config", file, "--state-dir", t.TempDir())

	// Each commented example must be valid once its # is taken away.
	t.Setenv("SLACK_WEBHOOK_URL", "https://example.com/slack")
	written, _ := os.ReadFile(file)
	examples := regexp.MustCompile(`(?m)^( *)# ([ -]*[a-z_]+:)`).ReplaceAll(written, []byte("$1$2"))
	if err := os.WriteFile(file, examples, 0o600); err != nil {
		t.Fatal(err)
	}
	if loaded, err := config.Load(config.Flags{File: file}); err != nil || len(loaded.Receivers) != 2 {
		t.Errorf("%v, %v from:\n%s", loaded, err, examples)
	}
}
