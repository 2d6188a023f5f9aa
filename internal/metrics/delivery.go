package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/ingestguard/ingestguard/alerts"
)

// delivery exports how alerting itself is doing, which no alert of its own can tell.
type delivery func() alerts.Health

// Describe sends nothing, as for the snapshots.
func (delivery) Describe(chan<- *prometheus.Desc) {}

func (d delivery) Collect(out chan<- prometheus.Metric) {
	health := d()
	writer{out: out}.gauge("alerts_unsaved", "1 while alerts cannot be written to the state file.").setFlag(health.Unsaved)
	writer{out: out}.gauge("delivery_stuck", "1 while every receiver has been failing for five samples.").setFlag(health.Stuck)
	for _, r := range health.Receivers {
		w := writer{out: out, labels: prometheus.Labels{"receiver": r.Name}}
		w.gauge("receiver_failing", "1 if the last attempt to deliver failed.").setFlag(r.LastError != "")
		w.gauge("notifications_pending", "Notifications that wait in the outbox.").set(float64(r.Pending))
		w.gauge("notifications_given_up", "Notifications that are kept until somebody retries them.").set(float64(r.GivenUp))
		w.counter("notifications_delivered_total", "Notifications that the receiver accepted.").set(float64(r.Delivered))
		w.counter("notifications_dropped_total", "Notifications that were lost for good.").set(float64(r.Dropped))
		w.counter("delivery_failures_total", "Attempts to deliver that failed.").set(float64(r.Failed))
	}
}
