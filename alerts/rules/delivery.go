package rules

import (
	"fmt"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// NewDeliveryTracker returns the tracker of the agent's own alerts, which is driven by StepDelivery.
func NewDeliveryTracker(policy model.AlertPolicy, restored []Record) *Tracker {
	t := NewTracker(policy, restored)
	t.build = deliveryRules
	return t
}

// StepDelivery judges every receiver, and is meant to be called once an interval.
func (t *Tracker) StepDelivery(now time.Time, interval time.Duration, receivers []ReceiverState) Outcome {
	return t.step(&input{Snapshot: &model.Snapshot{Up: true, SampledAt: now, IntervalSeconds: interval.Seconds()}, receivers: receivers})
}

func deliveryRules(policy model.AlertPolicy, interval time.Duration) []*rule {
	return []*rule{{
		name: DeliveryFailing, subjectLabel: "receiver", tuning: newTuning(DefaultOf(DeliveryFailing), policy, interval),
		judge: func(in *input, report func(condition)) {
			for _, receiver := range in.receivers {
				report(judgeDelivery(in.settings, receiver))
			}
		},
		absent: func(_ *input, at about) condition {
			return condition{gone: true, summary: says(fmt.Sprintf("Receiver %s is no longer configured.", at.subject))}
		},
	}}
}

func judgeDelivery(settings *Settings, receiver ReceiverState) condition {
	c := condition{about: about{subject: receiver.Name}}
	var facts []string
	if receiver.Failing {
		c.level, _ = settings.grade(receiver.FailingFor.Seconds())
		// FailingFor starts again with the agent, and that is no improvement.
		c.keep = settings.highest()
		facts = append(facts, fmt.Sprintf("Sending to receiver %s has been failing for %s.", receiver.Name, human.Seconds(receiver.FailingFor.Seconds())))
	}
	if receiver.Undeliverable > 0 {
		if c.keep = max(c.keep, warning); !settings.Warn.Never {
			c.level = max(c.level, warning)
		}
		facts = append(facts, fmt.Sprintf("%s could not be delivered to receiver %s.", human.Plural(receiver.Undeliverable, "notification"), receiver.Name))
	}
	if len(facts) == 0 {
		facts = append(facts, fmt.Sprintf("Sending to receiver %s no longer fails.", receiver.Name))
	}
	c.summary = says(strings.Join(facts, " "))
	c.explain = func() (detail, advice string) {
		if receiver.LastError != "" {
			detail = "The last error: " + receiver.LastError
		}
		return detail, "Check the receiver's address and secret. `ingestguard alerts failed` lists what has not arrived, " +
			"`ingestguard alerts retry` sends it again, and `ingestguard alerts discard` deletes it."
	}
	return c
}
