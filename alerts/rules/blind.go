package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ingestguard/ingestguard/internal/model"
)

// blindRule stays out of it while the server has no connection slot for the
// agent: that is the connections limit, and HeadroomLow reports it.
func blindRule(policy model.AlertPolicy) *rule {
	return &rule{
		name: MonitorBlind, subjectLabel: "source",
		judge: func(in *input, report func(condition)) {
			for _, p := range in.Problems {
				c := condition{about: about{table: p.Table, subject: string(p.Source)}, lasting: true, unknown: in.Sample.SlotRefused}
				what := reading(c.about)
				if p.Source == model.SourceSQLRule && p.Table != "" {
					c.extra, what = ruleLabel(p.Table), "The SQL rule "+p.Table
					c.table, c.labels = "", canonical(c.extra)
				}
				c.summary = says(what + " keeps failing: " + p.Cause)
				c.explain = func() (string, string) {
					return "Alerts that depend on it can neither fire nor recover.", cmp.Or(p.Fix, "To find the cause run: ingestguard doctor")
				}
				report(c)
			}
		},
		absent: func(in *input, at about) condition {
			// A table's own failure is hidden while the whole source, or the connection, fails.
			hidden := in.Sample.SlotRefused || slices.ContainsFunc(in.Problems, func(p model.Problem) bool {
				return p.Source == model.SourceConnection || string(p.Source) == at.subject && p.Table == ""
			})
			if at.labels == "" {
				return condition{unknown: hidden, summary: says(reading(at) + " no longer fails.")}
			}
			for _, own := range policy.SQLRules {
				if canonical(ruleLabel(own.Name)) == at.labels {
					return condition{unknown: hidden || answer(in, own.Name) == nil, summary: says("The SQL rule " + own.Name + " no longer fails.")}
				}
			}
			return condition{gone: true, summary: says(fmt.Sprintf("The failing SQL rule (%s) was removed.", at.labels))}
		},
	}
}

func ruleLabel(name string) []model.Label { return []model.Label{{Name: "rule", Value: name}} }

func reading(at about) string {
	if at.table == "" {
		return "Reading " + at.subject
	}
	return "Reading " + at.subject + " (table " + at.table + ")"
}
