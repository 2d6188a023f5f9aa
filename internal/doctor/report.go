package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/ingestguard/ingestguard/internal/human"
)

// Level is how much a finding matters.
type Level string

// The levels of a finding.
const (
	// Broken means that a signal is lost or wrong.
	Broken Level = "broken"
	// Warning means that the agent works, but something is at risk.
	Warning Level = "warning"
	Advice  Level = "advice"
	OK      Level = "ok"
)

func (l Level) rank() int { return slices.Index([]Level{Broken, Warning, Advice, OK}, l) }

func (l Level) color() *color.Color {
	return color.New([]color.Attribute{color.FgRed, color.FgYellow, color.FgCyan, color.FgGreen}[l.rank()])
}

// Finding is the outcome of one check.
type Finding struct {
	Level Level `json:"level"`
	// Target is empty for a finding about the agent itself.
	Target string `json:"target,omitempty"`
	Check  string `json:"check"`
	Cause  string `json:"cause"`
	// Fix says what to do, and SQL holds the statements that do it, to be run one by one.
	Fix string   `json:"fix,omitempty"`
	SQL []string `json:"sql,omitempty"`
}

// Report holds the findings, the worst first.
type Report struct {
	// OK is true when nothing is broken.
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

func newReport(findings []Finding) Report {
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Level.rank() - b.Level.rank() })
	report := Report{Findings: findings}
	report.OK = report.count(Broken) == 0
	return report
}

func (r Report) count(level Level) (n int) {
	for _, finding := range r.Findings {
		if finding.Level == level {
			n++
		}
	}
	return n
}

// Print writes the verdict, then each finding with its fix.
func (r Report) Print(out io.Writer) {
	verdict := OK.color().Add(color.Bold).Sprint("Nothing is broken.")
	if !r.OK {
		verdict = Broken.color().Add(color.Bold).Sprint(human.Plural(r.count(Broken), "thing") + " to fix.")
	}
	if warnings := r.count(Warning); warnings > 0 {
		verdict += " " + human.Plural(warnings, "warning") + "."
	}
	fmt.Fprint(out, verdict, "\n\n")

	var width int
	for _, finding := range r.Findings {
		width = max(width, len([]rune(finding.subject())))
	}
	indent := strings.Repeat(" ", len(Warning)+width+4)
	for _, finding := range r.Findings {
		level := finding.Level.color().Sprintf("%-*s", len(Warning), finding.Level)
		fmt.Fprintf(out, "%s  %-*s  %s\n", level, width, finding.subject(), finding.Cause)
		if finding.Fix == "" {
			continue
		}
		fmt.Fprintln(out, indent+finding.Fix)
		for _, statement := range finding.SQL {
			fmt.Fprintln(out, indent+"  "+color.New(color.Bold).Sprint(statement))
		}
		fmt.Fprintln(out)
	}
}

func (f Finding) subject() string { return strings.TrimSpace(f.Target + " " + f.Check) }
