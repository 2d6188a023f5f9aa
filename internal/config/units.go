package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The errors in this file never quote their input: a misplaced line or
// variable can put a secret where a quantity belongs.

const decimal = `(\d+(?:\.\d+)?|\.\d+)`

var (
	bareNumber   = regexp.MustCompile(`^` + decimal + `$`)
	durationPart = regexp.MustCompile(`^` + decimal + ` ?(\pL+) ?`)
	sizePattern  = regexp.MustCompile(`(?i)^` + decimal + ` ?(?:([kmgtp])i?b?|b|bytes?)$`)
	perSecond    = regexp.MustCompile(`(?i) ?(/ ?|per )(s|sec|second)$`)
	sharePattern = regexp.MustCompile(`^` + decimal + ` ?(%?)$`)
	// A point without an exponent is refused, as 50.000 is fifty thousand to many.
	countPattern = regexp.MustCompile(`(?i)^(\d+|[1-9]\d{0,2}([,_ ]\d{3})+|\d+(\.\d+)?e\+?\d+)$`)

	errTooLarge = errors.New("the value is too large")
	errZero     = errors.New("expected more than zero; leave the key out for its default")
)

// Duration is a time.Duration that reads what ParseDuration reads.
type Duration time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// ParseDuration reads a length of time such as "30s", "5 min", "7d" or "1d12h".
func ParseDuration(text string) (time.Duration, error) {
	rest := tidy(text)
	if bareNumber.MatchString(rest) && len(rest) <= 6 {
		return 0, fmt.Errorf("a duration needs a unit: write %ss for seconds or %[1]sm for minutes", rest)
	}
	var total float64
	for more := true; more; more = rest != "" {
		part := durationPart.FindStringSubmatch(rest)
		if part != nil && part[2] == "M" {
			return 0, errors.New("the unit M could be minutes or months: write min for minutes, or days such as 30d")
		}
		if part == nil || timeUnit(part[2]) == 0 {
			return 0, errors.New("expected a duration such as 30s, 5m, 12h or 7d (units: ms, s, m, h, d, w)")
		}
		total += number(part[1]) * float64(timeUnit(part[2]))
		rest = rest[len(part[0]):]
	}
	whole, err := toInt64(total)
	return time.Duration(whole), err
}

func timeUnit(name string) time.Duration {
	switch strings.ToLower(name) {
	case "ms", "msec", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	case "w", "week", "weeks":
		return 7 * 24 * time.Hour
	}
	return 0
}

// parseSize reads bytes as postgresql.conf does: 1GB and 1GiB are both 1024³.
func parseSize(text string) (int64, error) {
	part := sizePattern.FindStringSubmatch(tidy(text))
	if part == nil {
		return 0, errors.New("expected a size with its unit, such as 512MB or 1.5GB (1GB is 1024MB, as in PostgreSQL)")
	}
	power := 0
	if part[2] != "" {
		power = 1 + strings.Index("kmgtp", strings.ToLower(part[2]))
	}
	return toInt64(number(part[1]) * math.Pow(1024, float64(power)))
}

// parseByteRate reads bytes a second. "Mb/s" is refused, as it usually means bits.
func parseByteRate(text string) (int64, error) {
	size := perSecond.ReplaceAllString(tidy(text), "")
	bits := strings.HasSuffix(size, "b") && size != strings.ToLower(size)
	bytes, err := parseSize(size)
	if bits || err != nil {
		return 0, errors.New("expected bytes a second, such as 20MB/s")
	}
	return bytes, nil
}

// parseShare reads "20%" or "0.2" as 0.2.
func parseShare(text string) (float64, error) {
	if part := sharePattern.FindStringSubmatch(tidy(text)); part != nil {
		switch share := number(part[1]); {
		case part[2] == "%" && share <= 100:
			return share / 100, nil
		case part[2] == "" && share < 1:
			return share, nil
		}
	}
	return 0, errors.New("expected a share such as 20% or 0.2, at most 100%")
}

// parseCount reads a whole number such as "50000", "50,000" or "1.5e9".
func parseCount[N int | int64 | float64](text string) (N, error) {
	text = tidy(text)
	if !countPattern.MatchString(text) {
		return 0, errors.New("expected a whole number such as 50000")
	}
	whole, err := toInt64(number(strings.NewReplacer(",", "", "_", "", " ", "").Replace(text)))
	return N(whole), err
}

// positive refuses zero, which the rest of the program would read as "not set".
func positive[N ~int | ~int64 | ~float64](parse func(string) (N, error)) func(string) (N, error) {
	return func(text string) (N, error) {
		n, err := parse(text)
		if err == nil && n == 0 {
			err = errZero
		}
		return n, err
	}
}

// tidy turns each run of white space, no-break spaces included, into one space.
func tidy(text string) string { return strings.Join(strings.Fields(text), " ") }

// number reads digits that a pattern has matched. Too many give infinity.
func number(digits string) float64 {
	n, _ := strconv.ParseFloat(digits, 64)
	return n
}

func toInt64(n float64) (int64, error) {
	if n >= math.MaxInt64 {
		return 0, errTooLarge
	}
	return int64(math.Round(n)), nil
}
