package agent

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/collector"
	"github.com/ingestguard/ingestguard/collector/activity"
	"github.com/ingestguard/ingestguard/collector/schema"
	"github.com/ingestguard/ingestguard/collector/sqlrules"
	"github.com/ingestguard/ingestguard/headroom"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// looksPerSample is enough to tell a writer's busy share to about five points over three samples.
const looksPerSample = 30

// sqlRulesPatience is how long a sample waits for fresh answers to the user's rules.
const sqlRulesPatience = time.Second

// watch samples one target over its two connections.
type watch struct {
	target    config.Target
	interval  time.Duration
	stats     *pg.Conn
	collector *collector.Collector
	activity  *activity.Watcher
	layouts   []schema.Layout

	estimator *headroom.Estimator
	fleet     *fleet
	sqlRules  *sqlrules.Runner
	// thresholds can change with a reload that leaves the watch running.
	thresholds atomic.Pointer[model.Thresholds]
}

// link is a target's two connections, not yet opened.
type link struct{ stats, scans *pg.Conn }

func newLink(target config.Target) (l link, err error) {
	if l.stats, err = pg.New(string(target.DSN)); err == nil {
		l.scans, err = pg.New(string(target.DSN))
	}
	if err != nil {
		return l, fmt.Errorf("target %s: %w", target.Name, err)
	}
	return l, nil
}

func newWatch(target config.Target, link link, interval time.Duration, memory memory) *watch {
	stats, scans := link.stats, link.scans
	w := &watch{
		target: target, interval: interval, stats: stats,
		collector: collector.New(stats, collector.Options{
			DiskPath: target.DiskPath, DiskBytes: target.Ceilings.DiskBytes,
			IngestRoles: target.Sessions.IngestRoles, ReplayRoles: target.Sessions.ReplayRoles, Interval: interval,
		}),
		activity:  activity.New(stats, target.Sessions, interval),
		estimator: headroom.New(interval, target.Ceilings, memory.Headroom),
		fleet:     newFleet(scans, interval, target.Tables, memory.Sites),
		sqlRules:  sqlrules.NewRunner(scans, target.Alerts.SQLRules, interval),
	}
	w.judgeBy(target.Alerts)
	return w
}

func (w *watch) judgeBy(policy model.AlertPolicy) {
	w.thresholds.Store(new(rules.HeadroomThresholds(policy)))
}

func (w *watch) close() {
	w.sqlRules.Yield()
	w.stats.Close()
	w.fleet.conn.Close()
}

// prime takes the reading that the first rates are measured from.
func (w *watch) prime(ctx context.Context) model.Sample {
	return w.sample(ctx, time.Now(), func() {})
}

// lookUntil spreads looks at the writers from now to the end. Each falls at a
// random moment of its slot, so that writers on a timer cannot hide between them.
func (w *watch) lookUntil(ctx context.Context, end time.Time) {
	start := time.Now()
	slot := end.Sub(start) / looksPerSample
	for i := range time.Duration(looksPerSample) {
		if slot <= 0 || !sleepUntil(ctx, start.Add(i*slot+rand.N(slot))) || time.Now().After(end) || !w.activity.Look(ctx) {
			break
		}
	}
	sleepUntil(ctx, end)
}

// pass takes one sample and works out what it means.
func (w *watch) pass(ctx context.Context, now time.Time) *model.Snapshot {
	var (
		scan     sync.WaitGroup
		sites    []model.Site
		problems []model.Problem
	)
	sample := w.sample(ctx, now, func() {
		scan.Go(func() {
			w.sqlRules.Yield()
			sites, problems = w.fleet.scan(ctx, now, w.layouts)
			select {
			case <-w.sqlRules.Start(ctx, now):
			case <-time.After(min(sqlRulesPatience, w.interval/2)):
			}
		})
	})
	scan.Wait()
	if !sample.Up || sample.SlotRefused {
		return w.interpret(sample, w.fleet.outage(now), nil)
	}
	results, failed := w.sqlRules.Results(now)
	snapshot := w.interpret(sample, sites, append(problems, failed...))
	snapshot.SQLResults = results
	return snapshot
}

func (w *watch) interpret(sample model.Sample, sites []model.Site, problems []model.Problem) *model.Snapshot {
	snapshot := &model.Snapshot{
		Name: w.target.Name, Up: sample.Up, SampledAt: sample.At.UTC().Truncate(time.Millisecond), IntervalSeconds: w.interval.Seconds(),
		RowsPerSecond: sample.RowsPerSecond(), DeadTuples: sample.DeadTuples(),
		Headroom: w.estimator.Observe(sample), Thresholds: *w.thresholds.Load(), MissingReplicas: w.estimator.MissingReplicas(),
		Sites: sites, Problems: append(slices.Clone(sample.Problems), problems...), Alerts: []model.Alert{}, Sample: sample,
	}
	if snapshot.Problems == nil {
		snapshot.Problems = []model.Problem{}
	}
	if sample.WAL != nil {
		snapshot.WALBytesPerSecond = sample.WAL.BytesPerSecond
	}
	return snapshot
}

// sample reads the statistics. It calls alongside once the tables are known, for
// work that can go on meanwhile.
func (w *watch) sample(ctx context.Context, now time.Time, alongside func()) model.Sample {
	if failed, reached := w.collector.Reach(ctx, now); !reached {
		w.activity.Reset()
		return failed
	}
	layouts, problems := schema.Inspect(ctx, w.stats, w.target.Tables)
	if len(problems) == 0 || len(w.layouts) == 0 {
		// A failed look at the catalog is no reason to stop watching a table.
		w.layouts = layouts
	}
	tables := schema.Tables(w.layouts)
	writers, problem := w.activity.Take(ctx, tables)
	alongside()
	sample := w.collector.Sample(ctx, time.Now(), tables)
	if !sample.Up || sample.SlotRefused {
		return sample
	}
	if sample.Writers = writers; problem != nil {
		problems = append(problems, *problem)
	}
	sample.Problems = append(sample.Problems, problems...)
	return sample
}

// sleepUntil reports whether the time came before the context ended.
func sleepUntil(ctx context.Context, at time.Time) bool {
	select {
	case <-time.After(time.Until(at)):
		return true
	case <-ctx.Done():
		return false
	}
}
