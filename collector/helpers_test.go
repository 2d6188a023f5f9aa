package collector

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// step is the time that a watcher claims has passed between samples. It is long,
// so that the time a sample really takes is lost in rounding.
const step = 10000 * time.Hour

// watcher drives a collector on a clock of its own.
type watcher struct {
	*Collector
	t      testing.TB
	clock  time.Time
	step   time.Duration
	tables []model.Table
}

func watch(t testing.TB, dsn string, opts Options, tables ...string) *watcher {
	t.Helper()
	conn := pgtest.Open(t, dsn)
	w := &watcher{Collector: New(conn, opts), t: t, clock: time.Unix(0, 0), step: step}
	w.timeout = 20 * time.Second // Test machines are often overloaded.
	for _, name := range tables {
		w.tables = append(w.tables, model.Table{Name: name})
	}
	return w
}

func (w *watcher) any() model.Sample {
	w.clock = w.clock.Add(w.step)
	return w.Sample(w.t.Context(), w.clock, w.tables)
}

// clean takes a sample that must have no problem.
func (w *watcher) clean() model.Sample {
	w.t.Helper()
	sample := w.any()
	if !sample.Up || len(sample.Problems) > 0 {
		w.t.Fatalf("up %v, problems %+v", sample.Up, sample.Problems)
	}
	return sample
}

func (w *watcher) until(what string, condition func(model.Sample) bool) (sample model.Sample) {
	w.t.Helper()
	pgtest.Eventually(w.t, what, func() bool {
		sample = w.clean()
		return condition(sample)
	})
	return sample
}

// wantRows checks the rows written since the previous sample.
func (w *watcher) wantRows(when string, want int) {
	w.t.Helper()
	if rate := w.clean().RowsPerSecond(); rate == nil {
		w.t.Errorf("%s: no rate", when)
	} else if got := int(*rate*step.Seconds() + 0.5); got != want {
		w.t.Errorf("%s: %d rows, want %d", when, got, want)
	}
}

func start(t *testing.T, f pgtest.Flavor, settings ...string) (*pgtest.Server, string) {
	t.Helper()
	s := pgtest.Start(t, f, append(settings, "log_line_prefix=%u:")...)
	s.CreateReadings(t)
	return s, s.CreateMonitor(t)
}

// write runs SQL that inserts or updates so many rows, and waits until the statistics show them.
func write(t *testing.T, s *pgtest.Server, rows int, sql string) {
	t.Helper()
	const written = `SELECT coalesce(sum(n_tup_ins + n_tup_upd), 0)::int FROM pg_stat_user_tables
		WHERE schemaname IN ('public', '_timescaledb_internal') AND relname NOT LIKE 'bgw%'`
	before := pgtest.Value[int](t, s, written)
	s.Exec(t, sql)
	pgtest.Eventually(t, "the statistics", func() bool { return pgtest.Value[int](t, s, written) >= before+rows })
}

func insertReadings(t *testing.T, s *pgtest.Server, rows, daysAgo int) {
	t.Helper()
	write(t, s, rows, fmt.Sprintf(`INSERT INTO readings SELECT 's', g, 1, now() - interval '%d days' FROM generate_series(1, %d) g`, daysAgo, rows))
}

func run(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%v\nin: %s", err, sql)
	}
}

// wantQuietLog looks only at the monitor: a job of the Apache edition logs errors of its own.
func wantQuietLog(t *testing.T, s *pgtest.Server) {
	t.Helper()
	for line := range strings.Lines(s.Log(t)) {
		if strings.HasPrefix(line, pgtest.MonitorRole+":ERROR:") {
			t.Errorf("the server logged %s", line)
		}
	}
}

func wantProblem(t *testing.T, sample model.Sample, source model.Source, text string) {
	t.Helper()
	if problem := sample.Problem(source); problem == nil || !strings.Contains(problem.Cause+problem.Fix, text) {
		t.Errorf("want a %s problem that says %q, got %+v", source, text, sample.Problems)
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %+v, want %+v", what, got, want)
	}
}
