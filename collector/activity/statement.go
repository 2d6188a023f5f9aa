package activity

import (
	"regexp"
	"strings"
)

// kind is what a statement's text says about its session.
type kind int

const (
	tellsNothing kind = iota
	// logsBackfill is how a replaying sender records its batches.
	logsBackfill
	writes
	// calls may read, or write through a function.
	calls
	// reads is anything else that is plainly not ingest.
	reads
	commits
)

// patterns holds the test of each kind, in the order in which they are tried.
type patterns [commits + 1]*regexp.Regexp

func newPatterns(tables []string) patterns {
	const start = `(?is)^(\s|/\*.*?\*/|--[^\n]*\n)*`
	return patterns{
		logsBackfill: regexp.MustCompile(`(?i)\binsert\s+into\s+(\S+\.)?"?backfill_log\b`),
		writes:       writePattern(tables),
		calls:        regexp.MustCompile(start + `(select|call|execute|with)\b`),
		reads: regexp.MustCompile(start + `(\(|table|values|explain|show|fetch|declare|vacuum|analyze|create|alter|reindex|refresh|lock|delete|` +
			`copy\s*\(|copy\b.*\bto\s+(stdout|program|'))`),
		commits: regexp.MustCompile(start + `(commit|end)\b`),
	}
}

func (p patterns) kind(statement string) kind {
	for k, pattern := range p {
		if pattern != nil && pattern.MatchString(statement) {
			return kind(k)
		}
	}
	return tellsNothing
}

// writePattern matches a statement that writes to one of the tables or to a
// partition named after it; with no tables, to any.
func writePattern(tables []string) *regexp.Regexp {
	name := `[^\s(]+`
	if len(tables) > 0 {
		var spellings []string
		for _, table := range tables {
			unqualified := table[strings.LastIndex(table, ".")+1:]
			for _, spelling := range []string{table, strings.Trim(unqualified, `"`)} {
				spellings = append(spellings, regexp.QuoteMeta(strings.ToValidUTF8(spelling, "\ufffd")))
			}
		}
		name = `([^\s(]+\.)?"?(` + strings.Join(spellings, "|") + `)(_[a-z]?\d\w*|_default)?"?`
	}
	return regexp.MustCompile(`(?i)\b((insert\s+into|merge\s+into|update(\s+only)?)\s+` + name + `[\s(]` +
		`|copy\s+` + name + `(\s*\([^)]*\)\s*|\s+)from\b|copy\s+` + name + `\s*\([^)]*$)`)
}
