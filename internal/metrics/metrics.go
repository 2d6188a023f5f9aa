// Package metrics serves snapshots to Prometheus. A scrape runs no SQL, and a
// figure that is not known is left out rather than exported as zero.
package metrics

import (
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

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
	registry.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(more...)
	gather := func() ([]*dto.MetricFamily, error) {
		own := families{}
		for _, s := range snapshots() {
			own.writer("target", s.Name).snapshot(s)
		}
		own.delivery(health())
		process, err := registry.Gather()
		return append(process, own.list()...), err
	}
	return promhttp.HandlerFor(prometheus.GathererFunc(gather), promhttp.HandlerOpts{
		// Compressing would take as long as all the rest.
		DisableCompression:  true,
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

func (w writer) snapshot(s *model.Snapshot) {
	w.agent(s)
	w.headroom(s.Headroom)
	w.sites(s.Sites)
	w.sqlRules(s.SQLResults)
	w.wal(s.Sample)
	w.replication(s)
	w.tables(s.Sample)
	w.server(s.Sample)
}
