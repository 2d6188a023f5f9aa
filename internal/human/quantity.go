package human

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Bytes gives a size in binary units, such as "9.0 MiB".
func Bytes[N int64 | float64](n N) string {
	return humanize.IBytes(uint64(max(n, 0)))
}

// Count gives a rounded number with thousands separators.
func Count[N int | int64 | float64](n N) string {
	return humanize.Comma(int64(math.Round(float64(n))))
}

// Plural gives a count with its noun, such as "1 site" or "1,200 sites".
func Plural(n int, noun string) string {
	return Count(n) + " " + english.PluralWord(n, noun, "")
}

// Percent gives a ratio as a whole percentage.
func Percent(ratio float64) string {
	return fmt.Sprintf("%.0f%%", 100*ratio)
}

// Seconds gives a length of time in its two largest units, such as "3h 35m".
func Seconds(seconds float64) string {
	const minute, hour, day = 60, 3600, 86400
	whole := int64(math.Round(seconds))
	switch {
	case seconds <= 0:
		return "0s"
	case seconds < 0.9995:
		return fmt.Sprintf("%.0fms", 1000*seconds)
	case whole < minute:
		return fmt.Sprintf("%ds", whole)
	case whole < hour:
		return twoUnits(whole/minute, "m", whole%minute, "s")
	case whole < day:
		return twoUnits(whole/hour, "h", whole%hour/minute, "m")
	default:
		return twoUnits(whole/day, "d", whole%day/hour, "h")
	}
}

func twoUnits(large int64, largeUnit string, small int64, smallUnit string) string {
	if small == 0 {
		return fmt.Sprintf("%d%s", large, largeUnit)
	}
	return fmt.Sprintf("%d%s %d%s", large, largeUnit, small, smallUnit)
}
