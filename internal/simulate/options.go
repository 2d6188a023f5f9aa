package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/simulate/generator"
)

// Method is how a batch is written.
type Method string

const (
	// Insert is one prepared INSERT … ON CONFLICT DO NOTHING for each batch.
	Insert Method = "insert"
	// Copy is one binary COPY for each batch.
	Copy Method = "copy"
	// Upsert rewrites one row for each device and channel, and so leaves dead tuples.
	Upsert Method = "upsert"
)

func (m Method) known() bool { return m == Insert || m == Copy || m == Upsert }

// Event is something that happens to the fleet. The generator describes each kind.
type Event = generator.Event

// Scenario is the events of a run.
type Scenario []Event

// The kinds of event.
const (
	Ramp          = generator.Ramp
	Burst         = generator.Burst
	Outage        = generator.Outage
	Reconnect     = generator.Reconnect
	DroppedFrames = generator.DroppedFrames
	ClockSkew     = generator.ClockSkew
	DyingDevice   = generator.DyingDevice
	BadRows       = generator.BadRows
)

// Unlimited is the rate at which every writer goes flat out.
const Unlimited = generator.Unlimited

const (
	maxSites     = 10_000
	maxDevices   = 10_000_000
	maxWriters   = 2_000
	maxBatchRows = 25_000
	maxRate      = 100_000_000
	maxEvents    = 200
	maxTime      = 365 * 24 * time.Hour
	// DefaultReplayRate is the reference design's cap for one site.
	DefaultReplayRate = 10_000
)

var (
	errUnknownMethod = errors.New("expected the method insert, copy or upsert")
	errTooManyEvents = fmt.Errorf("a scenario may have at most %d events", maxEvents)
)

// Options shape a fleet. A zero size takes its default.
type Options struct {
	Seed uint64
	// Sites defaults to 20, Devices to 10,000, Writers to 4 and BatchRows to 200.
	Sites, Devices, Writers, BatchRows int
	// PerGateway makes each writer a gateway that sends only its own batches, all of
	// one site. Otherwise the writers are a pool, and the one idle longest goes next.
	PerGateway bool
	Method     Method
	// RowsPerSecond is the rate offered at the start: 0 is idle.
	RowsPerSecond float64
	Scenario      Scenario
}

// WithDefaults fills in what was left out.
func (o Options) WithDefaults() Options {
	o.Devices, o.BatchRows, o.Method = cmp.Or(o.Devices, 10_000), cmp.Or(o.BatchRows, 200), cmp.Or(o.Method, Insert)
	if o.PerGateway {
		o.Writers = cmp.Or(o.Writers, o.Sites, 20)
		o.Sites = cmp.Or(o.Sites, min(20, o.Devices, o.Writers))
	}
	o.Sites, o.Writers = cmp.Or(o.Sites, min(20, o.Devices)), cmp.Or(o.Writers, 4)
	return o
}

// Check says what is wrong with the options, if anything is.
func (o Options) Check() error {
	o = o.WithDefaults()
	if err := cmp.Or(within("devices", o.Devices, maxDevices), within("writers", o.Writers, maxWriters),
		within("sites", o.Sites, maxSites), within("rows in a batch", o.BatchRows, maxBatchRows), checkRate(o.RowsPerSecond)); err != nil {
		return err
	}
	switch {
	case o.Devices < o.Sites:
		return fmt.Errorf("%s need at least as many devices", human.Plural(o.Sites, "site"))
	case o.PerGateway && o.Writers < o.Sites:
		return fmt.Errorf("with a connection per gateway, %s need at least as many writers", human.Plural(o.Sites, "site"))
	case !o.Method.known():
		return errUnknownMethod
	case len(o.Scenario) > maxEvents:
		return errTooManyEvents
	}
	for i, e := range o.Scenario {
		if err := o.checkEvent(e); err != nil {
			return fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	return nil
}

func within(what string, n, most int) error {
	if n < 1 || n > most {
		return fmt.Errorf("the number of %s must be from 1 to %s", what, human.Count(most))
	}
	return nil
}

func checkRate(rate float64) error {
	if rate == Unlimited || (rate >= 0 && rate <= maxRate) {
		return nil
	}
	return fmt.Errorf("a rate must be from 0 to %s rows a second, or unlimited", human.Count(maxRate))
}

func (o Options) checkEvent(e Event) error {
	site, _ := strconv.Atoi(strings.TrimPrefix(e.Site, "s-"))
	switch {
	case !slices.Contains([]generator.Kind{Ramp, Burst, Outage, Reconnect, DroppedFrames, ClockSkew, DyingDevice, BadRows}, e.Kind):
		return errors.New("unknown kind of event")
	case e.At < 0 || e.For < 0 || max(e.At, e.For, e.Skew.Abs()) > maxTime:
		return errors.New("a time must be from 0s to 365d")
	case e.Site != "" && (site < 1 || site > o.Sites || generator.SiteID(site-1) != e.Site):
		return fmt.Errorf("no such site: the fleet has s-001 to %s", generator.SiteID(o.Sites-1))
	case e.Kind == DyingDevice && (e.Device < 1 || e.Device > o.Devices):
		return fmt.Errorf("no such device: the fleet has 1 to %d", o.Devices)
	case e.Kind == Ramp && e.For > 0 && e.RowsPerSecond == Unlimited:
		return errors.New("a ramp cannot climb to unlimited; give it a number")
	case !(e.Share >= 0 && e.Share <= 1):
		return errors.New("a share must be from 0 to 100%")
	}
	return checkRate(e.RowsPerSecond)
}
