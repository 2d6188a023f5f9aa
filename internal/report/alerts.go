package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	mostAlertsListed = 50
	// shownIDLength is enough of a notification's id to name it.
	shownIDLength = 8
)

// Alerts lists what is firing, and the silences.
func Alerts(out io.Writer, listing alerts.Listing) {
	fmt.Fprintf(out, "%s firing.\n", human.Plural(len(listing.Alerts), "alert"))
	if len(listing.Maintenance) > 0 {
		fmt.Fprintf(out, "In maintenance: %s.\n", strings.Join(listing.Maintenance, ", "))
	}
	listed(out, listing.Alerts)
	var rows [][]string
	for _, s := range listing.Silences {
		rows = append(rows, []string{s.ID, matchers(s.Match), s.Until.Local().Format(timeLayout), human.Name(s.By), human.Name(s.Reason)})
	}
	table(out, []string{"SILENCE", "OF", "UNTIL", "BY", "WHY"}, rows)
}

func listed(out io.Writer, all []alerts.Listed) {
	var rows [][]string
	for _, a := range all[:min(len(all), mostAlertsListed)] {
		rows = append(rows, []string{
			a.ID, paint(model.Verdict(a.Severity), string(a.Severity)), a.Name, a.Target, ago(a.Since), strings.TrimSpace(a.Summary + " " + standing(a)),
		})
	}
	table(out, []string{"ID", "SEVERITY", "NAME", "TARGET", "FOR", "WHAT"}, rows)
	if hidden := len(all) - len(rows); hidden > 0 {
		fmt.Fprintf(out, "and %s more; --json lists them all\n", human.Count(hidden))
	}
}

// standing says why nobody is hearing of an alert.
func standing(a alerts.Listed) string {
	switch {
	case len(a.SilencedBy) > 0:
		return "(Silenced by " + strings.Join(a.SilencedBy, ", ") + ".)"
	case len(a.Maintenance) > 0:
		return "(In maintenance.)"
	case a.Acknowledged != nil:
		return "(Acknowledged by " + human.Name(a.Acknowledged.By) + ".)"
	case a.CoveredBy != "":
		return "(Part of " + a.CoveredBy + ".)"
	case len(a.Told) == 0:
		return "(No receiver takes it.)"
	}
	return ""
}

func matchers(all model.Matchers) string {
	texts := make([]string, len(all))
	for i, m := range all {
		texts[i] = human.Name(m.String())
	}
	return strings.Join(texts, " ")
}

func ago(t time.Time) string { return human.Seconds(time.Since(t).Truncate(time.Second).Seconds()) }

// Acknowledged confirms an acknowledgement.
func Acknowledged(out io.Writer, acknowledged []alerts.Listed) {
	fmt.Fprintf(out, "Acknowledged %s. There will be no repeats, but an escalation is still sent.\n", human.Plural(len(acknowledged), "alert"))
	listed(out, acknowledged)
}

// Silenced confirms a silence.
func Silenced(out io.Writer, s alerts.SilenceResult) {
	fmt.Fprintf(out, "Silenced %s until %s. It matches %s now.\nTo end it early: ingestguard alerts unsilence %s\n",
		matchers(s.Match), s.Until.Local().Format(timeLayout+" MST"), human.Plural(s.Matches, "firing alert"), s.ID)
}

// Unsilenced confirms the end of a silence.
func Unsilenced(out io.Writer, s alerts.Silence) {
	fmt.Fprintf(out, "Ended the silence of %s. Alerts that it held back, and that still fire, are sent now.\n", matchers(s.Match))
}

// Tested says how each test message went.
func Tested(out io.Writer, results []alerts.TestResult) {
	var rows [][]string
	accepted := 0
	for _, r := range results {
		outcome := paint(model.VerdictCritical, "failed")
		if r.Error == "" {
			outcome, accepted = paint(model.VerdictOK, "accepted"), accepted+1
		}
		rows = append(rows, []string{r.Receiver, outcome, human.Seconds(r.Seconds), human.Name(r.Error)})
	}
	fmt.Fprintf(out, "%d of %s accepted the test. Check that it reached a person.\n", accepted, human.Plural(len(results), "receiver"))
	table(out, []string{"RECEIVER", "RESULT", "TOOK", "WHY"}, rows)
}

// Failed lists the notifications that have not got through.
func Failed(out io.Writer, failed []alerts.Failure) {
	if len(failed) == 0 {
		fmt.Fprintln(out, "No notification has failed.")
		return
	}
	fmt.Fprintf(out, "%s not delivered. Once the cause is mended: ingestguard alerts retry\n", human.Plural(len(failed), "notification"))
	if slices.ContainsFunc(failed, func(f alerts.Failure) bool { return f.GivenUp != "" }) {
		fmt.Fprintln(out, "To delete one that was given up: ingestguard alerts discard ID")
	}
	var rows [][]string
	for _, f := range failed {
		state := paint(model.VerdictWarning, "retrying")
		if f.GivenUp != "" {
			state = paint(model.VerdictCritical, "given up")
		} else if f.Held {
			state = paint(model.VerdictCritical, "held")
		}
		what := strings.TrimSpace(f.Alert + " " + string(f.Kind))
		rows = append(rows, []string{f.ID[:min(len(f.ID), shownIDLength)], f.Receiver, ago(f.At), what, state, human.Name(cmp.Or(f.LastError, f.GivenUp))})
	}
	table(out, []string{"ID", "RECEIVER", "AGE", "WHAT", "STATE", "WHY"}, rows)
}

// Retried says what became of the notifications that were to be sent again.
func Retried(out io.Writer, result alerts.RetryResult) {
	fmt.Fprintf(out, "Sending %s again.\n", human.Plural(len(result.Queued), "notification"))
	if n := len(result.Outdated); n > 0 {
		fmt.Fprintf(out, "Discarded %s about alerts that have since ended or changed.\n", human.Count(n))
	}
	if n := len(result.NoReceiver); n > 0 {
		fmt.Fprintf(out, "Kept %s for receivers that are no longer configured.\n", human.Count(n))
	}
}

// Discarded confirms that notifications were deleted.
func Discarded(out io.Writer, discarded []alerts.Failure) {
	fmt.Fprintf(out, "Discarded %s that had been given up.\n", human.Plural(len(discarded), "notification"))
}
