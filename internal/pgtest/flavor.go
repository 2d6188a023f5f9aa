package pgtest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/pgserver"
)

// Flavor is a kind of server to test against.
type Flavor string

// The flavors. Their values name subtests, as in -run 'TestSites/pg18'.
const (
	PG14 Flavor = "pg14"
	PG15 Flavor = "pg15"
	PG16 Flavor = "pg16"
	PG17 Flavor = "pg17"
	PG18 Flavor = "pg18"
	// Timescale is the Apache edition on PostgreSQL 17: hypertables, but no
	// compression, continuous aggregates or policies. It runs in a chroot.
	Timescale Flavor = "timescale"
	// TimescaleFull is the full edition, from the bin directory in INGESTGUARD_TIMESCALE_FULL.
	TimescaleFull Flavor = "timescale-full"
)

const timescaleFullVariable = "INGESTGUARD_TIMESCALE_FULL"

// HasTimescale reports whether the flavor's database has the timescaledb extension.
func (f Flavor) HasTimescale() bool { return f == Timescale || f == TimescaleFull }

// Each runs body as a subtest for each flavor of the matrix that INGESTGUARD_TEST_MATRIX selects.
func Each(t *testing.T, body func(t *testing.T, f Flavor)) {
	t.Helper()
	var flavors []Flavor
	switch matrix := os.Getenv("INGESTGUARD_TEST_MATRIX"); matrix {
	case "":
		flavors = []Flavor{PG14, PG15, PG18, Timescale}
	case "wide":
		flavors = []Flavor{PG16, PG17}
		if os.Getenv(timescaleFullVariable) != "" {
			flavors = append(flavors, TimescaleFull)
		}
	default:
		t.Fatalf(`INGESTGUARD_TEST_MATRIX is %q: set it to "wide", or unset it`, matrix)
	}
	for _, f := range flavors {
		t.Run(string(f), func(t *testing.T) { body(t, f) })
	}
}

// Installation finds the flavor's programs, or ends the test.
func (f Flavor) Installation(t testing.TB) pgserver.Installation {
	t.Helper()
	switch f {
	case TimescaleFull:
		binDir := os.Getenv(timescaleFullVariable)
		if binDir == "" {
			t.Skipf("needs TimescaleDB's full edition: set %s to the bin directory of a PostgreSQL that has it", timescaleFullVariable)
		}
		return pgserver.Installation{BinDir: binDir}
	case Timescale:
		in := pgserver.Installation{
			BinDir: "/usr/lib/postgresql/17/bin",
			Chroot: filepath.Join(pgserver.ServersDir(), "trixie"),
		}
		if _, err := in.Major(t.Context()); err != nil {
			missing(t, err, "servers")
		}
		return in
	}
	major, err := strconv.Atoi(strings.TrimPrefix(string(f), "pg"))
	if err != nil {
		t.Fatalf("unknown flavor %q", f)
	}
	in, err := pgserver.Find(t.Context(), major)
	if err != nil {
		target := "servers"
		if f == PG16 || f == PG17 {
			target = "servers-wide"
		}
		missing(t, err, target)
	}
	return in
}

// missing skips the test, except in CI, where a skip would pass unseen.
func missing(t testing.TB, cause error, makeTarget string) {
	t.Helper()
	end := t.Skipf
	if os.Getenv("CI") != "" {
		end = t.Fatalf
	}
	end("a test server is missing; `make %s` installs it: %v", makeTarget, cause)
}
