package simulate

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/simulate/generator"
)

// Plan is a fleet, and how long it runs.
type Plan struct {
	Options
	// Duration is zero when the file leaves it out.
	Duration time.Duration
}

// DefaultRate is the rate of a plan that states none: each default device once a second.
const DefaultRate = 10_000

var (
	rateUnit = regexp.MustCompile(`(?i)\s*(rows)?\s*(/\s*|per\s+)(s|sec|second)$`)
	siteName = regexp.MustCompile(`(?i)^(?:s-?)?(\d{1,9})$`)
)

// ReadPlan reads a scenario file. What is wrong in it comes back as config.Mistakes.
func ReadPlan(path string) (Plan, error) {
	plan := Plan{Options: Options{RowsPerSecond: DefaultRate}}
	err := config.Read(path, "give it a rate, a duration and a list of events", func(root config.Value) {
		var places []config.Value
		config.Mapping(root, config.Keys{
			"seed":        config.Into(&plan.Seed, parseSeed),
			"sites":       config.Into(&plan.Sites, countOf("sites", maxSites)),
			"devices":     config.Into(&plan.Devices, countOf("devices", maxDevices)),
			"writers":     config.Into(&plan.Writers, countOf("writers", maxWriters)),
			"batch_rows":  config.Into(&plan.BatchRows, countOf("rows in a batch", maxBatchRows)),
			"method":      config.Into(&plan.Method, ParseMethod),
			"connections": config.Into(&plan.PerGateway, ParseConnections),
			"rate":        config.Into(&plan.RowsPerSecond, ParseRate),
			"duration":    config.Into(&plan.Duration, config.Positive(config.ParseDuration)),
			"events":      config.Each(&places, func(v config.Value) config.Value { return v }),
		})
		if err := plan.Check(); err != nil {
			config.Fail(root, err)
		}
		if len(places) > maxEvents {
			config.Fail(places[maxEvents], errTooManyEvents)
			return
		}
		for _, place := range places {
			plan.Scenario = append(plan.Scenario, plan.readEvent(place))
		}
	})
	return plan, err
}

func (p Plan) readEvent(v config.Value) (e Event) {
	rate := config.Into(&e.RowsPerSecond, ParseRate)
	site := config.Into(&e.Site, parseSite)
	share := config.Into(&e.Share, config.ParseShare)
	length := config.Into(&e.For, config.Positive(config.ParseDuration))
	kinds := config.Keys{}
	define := func(kind generator.Kind, keys config.Keys, required ...string) {
		keys["at"] = config.Into(&e.At, config.ParseDuration)
		kinds[string(kind)] = func(v config.Value) {
			e = Event{Kind: kind}
			config.Mapping(v, keys, append(required, "at")...)
			if err := p.WithDefaults().checkEvent(e); err != nil {
				config.Fail(v, err)
			} else if p.Duration > 0 && e.At >= p.Duration {
				config.Fail(v, errors.New("starts after the run has ended; lengthen the duration"))
			}
		}
	}
	define(Ramp, config.Keys{"for": length, "rate": rate}, "rate")
	define(Burst, config.Keys{"for": length, "rate": rate}, "rate", "for")
	define(Outage, config.Keys{"for": length, "site": site, "replay_rate": config.Into(&e.RowsPerSecond, config.Positive(ParseRate))})
	define(Reconnect, config.Keys{"site": site})
	define(DroppedFrames, config.Keys{"for": length, "site": site, "share": share}, "share")
	define(BadRows, config.Keys{"for": length, "site": site, "share": share}, "share")
	define(ClockSkew, config.Keys{"for": length, "site": site, "by": config.Into(&e.Skew, parseSkew)}, "by")
	define(DyingDevice, config.Keys{"for": length, "device": config.Into(&e.Device, config.ParseCount[int])}, "device")
	config.Mapping(v, kinds, strings.Join(slices.Sorted(maps.Keys(kinds)), " or "))
	return e
}

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// ParseRate reads rows a second, such as "50,000", "50000/s" or "unlimited".
func ParseRate(text string) (float64, error) {
	if word(text) == "unlimited" {
		return Unlimited, nil
	}
	rate, err := config.ParseCount[float64](rateUnit.ReplaceAllString(word(text), ""))
	if err != nil {
		return 0, errors.New("expected rows a second as a whole number such as 50000, or unlimited")
	}
	return rate, checkRate(rate)
}

// ParseMethod reads a method's name.
func ParseMethod(text string) (Method, error) {
	if method := Method(word(text)); method.known() {
		return method, nil
	}
	return "", errUnknownMethod
}

// ParseConnections reads "pool" or "per_gateway".
func ParseConnections(text string) (perGateway bool, err error) {
	switch strings.NewReplacer("-", "_", " ", "_").Replace(word(text)) {
	case "pool":
		return false, nil
	case "per_gateway":
		return true, nil
	}
	return false, errors.New("expected pool or per_gateway")
}

func parseSeed(text string) (uint64, error) {
	seed, err := strconv.ParseUint(word(text), 10, 64)
	if err != nil {
		return 0, errors.New("expected up to 19 digits, such as 42")
	}
	return seed, nil
}

func countOf(what string, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := config.ParseCount[int](text)
		if err != nil {
			return 0, err
		}
		return n, within(what, n, most)
	}
}

func parseSite(text string) (string, error) {
	part := siteName.FindStringSubmatch(word(text))
	if part == nil {
		return "", fmt.Errorf("expected a site such as %s; leave the key out for every site", generator.SiteID(2))
	}
	number, err := strconv.Atoi(part[1])
	return generator.SiteID(number - 1), err
}

func parseSkew(text string) (time.Duration, error) {
	text, behind := strings.CutPrefix(strings.Replace(strings.TrimSpace(text), "−", "-", 1), "-")
	skew, err := config.ParseDuration(strings.TrimPrefix(text, "+"))
	if behind {
		skew = -skew
	}
	return skew, err
}
