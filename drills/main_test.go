//go:build drills

package drills

import (
	"flag"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/drills/trace"
	"github.com/ingestguard/ingestguard/internal/agenttest"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

//nolint:gochecknoglobals // The testing package takes its flags no other way.
var (
	outDir  = flag.String("drills.out", "out", "where to write the traces")
	repeats = flag.Int("drills.repeats", 3, "how often to run each load drill")
)

// startServer starts a server with PostgreSQL's own defaults, which the tests'
// servers do not have, and gives it the simulator's tables.
func startServer(t *testing.T, flavor pgtest.Flavor, settings ...string) *pgtest.Server {
	server := pgtest.Start(t, flavor, append([]string{"fsync=on"}, settings...)...)
	server.Exec(t, simulate.MarkSQL("postgres"))
	must(t, simulate.Prepare(t.Context(), server.DSN()))
	server.CreateMonitor(t)
	return server
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recorder is the shipped binary, with nothing configured but a webhook, and what it has seen.
type recorder struct {
	trace.Trace
	agent   *agenttest.Agent
	webhook *agenttest.Receiver
	last    time.Time
}

func startRecorder(t *testing.T, program agenttest.Program, server *pgtest.Server, header trace.Trace) *recorder {
	r := &recorder{Trace: header, webhook: agenttest.NewReceiver(t)}
	r.agent = program.Start(t, "--dsn", server.DSNAs(pgtest.MonitorRole), "--interval", header.Interval.String(), "--webhook-url", r.webhook.URL)
	return r
}

// record waits for the next samples, and returns the last.
func (r *recorder) record(t *testing.T, samples int, label trace.Label) (frame trace.Frame) {
	for range samples {
		// Asking all through the interval would take processor time from the server.
		<-time.After(time.Until(r.last.Add(r.Interval + 30*time.Millisecond)))
		snapshot := r.agent.Await(t, "the next sample", func(s *model.Snapshot) bool { return s.SampledAt.After(r.last) })
		r.last = snapshot.SampledAt
		frame = trace.Frame{Label: label, Sample: snapshot.Sample, Headroom: snapshot.Headroom}
		r.Frames = append(r.Frames, frame)
	}
	return frame
}

// finish stops the agent and saves the trace.
func (r *recorder) finish(t *testing.T) trace.Trace {
	r.agent.Stop(t)
	for _, notice := range r.webhook.Notices(t) {
		if notice.Status == "firing" {
			r.Notices = append(r.Notices, trace.Notice{At: notice.At, Name: notice.Labels.Alertname, Severity: model.Severity(notice.Labels.Severity)})
		}
	}
	must(t, r.Save(*outDir))
	return r.Trace
}
