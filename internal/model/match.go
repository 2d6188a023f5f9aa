package model

import (
	"errors"
	"regexp"
	"strings"
)

// Label is one name and value of an alert or a series.
type Label struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Pattern matches a whole name. In it * stands for any text, and \* for a star.
type Pattern string

// Matches reports whether the name fits the pattern.
func (p Pattern) Matches(name string) bool {
	if !strings.Contains(string(p), "*") {
		return name == string(p)
	}
	parts := p.literals()
	rest, ok := strings.CutPrefix(name, parts[0])
	if len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}

// literals is the text between the wildcards.
func (p Pattern) literals() []string {
	// Names are printable, so a NUL can stand in for an escaped star.
	parts := strings.Split(strings.ReplaceAll(string(p), `\*`, "\x00"), "*")
	for i := range parts {
		parts[i] = strings.ReplaceAll(parts[i], "\x00", "*")
	}
	return parts
}

// Matcher tests one label. A label that is absent has the empty value.
type Matcher struct {
	Label   string  `json:"label"`
	Pattern Pattern `json:"pattern"`
	Negated bool    `json:"negated,omitempty"`
}

var matcherSyntax = regexp.MustCompile(`^\s*([A-Za-z_]\w*)\s*(!?=)\s*(.*?)\s*$`)

// ParseMatcher reads "site=s-0*" or "alertname!=SiteSilent". The pattern may be in double quotes.
func ParseMatcher(text string) (Matcher, error) {
	part := matcherSyntax.FindStringSubmatch(text)
	if part == nil || strings.HasPrefix(part[3], "~") {
		return Matcher{}, errors.New("expected LABEL=PATTERN or LABEL!=PATTERN, such as site=s-0*, in which * stands for any text")
	}
	pattern := part[3]
	if len(pattern) >= 2 && pattern[0] == '"' && pattern[len(pattern)-1] == '"' {
		pattern = pattern[1 : len(pattern)-1]
	}
	m := Matcher{Label: strings.ToLower(part[1]), Pattern: Pattern(pattern), Negated: part[2] == "!="}
	// Our own words may be spelt loosely: a route that fits nothing would lose pages unseen.
	switch {
	case m.Label == "severity" && !strings.Contains(pattern, "*"):
		severity, err := ParseSeverity(pattern)
		m.Pattern = Pattern(severity)
		return m, err
	case m.Label == "alertname":
		for _, kind := range RuleKinds() {
			if strings.EqualFold(kind.Name, pattern) {
				m.Pattern = Pattern(kind.Name)
			}
		}
	}
	return m, nil
}

// ParseSeverity also takes the names of the thresholds, in any case.
func ParseSeverity(text string) (Severity, error) {
	switch strings.ToLower(text) {
	case "warning", "warn":
		return SeverityWarning, nil
	case "critical", "page":
		return SeverityCritical, nil
	}
	return "", errors.New("expected warning or critical")
}

func (m Matcher) String() string {
	if m.Negated {
		return m.Label + "!=" + string(m.Pattern)
	}
	return m.Label + "=" + string(m.Pattern)
}

// Matchers match when all of them do, so none match everything.
type Matchers []Matcher

// Match tests the labels that value looks up.
func (ms Matchers) Match(value func(label string) string) bool {
	for _, m := range ms {
		if m.Pattern.Matches(value(m.Label)) == m.Negated {
			return false
		}
	}
	return true
}
