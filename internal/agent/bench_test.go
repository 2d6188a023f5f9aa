package agent_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/ingestguard/ingestguard/internal/agenttest"
	"github.com/ingestguard/ingestguard/internal/fleettest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// BenchmarkAgent runs the shipped binary against a hypertable of 1,000 chunks,
// with new rows from every site before each sample. Use -benchtime 20x.
//
// Database time is the processor time of the agent's two server processes, so
// it covers planning, the looks at the writers and the site scan.
func BenchmarkAgent(b *testing.B) {
	program := agenttest.Build(b)
	for _, sites := range []int{1000, 10_000} {
		b.Run(fmt.Sprintf("sites=%d", sites), func(b *testing.B) {
			fleet := fleettest.Start(b, fleettest.Size{Chunks: 1000, Sites: sites})
			agent := program.Start(b, "--dsn", fleet.Server.CreateMonitor(b), "--interval", "2s")
			last := agent.Snapshot(b)
			var scrapes []time.Duration
			var series int
			sample := func() {
				fleet.WriteRound(b, 1)
				began := time.Now()
				series = strings.Count(agent.Get(b, "/metrics"), "\ningestguard_")
				scrapes = append(scrapes, time.Since(began))
				// Polling through the interval would be measured as the agent's own work.
				<-time.After(time.Until(last.SampledAt.Add(2500 * time.Millisecond)))
				last = agent.Await(b, "the next sample", func(s *model.Snapshot) bool { return s.SampledAt.After(last.SampledAt) })
				if len(last.Problems) > 0 || len(last.Sites) != sites {
					b.Fatalf("%d sites; problems: %v", len(last.Sites), last.Problems)
				}
			}
			sample()
			sample()
			backends := pgtest.Value[[]int](b, fleet.Server, "SELECT array_agg(pid) FROM pg_stat_activity WHERE application_name = $1", pg.ApplicationName)
			from, before := last.SampledAt, processorTime(b, backends)
			for b.Loop() {
				sample()
			}
			samples := last.SampledAt.Sub(from).Seconds() / last.IntervalSeconds
			b.ReportMetric((processorTime(b, backends)-before).Seconds()*1000/samples, "database-ms/sample")
			slices.Sort(scrapes)
			b.ReportMetric(scrapes[len(scrapes)/2].Seconds()*1000, "scrape-ms")
			b.ReportMetric(float64(series), "series")
			b.ReportMetric(peakMemory(b, agent.PID()), "peak-MiB")
			b.ReportMetric(float64(fleettest.PeakLocks(b, fleet.Server, func() { sample(); sample(); sample() })), "locks")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func processorTime(b *testing.B, pids []int) (total time.Duration) {
	for _, pid := range pids {
		stat, err := process(b, pid).Schedstat()
		if err != nil {
			b.Fatal(err)
		}
		total += time.Duration(stat.RunningNanoseconds)
	}
	return total
}

func peakMemory(b *testing.B, pid int) (mebibytes float64) {
	status, err := process(b, pid).NewStatus()
	if err != nil {
		b.Fatal(err)
	}
	return float64(status.VmHWM) / (1 << 20)
}

func process(b *testing.B, pid int) procfs.Proc {
	p, err := procfs.NewProc(pid)
	if err != nil {
		b.Fatal(err)
	}
	return p
}

// BenchmarkAlertDelay times the shipped binary from a change in the database to
// the webhook that tells of it, at an interval of a second and with no hold.
func BenchmarkAlertDelay(b *testing.B) {
	fleet, webhook := fleettest.Start(b, fleettest.Size{Chunks: 10, Sites: 10_000}), agenttest.NewReceiver(b)
	fleet.Server.Exec(b, "CREATE TABLE level AS SELECT 0 AS value")
	config := filepath.Join(b.TempDir(), "config.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, `
targets:
  - name: plant
    dsn: %s
    tables: [{name: readings, silent_after: 1h}]
    sql_rules: [{name: High, sql: TABLE level, warn_above: 0.5, for: 0s, clear_after: 0s}]
`, fleet.Server.CreateMonitor(b)), 0o600); err != nil {
		b.Fatal(err)
	}
	agenttest.Build(b).Start(b, "--config", config, "--interval", "1s", "--webhook-url", webhook.URL)
	var worst time.Duration
	for changes := 1; b.Loop(); changes++ {
		// Each change comes just after a sample, which is the worst moment.
		changed := time.Now()
		fleet.Server.Exec(b, "UPDATE level SET value = 1 - value")
		var notices []agenttest.Notice
		pgtest.Eventually(b, "the webhook", func() bool {
			notices = slices.DeleteFunc(webhook.Notices(b), func(n agenttest.Notice) bool { return n.Labels.Alertname != "High" })
			return len(notices) == changes
		})
		worst = max(worst, notices[changes-1].At.Sub(changed))
	}
	b.ReportMetric(worst.Seconds(), "worst-s")
}
