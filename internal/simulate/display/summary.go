package display

import (
	"fmt"
	"io"
	"math"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// Summary is how a run ended.
type Summary struct {
	Seconds       float64            `json:"seconds"`
	Offered       int64              `json:"offered_rows"`
	Written       int64              `json:"written_rows"`
	Rejected      int64              `json:"rejected_rows"`
	Lost          int64              `json:"lost_rows"`
	Waiting       int64              `json:"waiting_rows"`
	RowsPerSecond float64            `json:"rows_per_second"`
	BehindSeconds float64            `json:"behind_seconds"`
	Retries       int64              `json:"retries"`
	Problem       string             `json:"last_problem,omitempty"`
	Capacity      *simulate.Capacity `json:"capacity,omitempty"`
}

// Summarize takes the stats of a fleet that has stopped.
func Summarize(s simulate.Stats) Summary {
	return Summary{
		Seconds: s.Elapsed.Seconds(), Offered: s.Offered, Written: s.Written, Rejected: s.Rejected, Lost: s.Lost,
		Waiting: s.Offered - s.Written - s.Rejected - s.Lost, RowsPerSecond: s.WrittenSince(simulate.Stats{}),
		BehindSeconds: s.Behind.Seconds(), Retries: s.Retries, Problem: s.Problem,
	}
}

// Print writes the summary as text.
func (s Summary) Print(out io.Writer) {
	fmt.Fprintf(out, "Wrote %s of %s rows in %s (%s rows/s), and ended %.1fs behind.\n",
		human.Count(s.Written), human.Count(s.Offered), human.Seconds(s.Seconds), human.Count(s.RowsPerSecond), s.BehindSeconds)
	for _, line := range []struct {
		n    int64
		what string
	}{
		{s.Rejected, "Refused by the server"}, {s.Lost, "Dropped before sending"},
		{s.Waiting, "Still waiting"}, {s.Retries, "Sends tried again (" + s.Problem + ")"},
	} {
		if line.n > 0 {
			fmt.Fprintf(out, "  %s: %s\n", line.what, human.Count(line.n))
		}
	}
	if c := s.Capacity; c != nil {
		rate := human.Count(c.Sustained)
		if c.AtLeast {
			rate = "at least " + rate
		}
		fmt.Fprintf(out, "\nThe server sustained %s rows/s; a short burst gave %s.\n"+
			"If this fleet writes as yours does, add to the target in your config:\n\n    ceilings:\n      rows_per_second: %.0f\n",
			rate, human.Count(c.Burst), roundDown(c.Sustained))
	}
}

// roundDown keeps two digits, which is all that the search can tell.
func roundDown(rate float64) float64 {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(rate))-1))
	return max(1, math.Floor(rate/unit)*unit)
}
