package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/store"
)

// mostEpisodesShown keeps a fleet's worth of warnings from filling the terminal.
const mostEpisodesShown = 100

type alertsBacktestCmd struct {
	Config   string          `help:"The config file whose rules are to be tried." placeholder:"FILE" env:"INGESTGUARD_CONFIG" required:""`
	Since    config.Duration `help:"How far back to go." default:"7d"`
	StateDir string          `help:"The agent's state directory, if not the one in that config." placeholder:"DIR"`
	jsonFlag
}

// backtestResult is what one target's rules would have done.
type backtestResult struct {
	Name    string    `json:"name"`
	Samples int       `json:"samples"`
	From    time.Time `json:"from,omitzero"`
	To      time.Time `json:"to,omitzero"`
	// Pages and Warnings count Alerts by their highest severity. Covered alerts are in none of the three.
	Pages       int             `json:"pages"`
	Warnings    int             `json:"warnings"`
	Covered     int             `json:"covered"`
	Alerts      []rules.Episode `json:"alerts"`
	NotReplayed []string        `json:"not_replayed"`
}

func (c *alertsBacktestCmd) Run(term console) error {
	cfg, err := config.LoadRules(config.Flags{File: c.Config, StateDir: c.StateDir})
	if err != nil {
		return err
	}
	state, err := store.OpenReadOnly(cfg.StateDir)
	if errors.Is(err, store.ErrNoState) {
		return fmt.Errorf("%w with --state-dir", err)
	} else if err != nil {
		return err
	}
	defer state.Close()
	replays := map[string]*targetReplay{}
	for _, target := range cfg.Targets {
		replays[target.Name] = &targetReplay{Backtest: rules.NewBacktest(target.Alerts), answered: map[string]int{}}
	}
	err = state.ReplayEvidence(time.Now().Add(-time.Duration(c.Since)), func(snapshot *model.Snapshot) {
		if replay := replays[snapshot.Name]; replay != nil {
			replay.step(snapshot)
		}
	})
	if err != nil {
		return err
	}
	var results []backtestResult
	for _, target := range cfg.Targets {
		results = append(results, replays[target.Name].result(target, cfg.Interval))
	}
	if !slices.ContainsFunc(results, func(r backtestResult) bool { return r.Samples > 0 }) {
		return errors.New("no samples of this config's targets in that time; check that their names are the agent's, or go further back with --since")
	}
	if c.JSON {
		return printJSON(term.out, struct {
			Targets []backtestResult `json:"targets"`
		}{results})
	}
	for i, result := range results {
		if i > 0 {
			fmt.Fprintln(term.out)
		}
		result.print(term.out)
	}
	return nil
}

// targetReplay is a backtest that also notes what its samples lack.
type targetReplay struct {
	*rules.Backtest
	interval float64
	// answered counts each SQL rule's good answers.
	answered map[string]int
}

func (r *targetReplay) step(snapshot *model.Snapshot) {
	r.Step(snapshot)
	r.interval = snapshot.IntervalSeconds
	for _, result := range snapshot.SQLResults {
		if result.Known {
			r.answered[result.Name]++
		}
	}
}

func (r *targetReplay) result(target config.Target, interval time.Duration) backtestResult {
	result := backtestResult{Name: target.Name, Samples: r.Samples, From: r.First, To: r.Last, Alerts: []rules.Episode{}}
	if r.Samples == 0 {
		result.NotReplayed = []string{"Anything: no samples are stored under this name for that time."}
		return result
	}
	episodes, covered := r.Result()
	result.Alerts, result.Covered = append(result.Alerts, episodes...), covered
	for _, episode := range episodes {
		if episode.Severity == model.SeverityCritical {
			result.Pages++
		} else {
			result.Warnings++
		}
	}
	result.NotReplayed = r.notReplayed(target, interval)
	return result
}

func (r *targetReplay) notReplayed(target config.Target, interval time.Duration) []string {
	notes := []string{
		"Changes to ceilings, tables, sessions or silent_after: limits and site states are as they were measured.",
		"Silences, maintenance windows, repeats, routing and DeliveryFailing.",
	}
	if r.interval != interval.Seconds() {
		notes = append(notes, fmt.Sprintf("The interval of %s: samples were taken every %s.", human.Seconds(interval.Seconds()), human.Seconds(r.interval)))
	}
	for _, own := range target.Alerts.SQLRules {
		if answers := r.answered[own.Name]; answers == 0 {
			notes = append(notes, fmt.Sprintf("The SQL rule %s: it has no stored answers.", own.Name))
		} else {
			notes = append(notes, fmt.Sprintf("Changes to the query of %s: its stored answers were used, in %s.", own.Name, human.Plural(answers, "sample")))
		}
	}
	return notes
}

func (r backtestResult) print(out io.Writer) {
	if r.Samples == 0 {
		fmt.Fprintf(out, "%s: no samples\n", r.Name)
	} else {
		fmt.Fprintf(out, "%s: %s and %s would have fired\n", r.Name, human.Plural(r.Pages, "page"), human.Plural(r.Warnings, "warning"))
		fmt.Fprintf(out, "%s from %s to %s\n", human.Plural(r.Samples, "sample"), r.From.Local().Format(time.DateTime), r.To.Local().Format(time.DateTime+" MST"))
	}
	if r.Covered > 0 {
		fmt.Fprintf(out, "Not counted: %s that another one covered\n", human.Plural(r.Covered, "alert"))
	}
	if len(r.Alerts) > 0 {
		printEpisodeTotals(out, r.Alerts)
		printEpisodes(out, r.Alerts)
	}
	fmt.Fprintf(out, "\nNot replayed:\n- %s\n", strings.Join(r.NotReplayed, "\n- "))
}

func printEpisodeTotals(out io.Writer, episodes []rules.Episode) {
	var names []string
	counts := map[string]map[model.Severity]int{}
	for _, e := range episodes {
		if counts[e.Name] == nil {
			names, counts[e.Name] = append(names, e.Name), map[model.Severity]int{}
		}
		counts[e.Name][e.Severity]++
	}
	slices.Sort(names)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nALERT\tPAGES\tWARNINGS")
	for _, name := range names {
		fmt.Fprintf(table, "%s\t%s\t%s\n", name, human.Count(counts[name][model.SeverityCritical]), human.Count(counts[name][model.SeverityWarning]))
	}
	table.Flush()
}

// printEpisodes leaves out the oldest warnings first, where there are too many.
func printEpisodes(out io.Writer, episodes []rules.Episode) {
	shown := slices.Clone(episodes)
	slices.SortStableFunc(shown, func(a, b rules.Episode) int {
		return model.Verdict(a.Severity).Urgency() - model.Verdict(b.Severity).Urgency()
	})
	shown = shown[max(0, len(shown)-mostEpisodesShown):]
	slices.SortStableFunc(shown, func(a, b rules.Episode) int { return a.StartsAt.Compare(b.StartsAt) })

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nWHEN\tALERT\tSEVERITY\tFOR\tSUBJECT")
	for _, e := range shown {
		length := human.Seconds(e.Seconds)
		if e.EndsAt == nil {
			length += " so far"
		}
		subject := cmp.Or(e.About(), e.Table, "-")
		if e.About() != "" && e.Table != "" {
			subject += " in " + e.Table
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", e.StartsAt.Local().Format(time.DateTime), e.Name, e.Severity, length, subject)
	}
	table.Flush()
	if more := len(episodes) - len(shown); more > 0 {
		fmt.Fprintf(out, "and %s more, which --json lists\n", human.Count(more))
	}
}
