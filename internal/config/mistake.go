package config

import (
	"fmt"
	"strings"

	"github.com/ingestguard/ingestguard/internal/human"
)

// mistakesShown keeps the report short when the file is no config at all.
const mistakesShown = 30

// Mistake is one thing that is wrong in a config file. It never holds a value from the file.
type Mistake struct {
	File string
	// Line is 0, and Key empty, when the mistake is about the whole file.
	Line    int
	Key     string
	Message string
}

func (m Mistake) String() string {
	place := human.Name(m.File)
	if m.Line > 0 {
		place += fmt.Sprintf(":%d", m.Line)
	}
	if m.Key != "" {
		place += ": " + m.Key
	}
	return place + ": " + m.Message
}

// Mistakes is the error that lists all that is wrong in a config file, a line each.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	var lines []string
	for _, mistake := range m[:min(len(m), mistakesShown)] {
		lines = append(lines, mistake.String())
	}
	if len(m) > mistakesShown {
		lines = append(lines, "and "+human.Count(len(m)-mistakesShown)+" more")
	}
	return strings.Join(lines, "\n")
}

func (m Mistakes) orNil() error {
	if len(m) == 0 {
		return nil
	}
	return m
}
