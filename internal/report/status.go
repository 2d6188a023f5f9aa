// Package report writes what the agent knows for a person at a terminal: the
// answer first, then the reasons. Colour is used only on a terminal.
package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	rules "github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// lateSamples is how many intervals old a snapshot may be before that is pointed out.
const lateSamples = 3

// StatusOptions shape a status report.
type StatusOptions struct {
	Now time.Time
	// AllSites lists every site, not just the worst of those that are not live.
	AllSites bool
}

// Status writes each target's state, the worst target first.
func Status(out io.Writer, status model.Status, options StatusOptions) {
	targets := slices.Clone(status.Targets)
	slices.SortStableFunc(targets, func(a, b *model.Snapshot) int {
		return cmp.Compare(b.Verdict().Urgency(), a.Verdict().Urgency())
	})
	for i, s := range targets {
		if i > 0 {
			fmt.Fprintln(out)
		}
		headline(out, s, options.Now)
		firingAlerts(out, s.Alerts, options.Now)
		problems(out, s.Problems)
		limits(out, s.Headroom, s.Thresholds)
		sites(out, s.Sites, options.AllSites)
		jobs(out, s.Sample.Timescale)
	}
}

func headline(out io.Writer, s *model.Snapshot, now time.Time) {
	h := s.Headroom
	answer := "headroom unknown"
	switch {
	case s.Sample.LoginRefused:
		answer = "the database refuses the login"
	case !s.Up:
		answer = "database unreachable"
	case h.Percent != nil:
		// Rounded down, as in alerts, so that 29.6% does not read as the 30% that it is under.
		answer = fmt.Sprintf("headroom %.0f%%, limited by %s", math.Floor(*h.Percent), h.Binding)
		if left := h.Limit(h.Binding).ExhaustedInSeconds; left != nil && *left > 0 {
			answer += ", " + human.Seconds(*left) + " left"
		}
		if !h.Complete {
			answer += " (not every limit is measured)"
		}
	}
	if names := otherTrouble(s.Alerts); s.Up && len(names) > 0 {
		answer = strings.Join(names, ", ") + "; " + answer
	}
	verdict := s.Verdict()
	fmt.Fprintf(out, "%s  %s: %s\n", paint(verdict, strings.ToUpper(string(verdict))), s.Name, color.New(color.Bold).Sprint(answer))

	var facts []string
	if s.RowsPerSecond != nil {
		facts = append(facts, human.Count(*s.RowsPerSecond)+" rows/s")
	}
	if s.WALBytesPerSecond != nil {
		facts = append(facts, "WAL "+human.Bytes(*s.WALBytesPerSecond)+"/s")
	}
	if s.DeadTuples != nil {
		facts = append(facts, human.Count(*s.DeadTuples)+" dead tuples")
	}
	if s.Sample.Server != nil && s.Sample.Server.Standby {
		facts = append(facts, "a standby (only its primary can show how busy the writers are)")
	}
	age := now.Sub(s.SampledAt).Truncate(time.Second).Seconds()
	sampled := "sampled " + human.Seconds(age) + " ago"
	if age > lateSamples*s.IntervalSeconds+10 {
		sampled = paint(model.VerdictWarning, sampled+", which is late: these figures may no longer hold")
	}
	fmt.Fprintln(out, strings.Join(append(facts, sampled), ", "))
}

// otherTrouble names the alerts that the headroom figure does not explain.
func otherTrouble(firing []model.Alert) (names []string) {
	for _, alert := range firing {
		if alert.Name != rules.HeadroomLow && !slices.Contains(names, alert.Name) {
			names = append(names, alert.Name)
		}
	}
	return names
}

func firingAlerts(out io.Writer, firing []model.Alert, now time.Time) {
	const mostOfOneName = 3
	var rows [][]string
	counts := map[string]int{}
	for _, alert := range firing {
		if counts[alert.Name]++; counts[alert.Name] > mostOfOneName {
			continue
		}
		rows = append(rows, []string{
			paint(model.Verdict(alert.Severity), string(alert.Severity)), alert.Name,
			human.Seconds(now.Sub(alert.Since).Truncate(time.Second).Seconds()), alert.Summary,
		})
	}
	table(out, []string{"ALERT", "NAME", "FOR", "WHAT"}, rows)
	if hidden := len(firing) - len(rows); hidden > 0 {
		fmt.Fprintf(out, "and %s more; --json lists them all\n", human.Count(hidden))
	}
}

func problems(out io.Writer, all []model.Problem) {
	var rows [][]string
	for _, p := range all {
		source := strings.TrimSpace(string(p.Source) + " " + p.Table)
		rows = append(rows, []string{paint(model.VerdictUnknown, source), strings.TrimSpace(p.Cause + ". " + p.Fix)})
	}
	table(out, []string{"CANNOT READ", "WHY, AND THE FIX"}, rows)
}

func limits(out io.Writer, h model.Headroom, thresholds model.Thresholds) {
	if h.Percent == nil {
		return
	}
	byUse := slices.Clone(h.Limits)
	slices.SortStableFunc(byUse, func(a, b model.Limit) int { return cmp.Compare(or(b.UsedRatio, -1), or(a.UsedRatio, -1)) })
	var rows [][]string
	var advice []string
	for _, limit := range byUse {
		used, summary, verdict := "unknown", limit.Summary, model.VerdictUnknown
		if limit.UsedRatio != nil {
			used, verdict = fmt.Sprintf("%4s", human.Percent(*limit.UsedRatio)), thresholds.Judge(100*(1-*limit.UsedRatio))
		}
		if limit.State == model.LimitStale {
			used += " stale"
		}
		if limit.Assumed {
			summary += " (Assumed ceiling.)"
		}
		if verdict == model.VerdictWarning || verdict == model.VerdictCritical {
			advice = append(advice, fmt.Sprintf("%s: %s", limit.Name, limit.Advice))
		}
		rows = append(rows, []string{string(limit.Name), paint(verdict, used), summary})
	}
	table(out, []string{"LIMIT", "USED", "DETAIL"}, rows)
	if len(advice) > 0 {
		fmt.Fprintf(out, "\n%s\n%s\n", heading("WHAT TO DO"), strings.Join(advice, "\n"))
	}
}

func jobs(out io.Writer, timescale *model.Timescale) {
	if timescale == nil {
		return
	}
	var rows [][]string
	for _, job := range timescale.Jobs {
		if job.State == model.JobFailing || job.State == model.JobStuck {
			success := "never"
			if job.LastSuccess != nil {
				success = job.LastSuccess.Local().Format(timeLayout)
			}
			rows = append(rows, []string{fmt.Sprintf("%d %s", job.ID, job.Procedure), job.Table, paint(model.VerdictWarning, string(job.State)), success})
		}
	}
	table(out, []string{"TIMESCALEDB JOB", "TABLE", "STATE", "LAST SUCCESS"}, rows)
}
