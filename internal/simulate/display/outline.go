package display

import (
	"cmp"
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// Outline describes a plan: the fleet first, then its pace, then a line for each event.
func Outline(plan simulate.Plan) []string {
	o := plan.WithDefaults()
	writer := "pooled writer"
	if o.PerGateway {
		writer = "gateway"
	}
	lines := []string{
		fmt.Sprintf("%s at %s; %s %s %s at a time; seed %d.", human.Plural(o.Devices, "device"), human.Plural(o.Sites, "site"),
			human.Plural(o.Writers, writer), o.Method, human.Plural(o.BatchRows, "row"), o.Seed),
		fmt.Sprintf("Offers %s for %s.", rate(o.RowsPerSecond), plan.Duration),
	}
	for _, e := range o.Scenario {
		line := fmt.Sprintf("at %s: %s", e.At, e.Kind)
		if e.For > 0 {
			line += fmt.Sprintf(" for %s", e.For)
		}
		lines = append(lines, line+", "+detail(e))
	}
	return lines
}

func detail(e simulate.Event) string {
	site := cmp.Or(e.Site, "every site")
	switch e.Kind {
	case simulate.Ramp, simulate.Burst:
		return "to " + rate(e.RowsPerSecond)
	case simulate.Outage:
		return site + ", replayed at " + rate(cmp.Or(e.RowsPerSecond, simulate.DefaultReplayRate))
	case simulate.DroppedFrames, simulate.BadRows:
		return fmt.Sprintf("%.4g%% of the readings of %s", 100*e.Share, site)
	case simulate.ClockSkew:
		return fmt.Sprintf("%s by %s", site, e.Skew)
	case simulate.DyingDevice:
		return fmt.Sprintf("device %d", e.Device)
	default:
		return site
	}
}

func rate(rowsPerSecond float64) string {
	if rowsPerSecond == simulate.Unlimited {
		return "all that the server takes"
	}
	return human.Count(rowsPerSecond) + " rows/s"
}
