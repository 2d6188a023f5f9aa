package metrics

import "github.com/ingestguard/ingestguard/alerts"

// delivery exports how alerting itself is doing, which no alert of its own can tell.
func (all families) delivery(health alerts.Health) {
	writer{all: all}.gauge("alerts_unsaved", "1 while alerts cannot be written to the state file.").setFlag(health.Unsaved)
	writer{all: all}.gauge("delivery_stuck", "1 while every receiver has been failing for five samples.").setFlag(health.Stuck)
	for _, r := range health.Receivers {
		w := all.writer("receiver", r.Name)
		w.gauge("receiver_failing", "1 if the last attempt to deliver failed.").setFlag(r.LastError != "")
		w.gauge("notifications_pending", "Notifications that wait in the outbox.").set(float64(r.Pending))
		w.gauge("notifications_given_up", "Notifications that are kept until somebody retries them.").set(float64(r.GivenUp))
		w.counter("notifications_delivered_total", "Notifications that the receiver accepted.").set(float64(r.Delivered))
		w.counter("notifications_dropped_total", "Notifications that were lost for good.").set(float64(r.Dropped))
		w.counter("delivery_failures_total", "Attempts to deliver that failed.").set(float64(r.Failed))
	}
}
