package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/agenttest"
)

const asProgram = "INGESTGUARD_TEST_AS_PROGRAM"

// TestMain lets the test binary stand in for the program, so that the race
// detector also watches the agents that the tests start.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Exit(m.Run())
}

func program() agenttest.Program {
	return agenttest.Program{Path: os.Args[0], Env: []string{asProgram + "=1", "GORACE=halt_on_error=1 atexit_sleep_ms=0"}}
}

// run runs a command, and wants an exit status and some text in its output.
func run(t *testing.T, exit int, text string, args ...string) agenttest.Result {
	t.Helper()
	result := program().Run(t, args...)
	if result.Exit != exit || !strings.Contains(result.Stdout+result.Stderr, text) {
		t.Fatalf("%q: want exit status %d and %q, got %d:\n%s%s", args, exit, text, result.Exit, result.Stdout, result.Stderr)
	}
	return result
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMistakesNameTheirFix(t *testing.T) {
	t.Parallel()
	run(t, 0, "Usage", "--help")
	run(t, 0, `"version"`, "version", "--json")
	run(t, 1, "intervall", "run", "--config", writeFile(t, "intervall: 1m\n"))
	run(t, 3, "--for", "check", "--for", "10ms")
	run(t, 1, "ingestguard check", "status", "--state-dir", t.TempDir())
	run(t, 1, "--state-dir", "history", "--state-dir", t.TempDir())
	run(t, 1, "--site", "forget")
}

func TestAMisplacedDSNIsNotPrinted(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{
		{"check", "postgres://u:hunter2@127.0.0.1:1/db"},
		{"check", "--dsn", "host=127.0.0.1", "password=hunter2"},
		{"check", "--dsn", "postgres://u:hunter2@127.0.0.1:port/db"},
		{"check", "--dns=postgres://u:hunter2@127.0.0.1:1/db"},
	} {
		if result := run(t, 3, "", args...); strings.Contains(result.Stdout+result.Stderr, "hunter2") {
			t.Errorf("%q printed the password: %s", args, result.Stderr)
		}
	}
}
