package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

func exhaustionRule(policy model.AlertPolicy, interval time.Duration) *rule {
	byLimit := map[model.LimitName]*Settings{}
	return &rule{
		name: ExhaustionNear, subjectLabel: "limit",
		judge: func(in *input, report func(condition)) {
			for i := range in.Headroom.Limits {
				limit := &in.Headroom.Limits[i]
				if byLimit[limit.Name] == nil {
					byLimit[limit.Name] = newTuning(ExhaustionDefault(limit.Name), policy, interval).settings
				}
				report(judgeExhaustion(in, limit, byLimit[limit.Name]))
			}
		},
		absent: func(in *input, at about) condition {
			return condition{
				unknown: in.failed("", model.SourceServer), gone: true,
				summary: says(fmt.Sprintf("The limit %s no longer applies to this server.", at.subject)),
			}
		},
	}
}

func judgeExhaustion(in *input, limit *model.Limit, settings *Settings) condition {
	c := condition{about: about{subject: string(limit.Name)}, unknown: limit.State != model.LimitOK}
	left := limit.ExhaustedInSeconds
	c.summary = func() string {
		switch {
		case left == nil:
			return fmt.Sprintf("The limit %s is no longer running out.", limit.Name)
		case *left <= 0:
			return fmt.Sprintf("The limit %s has run out.", limit.Name)
		default:
			return fmt.Sprintf("At this pace the limit %s runs out in %s.", limit.Name, human.Seconds(*left))
		}
	}
	c.explain = func() (string, string) { return limit.Summary, limit.Advice }
	if left != nil {
		c.level, c.keep = settings.grade(*left)
	}
	if low := in.subjects[HeadroomLow].firing(about{}); low != nil && slices.Contains(low.Basis, limit.Name) {
		if c.cover = low.announced(); c.cover == critical {
			c.pagedElsewhere(in.firing(c.about))
		}
	}
	return c
}
