//go:build drills

package drills

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// workload is one way of writing readings.
type workload struct {
	name          string
	writers, rows int
	method        simulate.Method
	// script makes pgbench the driver; it has a %d for the rows.
	script string
	// hypertable also brings a streaming replica.
	hypertable bool
}

const (
	pgbenchInsert = `\set site random(1, 20)
INSERT INTO readings (site_id, device_id, channel, device_ts, value)
SELECT 'bench-' || :site, d, :client_id, clock_timestamp(), random() FROM generate_series(1, %d) d;
`
	pgbenchTransaction = "BEGIN;\n" + pgbenchInsert + "COMMIT;\n"
)

func workloads() []workload {
	return []workload{
		{name: "simulator-1-insert-20", writers: 1, rows: 20, method: simulate.Insert},
		{name: "simulator-2-copy-2000", writers: 2, rows: 2000, method: simulate.Copy},
		{name: "simulator-16-insert-20", writers: 16, rows: 20, method: simulate.Insert},
		{name: "simulator-64-copy-1000", writers: 64, rows: 1000, method: simulate.Copy},
		{name: "simulator-500-insert-100", writers: 500, rows: 100, method: simulate.Insert},
		{name: "pgbench-1-insert-200", writers: 1, rows: 200, script: pgbenchInsert},
		{name: "pgbench-2-insert-1", writers: 2, rows: 1, script: pgbenchInsert},
		{name: "pgbench-16-insert-200", writers: 16, rows: 200, script: pgbenchInsert},
		{name: "pgbench-64-transaction-10", writers: 64, rows: 10, script: pgbenchTransaction},
		// The model was never tuned on this one.
		{name: "heldout-hypertable-8-insert-500", writers: 8, rows: 500, method: simulate.Insert, hypertable: true},
	}
}

func (w workload) startServer(t *testing.T) *pgtest.Server {
	flavor, settings := pgtest.PG18, []string(nil)
	if w.writers > 90 {
		settings = append(settings, "max_connections=1000")
	}
	if w.hypertable {
		flavor = pgtest.Timescale
	}
	server := startServer(t, flavor, settings...)
	if w.hypertable {
		server.Replica(t, "standby")
	}
	return server
}

// driver offers rows at a rate until stop is called, which gives the rate achieved.
type driver func(rowsPerSecond float64) (stop func() (achieved float64))

func (w workload) driver(t *testing.T, server *pgtest.Server) driver {
	if w.script != "" {
		return func(rate float64) func() float64 { return w.pgbench(t, server, rate) }
	}
	return fleetDriver(w.startFleet(t, server, 0))
}

func fleetDriver(fleet *simulate.Fleet) driver {
	return func(rate float64) func() float64 {
		began, before := time.Now(), fleet.Stats()
		fleet.SetRate(rate)
		return func() float64 {
			achieved := float64(fleet.Stats().Written-before.Written) / time.Since(began).Seconds()
			fleet.SetRate(0)
			fleet.DropBacklog()
			return achieved
		}
	}
}

func (w workload) startFleet(t *testing.T, server *pgtest.Server, rate float64) *simulate.Fleet {
	options := simulate.Options{Seed: 1, Writers: w.writers, BatchRows: w.rows, Method: w.method, RowsPerSecond: rate}
	if w.writers > 90 {
		options.Sites, options.PerGateway = w.writers, true
	}
	fleet, err := simulate.Start(t.Context(), server.DSN(), options)
	must(t, err)
	t.Cleanup(func() { fleet.Stop() })
	return fleet
}

func (w workload) pgbench(t *testing.T, server *pgtest.Server, rate float64) (stop func() float64) {
	args := []string{"-n", "-f", "-", "-T", "3600", "-c", strconv.Itoa(w.writers), "-j", strconv.Itoa(min(w.writers, 2))}
	if rate != simulate.Unlimited {
		args = append(args, "-R", fmt.Sprint(rate/float64(w.rows)))
	}
	var output bytes.Buffer
	cmd := server.Command(t, "pgbench", append(args, server.DSN())...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(fmt.Sprintf(w.script, w.rows)), &output, &output
	must(t, cmd.Start())
	return func() float64 {
		// The alarm is how pgbench's own time limit ends a run, with its summary.
		must(t, cmd.Process.Signal(syscall.SIGALRM))
		err := cmd.Wait()
		match := regexp.MustCompile(`tps = ([\d.]+)`).FindStringSubmatch(output.String())
		if err != nil || match == nil {
			t.Fatalf("pgbench: %v\n%s", err, &output)
		}
		tps, err := strconv.ParseFloat(match[1], 64)
		must(t, err)
		return tps * float64(w.rows)
	}
}

// sustainedRate writes flat out, and measures once the caches are warm.
func sustainedRate(drive driver) float64 {
	stop := drive(simulate.Unlimited)
	<-time.After(2 * time.Second)
	stop()
	stop = drive(simulate.Unlimited)
	<-time.After(6 * time.Second)
	return stop()
}
