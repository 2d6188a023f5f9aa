//go:build drills

package drills

import (
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/drills/trace"
	"github.com/ingestguard/ingestguard/internal/agenttest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// scene is a healthy primary and replica under a light load, with the agent watching.
type scene struct {
	*recorder
	t      *testing.T
	server *pgtest.Server
	fleet  *simulate.Fleet
}

func (s scene) watch(samples int) { s.record(s.t, samples, trace.Label{Fault: true}) }

// watchDuring watches while a server program runs, and for a while after.
func (s scene) watchDuring(stdin, program string, args ...string) {
	cmd := s.server.Command(s.t, program, args...)
	cmd.Stdin = strings.NewReader(stdin)
	done := make(chan error, 1)
	go func() { done <- cmd.Run() }()
	for len(done) == 0 {
		s.watch(1)
	}
	must(s.t, <-done)
	s.watch(6)
}

func (s scene) checkpoints() int64 {
	return pgtest.Value[int64](s.t, s.server, "SELECT num_timed + num_requested FROM pg_stat_checkpointer")
}

func (s scene) autovacuums() int64 {
	return pgtest.Value[int64](s.t, s.server, "SELECT sum(autovacuum_count)::int8 FROM pg_stat_user_tables WHERE relname = 'readings'")
}

// awkward is something that happens on a healthy server.
type awkward struct {
	name   string
	flavor pgtest.Flavor
	method simulate.Method
	happen func(scene)
}

func awkwardEvents() []awkward {
	return []awkward{
		{"idle-at-night", pgtest.PG18, simulate.Insert, func(s scene) {
			// Each site still sends a reading a sample. A fleet that stops altogether
			// cannot be told from one that has lost its network, and is meant to page.
			night := workload{writers: 1, rows: 1}.startFleet(s.t, s.server, 20)
			s.fleet.SetRate(0)
			s.watch(20)
			s.fleet.SetRate(lightRate)
			night.Stop()
			s.watch(6)
		}},
		{"checkpoint", pgtest.PG18, simulate.Insert, func(s scene) {
			s.watchDuring("CHECKPOINT", "psql", s.server.DSN())
		}},
		{"autovacuum", pgtest.PG18, simulate.Upsert, func(s scene) {
			for s.autovacuums() == 0 {
				if s.watch(5); len(s.Frames) > 200 {
					s.t.Fatal("autovacuum never ran")
				}
			}
			s.watch(6)
		}},
		{"statistics-reset", pgtest.PG18, simulate.Insert, func(s scene) {
			s.server.Exec(s.t, "SELECT pg_stat_reset(), pg_stat_reset_shared(NULL)")
			s.watch(8)
		}},
		{"chunk-rollover-and-drop", pgtest.Timescale, simulate.Insert, func(s scene) {
			// A new interval applies from the next chunk, so the present one has to go first.
			s.server.Exec(s.t, "SELECT set_chunk_time_interval('readings', interval '5 seconds'); TRUNCATE readings")
			s.watch(12)
			if pgtest.Value[int](s.t, s.server, "SELECT count(*) FROM drop_chunks('readings', older_than => interval '2 seconds')") == 0 {
				s.t.Fatal("no chunk was dropped")
			}
			s.watch(6)
		}},
		{"heavy-dashboards", pgtest.PG18, simulate.Insert, func(s scene) {
			s.watchDuring("SELECT site_id, avg(value) FROM readings GROUP BY 1", "pgbench", "-n", "-f", "-", "-c", "2", "-T", "15", s.server.DSN())
			want(s.t, s.fleet.Stats().Behind < time.Second, "ingest is %v behind", s.fleet.Stats().Behind)
		}},
		{"base-backup", pgtest.PG18, simulate.Insert, func(s scene) {
			s.watchDuring("", "pg_basebackup", "-d", s.server.DSN(), "-D", s.server.DataDir()+".backup", "--checkpoint=fast", "--max-rate=10M")
		}},
		{"agent-restart", pgtest.PG18, simulate.Insert, func(s scene) {
			s.agent.Stop(s.t)
			s.agent.Start(s.t)
			s.watch(4)
			s.agent.Kill()
			s.agent.Start(s.t)
			s.watch(6)
		}},
	}
}

func TestHealthy(t *testing.T) {
	program := agenttest.Build(t)
	for _, event := range awkwardEvents() {
		t.Run(event.name, func(t *testing.T) { runHealthy(t, program, event, time.Second, 6) })
	}
}

// At the default interval, checkpoints and autovacuum come by themselves.
func TestMinuteHealthy(t *testing.T) {
	runHealthy(t, agenttest.Build(t), awkward{"minute-upserts", pgtest.PG18, simulate.Upsert, func(s scene) {
		s.watch(11)
		want(t, s.checkpoints() > 1 && s.autovacuums() > 1, "%d checkpoints and %d autovacuums ran", s.checkpoints(), s.autovacuums())
	}}, time.Minute, 1)
}

func runHealthy(t *testing.T, program agenttest.Program, event awkward, interval time.Duration, quietSamples int) {
	s := scene{t: t, server: startServer(t, event.flavor)}
	s.server.Replica(t, "standby")
	s.fleet = lightWorkload(event.method).startFleet(t, s.server, lightRate)
	s.recorder = startRecorder(t, program, s.server, trace.Trace{Kind: trace.Healthy, Name: event.name, Run: 1, Interval: interval})
	s.record(t, quietSamples, trace.Label{})
	event.happen(s)
	run := s.finish(t)
	judgeHealthy(t, run)
	want(t, run.Delivered("", model.SeverityCritical).IsZero(), "the webhook got no page of any kind; it got %v", run.Notices)
}
