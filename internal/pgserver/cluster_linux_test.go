package pgserver_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ingestguard/ingestguard/internal/pgserver"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func start(t *testing.T, in pgserver.Installation, settings ...string) *pgserver.Cluster {
	t.Helper()
	cluster, err := pgserver.StartPrimary(t.Context(), in, pgserver.Options{Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cluster.Close() })
	return cluster
}

func refuses(port int) bool {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, syscall.ECONNREFUSED)
}

func TestSettingsAreDefaultsUnlessGiven(t *testing.T) {
	const name = `it's a \ = #1`
	conn := pgtest.Connect(t, start(t, pgtest.PG18.Installation(t), "cluster_name="+name).DSN())
	var fsync, gotName string
	err := conn.QueryRow(t.Context(), `SELECT current_setting('fsync'), current_setting('cluster_name')`).Scan(&fsync, &gotName)
	if err != nil || fsync != "on" || gotName != name {
		t.Errorf("fsync %q, cluster_name %q, error %v", fsync, gotName, err)
	}
}

func TestBadSettingIsNamed(t *testing.T) {
	for _, setting := range []string{"work_mem=plenty", "work_mem"} {
		_, err := pgserver.StartPrimary(t.Context(), pgtest.PG18.Installation(t), pgserver.Options{Settings: []string{setting}})
		if err == nil || !strings.Contains(err.Error(), `"work_mem"`) {
			t.Errorf("%s: got %v, want an error that names work_mem", setting, err)
		}
	}
}

func TestCloseLeavesNothing(t *testing.T) {
	cluster := start(t, pgtest.PG18.Installation(t))
	if err := cluster.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Dir(cluster.DataDir())); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the cluster's directory: %v, want it gone", err)
	}
}

func TestNewestIsTheHighestVersion(t *testing.T) {
	pgtest.PG14.Installation(t)
	pgtest.PG18.Installation(t)
	newest, err := pgserver.Newest(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if major, err := newest.Major(t.Context()); err != nil || major < 18 {
		t.Errorf("version %d, error %v; want 18 or newer", major, err)
	}
}

func TestReservedPortIsNotHandedOutAgain(t *testing.T) {
	// Linux picks at random among some 14,000 ports, so without the
	// reservation this many would all but surely include a repeat.
	seen := map[int]bool{}
	for range 500 {
		port, release, err := pgserver.ReservePort()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(release)
		if seen[port] {
			t.Fatalf("port %d was handed out twice", port)
		}
		seen[port] = true
	}
}

// The test runs itself as the parent that gets killed.
func TestServerDiesWithItsParent(t *testing.T) {
	const flavorVariable = "PGSERVER_TEST_PARENT_OF"
	if flavor := os.Getenv(flavorVariable); flavor != "" {
		cluster := start(t, pgtest.Flavor(flavor).Installation(t))
		fmt.Printf("%d %q\n", cluster.Port(), cluster.DataDir())
		_, _ = io.Copy(io.Discard, os.Stdin) // Stay alive for as long as the test does.
		return
	}
	for _, flavor := range []pgtest.Flavor{pgtest.PG18, pgtest.Timescale} {
		t.Run(string(flavor), func(t *testing.T) {
			flavor.Installation(t)
			parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestServerDiesWithItsParent$")
			parent.Env = append(os.Environ(), flavorVariable+"="+string(flavor))
			_, stdinErr := parent.StdinPipe()
			stdout, stdoutErr := parent.StdoutPipe()
			if err := errors.Join(stdinErr, stdoutErr, parent.Start()); err != nil {
				t.Fatal(err)
			}
			var port int
			var dataDir string
			if _, err := fmt.Fscanf(bufio.NewReader(stdout), "%d %q", &port, &dataDir); err != nil {
				t.Fatalf("the parent started no server: %v", err)
			}
			defer os.RemoveAll(filepath.Dir(dataDir))
			if refuses(port) {
				t.Fatal("the server is not running")
			}

			if err := parent.Process.Kill(); err != nil {
				t.Fatal(err)
			}
			_ = parent.Wait() // It reports the kill.
			pgtest.Eventually(t, "the server to shut down", func() bool {
				_, err := os.Stat(filepath.Join(dataDir, "postmaster.pid"))
				return errors.Is(err, fs.ErrNotExist)
			})
		})
	}
}
