//go:build drills

package drills

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/drills/trace"
	"github.com/ingestguard/ingestguard/internal/agenttest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// lightRate is what the fault drills and the healthy ones write, in rows per second.
const lightRate = 30_000

func lightWorkload(method simulate.Method) workload {
	return workload{writers: 4, rows: 200, method: method}
}

// fault is something that goes wrong under a light load.
type fault struct {
	name  string
	limit model.LimitName
	// alert is the one that should arrive, if not HeadroomLow.
	alert    string
	settings []string
	method   simulate.Method
	// prepare runs before the load starts, and returns what begins the fault.
	prepare func(t *testing.T, server *pgtest.Server) (begin func())
	// atCeiling, if set, runs after each sample, and the drill ends when it is true.
	atCeiling func(t *testing.T, server *pgtest.Server) bool
	// samples is how long a fault with no ceiling is watched.
	samples int
}

func faults() []fault {
	var pausedAt time.Time
	return []fault{
		{
			name: "replay-paused", limit: model.LimitReplicaLag,
			prepare: func(t *testing.T, server *pgtest.Server) func() {
				replica := server.Replica(t, "standby")
				return func() { replica.Exec(t, "SELECT pg_wal_replay_pause()"); pausedAt = time.Now() }
			},
			// The assumed ceiling is 60 samples.
			atCeiling: func(*testing.T, *pgtest.Server) bool { return time.Since(pausedAt) >= time.Minute },
		},
		{
			name: "replica-stopped", limit: model.LimitReplicaLag, alert: rules.ReplicaMissing, samples: 15,
			prepare: func(t *testing.T, server *pgtest.Server) func() {
				replica := server.Replica(t, "")
				return func() { replica.Stop(t) }
			},
		},
		{
			name: "slot-abandoned", limit: model.LimitSlots, settings: []string{"max_slot_wal_keep_size=256MB"},
			prepare: statement("SELECT pg_create_physical_replication_slot('abandoned', true)"),
			atCeiling: func(t *testing.T, server *pgtest.Server) bool {
				return pgtest.Value[bool](t, server, "SELECT coalesce(safe_wal_size, 0) <= 0 FROM pg_replication_slots")
			},
		},
		{
			name: "archiver-failing", limit: model.LimitWAL, settings: []string{"archive_mode=on", "archive_command=true"}, samples: 20,
			prepare: statement("ALTER SYSTEM SET archive_command = 'false'", "SELECT pg_reload_conf()"),
		},
		{
			name: "vacuum-pinned", limit: model.LimitDeadTuples, method: simulate.Upsert, samples: 40,
			prepare: openTransaction("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"),
		},
		{
			name: "connections-leaking", limit: model.LimitConnections, prepare: statement(),
			atCeiling: func(t *testing.T, server *pgtest.Server) bool { return !leak(t, server, 2) },
		},
		{
			name: "disk-filling", limit: model.LimitDisk,
			prepare: func(t *testing.T, server *pgtest.Server) func() {
				moveToSmallDisk(t, server)
				return func() {}
			},
			atCeiling: func(t *testing.T, server *pgtest.Server) bool {
				return strings.Contains(server.Log(t), "No space left on device")
			},
		},
		{name: "writers-blocked", limit: model.LimitWriters, samples: 8, prepare: openTransaction("BEGIN; LOCK readings")},
	}
}

func TestFaults(t *testing.T) {
	program := agenttest.Build(t)
	for _, f := range faults() {
		t.Run(f.name, func(t *testing.T) {
			server := startServer(t, pgtest.PG18, f.settings...)
			begin := f.prepare(t, server)
			lightWorkload(f.method).startFleet(t, server, lightRate)
			r := startRecorder(t, program, server, trace.Trace{Kind: trace.Fault, Name: f.name, Run: 1, Interval: time.Second, Limit: f.limit})
			r.record(t, 4, trace.Label{})
			begin()
			r.record(t, f.samples, trace.Label{Fault: true})
			for f.atCeiling != nil && r.CeilingAt.IsZero() {
				if r.record(t, 1, trace.Label{Fault: true}); f.atCeiling(t, server) {
					r.CeilingAt = time.Now()
				} else if len(r.Frames) > 300 {
					t.Fatal("the ceiling was never reached")
				}
			}
			run := r.finish(t)
			judgeFault(t, run)
			alert := cmp.Or(f.alert, rules.HeadroomLow)
			want(t, !run.Delivered(alert, model.SeverityWarning).IsZero(), "the webhook got %s", alert)
			if paged := run.Delivered(rules.HeadroomLow, model.SeverityCritical); f.atCeiling != nil {
				want(t, !paged.IsZero() && paged.Before(run.CeilingAt), "the webhook got the page before the ceiling")
			}
		})
	}
}

func statement(statements ...string) func(*testing.T, *pgtest.Server) func() {
	return func(t *testing.T, server *pgtest.Server) func() {
		return func() {
			for _, sql := range statements {
				server.Exec(t, sql)
			}
		}
	}
}

func openTransaction(sql string) func(*testing.T, *pgtest.Server) func() {
	return func(t *testing.T, server *pgtest.Server) func() {
		return func() {
			_, err := server.Connect(t).Exec(t.Context(), sql)
			must(t, err)
		}
	}
}

// leak opens an ordinary role's connections and keeps them, and reports whether the server let them all in.
func leak(t *testing.T, server *pgtest.Server, connections int) bool {
	for range connections {
		conn, err := pgx.Connect(t.Context(), server.DSNAs(pgtest.MonitorRole))
		if err != nil {
			return false
		}
		t.Cleanup(func() { _ = conn.Close(t.Context()) })
	}
	return true
}

// moveToSmallDisk puts the data directory, all but its WAL, on a tmpfs that the
// light load fills in under a minute. Mounting it takes root.
func moveToSmallDisk(t *testing.T, server *pgtest.Server) {
	asRoot := func(script string) {
		args := []string{"sh", "-ec", script, "sh", server.DataDir()}
		if os.Geteuid() != 0 {
			args = append([]string{"sudo"}, args...)
		}
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	server.Stop(t)
	asRoot(`mv "$1/pg_wal" "$1.wal"; mv "$1" "$1.large"; mkdir "$1"; mount -t tmpfs -o size=256m small "$1"
		cp -a "$1.large/." "$1"; ln -s "$1.wal" "$1/pg_wal"`)
	t.Cleanup(func() { asRoot(`umount -l "$1"`) })
	server.Start(t)
}
