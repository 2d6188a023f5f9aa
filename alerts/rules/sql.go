package rules

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ingestguard/ingestguard/internal/model"
)

var placeholder = regexp.MustCompile(`\{\w+\}`)

func sqlRule(own model.SQLRule, interval time.Duration) *rule {
	never := model.Threshold{Never: true}
	base := Default{RuleKind: model.RuleKind{Name: own.Name, Falling: own.Falling}, Warn: never, Page: never, Hold: 1, Clear: 1}
	settings := base.At(interval, own.RuleSettings)
	settings.exclusive = true
	return &rule{
		name: own.Name, tuning: tuning{settings: &settings},
		judge: func(in *input, report func(condition)) {
			if result := answer(in, own.Name); result != nil && !settings.Off() {
				for labels, row := range worstRows(result.Rows, own.Falling) {
					report(row.judge(own, &settings, labels))
				}
			}
		},
		absent: func(in *input, at about) condition {
			return condition{unknown: answer(in, own.Name) == nil, summary: says(titled(own.Name, at.labels) + " is no longer in the query's answer.")}
		},
	}
}

// answer returns a SQL rule's result, or nil if there is no good one.
func answer(in *input, name string) *model.SQLResult {
	i := slices.IndexFunc(in.SQLResults, func(r model.SQLResult) bool { return r.Name == name && r.Known })
	if i < 0 || in.failed(name, model.SourceSQLRule) {
		return nil
	}
	return &in.SQLResults[i]
}

// sqlRow stands for all the rows that have the same labels.
type sqlRow struct {
	labels []model.Label
	worst  *float64
	null   bool
}

func worstRows(rows []model.SQLRow, falling bool) map[string]sqlRow {
	byLabels := make(map[string]sqlRow, len(rows))
	for _, row := range rows {
		labels := slices.Clone(row.Labels)
		slices.SortFunc(labels, func(a, b model.Label) int { return strings.Compare(a.Name, b.Name) })
		key := canonical(labels)
		merged := byLabels[key]
		merged.labels = labels
		if row.Value == nil || math.IsNaN(*row.Value) {
			merged.null = true
		} else if merged.worst == nil || *row.Value < *merged.worst == falling {
			merged.worst = row.Value
		}
		byLabels[key] = merged
	}
	return byLabels
}

func (r sqlRow) judge(own model.SQLRule, settings *Settings, labels string) condition {
	c := condition{about: about{labels: labels}, extra: r.labels}
	if r.worst != nil {
		c.level, c.keep = settings.grade(*r.worst)
	}
	if r.null {
		// A NULL might hide anything, so it lets an alert rise but not ease.
		c.keep, c.unknown = critical, c.level == fine
	}
	keep := c.keep
	c.summary = func() string {
		if keep == fine {
			return titled(own.Name, labels) + " is back at " + number(*r.worst) + "."
		}
		return cmp.Or(r.fill(own.Summary), titled(own.Name, labels)+" is at "+number(*r.worst)+".")
	}
	c.explain = func() (string, string) {
		side := " above "
		if own.Falling {
			side = " below "
		}
		detail := "The value is " + number(*r.worst) + "."
		if !settings.Warn.Never {
			detail += " The rule warns" + side + number(settings.Warn.Raise) + "."
		}
		if !settings.Page.Never {
			detail += " It pages" + side + number(settings.Page.Raise) + "."
		}
		return detail, r.fill(own.Advice)
	}
	return c
}

// fill replaces {value} and {LABEL} in one pass, so a label's own braces stay text.
func (r sqlRow) fill(template string) string {
	return placeholder.ReplaceAllStringFunc(template, func(braced string) string {
		name := braced[1 : len(braced)-1]
		if strings.EqualFold(name, "value") {
			return number(*r.worst)
		}
		if i := slices.IndexFunc(r.labels, func(l model.Label) bool { return strings.EqualFold(l.Name, name) }); i >= 0 {
			return r.labels[i].Value
		}
		return braced
	})
}

func titled(name, labels string) string {
	if labels == "" {
		return name
	}
	return name + " (" + labels + ")"
}

// number keeps three decimals, or four digits of what is smaller than 1.
func number(value float64) string {
	if size := math.Abs(value); size < 1 || size >= 1e15 {
		return strconv.FormatFloat(value, 'g', 4, 64)
	}
	return humanize.Commaf(math.Round(1000*value) / 1000)
}
