// Package metrics serves snapshots to Prometheus. A scrape runs no SQL, and a
// figure that is not known is left out rather than exported as zero.
package metrics

import (
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/model"
)

const maxScrapesAtOnce = 8

// Handler serves the metrics of whatever snapshots and health return at each scrape.
func Handler(snapshots func() []*model.Snapshot, health func() alerts.Health, version string, logger *slog.Logger, more ...prometheus.Collector) http.Handler {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "ingestguard_build_info", Help: "Always 1; the label gives the agent's version.",
		ConstLabels: prometheus.Labels{"version": version},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(build, collector(snapshots), delivery(health),
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(more...)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling:       promhttp.ContinueOnError,
		ErrorLog:            slog.NewLogLogger(logger.Handler(), slog.LevelError),
		MaxRequestsInFlight: maxScrapesAtOnce,
	})
}

// Reloaded exports whether the last reload of the config was accepted.
func Reloaded(refused *atomic.Bool) prometheus.Collector {
	options := prometheus.GaugeOpts{Name: "ingestguard_config_reload_successful", Help: "0 if the last reload of the config was refused."}
	return prometheus.NewGaugeFunc(options, func() float64 {
		if refused.Load() {
			return 0
		}
		return 1
	})
}

type collector func() []*model.Snapshot

// Describe sends nothing: which series exist depends on what is known.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, snapshot := range c() {
		w := writer{out: out, labels: prometheus.Labels{"target": snapshot.Name}}
		w.agent(snapshot)
		w.headroom(snapshot.Headroom)
		w.sites(snapshot.Sites)
		w.sqlRules(snapshot.SQLResults)
		w.wal(snapshot.Sample)
		w.replication(snapshot)
		w.tables(snapshot.Sample)
		w.server(snapshot.Sample)
	}
}

// writer makes the series that share some labels, such as one target's.
type writer struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

// family is one metric, ready to take values.
type family struct {
	out  chan<- prometheus.Metric
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func (w writer) gauge(name, help string, labels ...string) family {
	desc := prometheus.NewDesc("ingestguard_"+name, help, labels, w.labels)
	return family{w.out, desc, prometheus.GaugeValue}
}

func (w writer) counter(name, help string, labels ...string) family {
	f := w.gauge(name, help, labels...)
	f.kind = prometheus.CounterValue
	return f
}

func (f family) set(value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(f.desc, f.kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(f.desc, err)
	}
	f.out <- metric
}

func (f family) setKnown(value *float64, labels ...string) {
	if value != nil {
		f.set(*value, labels...)
	}
}

func (f family) setFlag(on bool, labels ...string) {
	if on {
		f.set(1, labels...)
	} else {
		f.set(0, labels...)
	}
}

func (f family) setTime(at time.Time, labels ...string) {
	f.set(float64(at.UnixMilli())/1000, labels...)
}
