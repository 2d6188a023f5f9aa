package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/simulate"
	"github.com/ingestguard/ingestguard/internal/simulate/display"
)

type simulateCmd struct {
	DSN         string           `help:"Database to write to: one that does not exist yet, or that is marked as disposable." name:"dsn" placeholder:"DSN" required:""`
	Scenario    string           `help:"Scenario file. Flags override it." placeholder:"FILE" xor:"scenario"`
	Ramp        bool             `help:"Find the highest rate that the server sustains." xor:"scenario,rate"`
	Rate        *string          `help:"Rows offered a second, or unlimited (default 10,000)." placeholder:"ROWS" xor:"rate"`
	For         *config.Duration `help:"How long to run (default 1m) or, with --ramp, to hold each rate (default 30s)." placeholder:"DURATION"`
	Seed        *uint64          `help:"The same seed gives the same readings." placeholder:"N"`
	Sites       int              `help:"Sites (default 20)." placeholder:"N"`
	Devices     int              `help:"Devices in all (default 10,000)." placeholder:"N"`
	Writers     int              `help:"Connections (default 4)." placeholder:"N"`
	BatchRows   int              `help:"Rows in a batch (default 200)." placeholder:"N"`
	Method      *string          `help:"insert (default), copy or upsert."`
	Connections *string          `help:"pool (default), or per_gateway for writers that send only their own batches." placeholder:"MODE"`
	DryRun      bool             `help:"Check the flags and the scenario, print the plan, and connect to nothing."`
	jsonFlag
}

func (c *simulateCmd) Run(ctx context.Context, term console) error {
	plan, err := c.plan()
	if err != nil {
		return err
	}
	if c.DryRun {
		if c.JSON {
			return printJSON(term.out, display.Outline(plan))
		}
		fmt.Fprintln(term.out, strings.Join(display.Outline(plan), "\n"))
		return nil
	}
	if err := simulate.Prepare(ctx, c.DSN); err != nil {
		return err
	}
	fleet, err := simulate.Start(ctx, c.DSN, plan.Options)
	if err != nil {
		return err
	}
	fmt.Fprintln(term.err, display.Outline(plan)[0])
	var capacity *simulate.Capacity
	if c.Ramp {
		progress := display.Follow(term.err, fleet, 0)
		found, searchErr := fleet.FindCapacity(ctx, plan.Duration, progress.Trial)
		progress.Close()
		if err = searchErr; err == nil {
			capacity = &found
		}
	} else {
		progress := display.Follow(term.err, fleet, plan.Duration)
		select {
		case <-time.After(plan.Duration):
		case <-fleet.Done():
		}
		progress.Close()
	}
	fleet.Stop()

	summary := display.Summarize(fleet.Stats())
	summary.Capacity = capacity
	if c.JSON {
		err = cmp.Or(err, printJSON(term.out, summary))
	} else {
		summary.Print(term.out)
	}
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted before the end of the run")
	case summary.Written == 0 && summary.Retries > 0:
		return errors.New("nothing was written: " + human.Name(summary.Problem))
	}
	return cmp.Or(fleet.Err(), err)
}

// plan lays the flags over the scenario file.
func (c *simulateCmd) plan() (plan simulate.Plan, err error) {
	if strings.TrimSpace(c.DSN) == "" {
		return plan, errors.New("--dsn is empty; name the database to write to")
	}
	plan.RowsPerSecond = simulate.DefaultRate
	if c.Scenario != "" {
		if plan, err = simulate.ReadPlan(c.Scenario); err != nil {
			return plan, err
		}
	}
	plan.Sites, plan.Devices = cmp.Or(c.Sites, plan.Sites), cmp.Or(c.Devices, plan.Devices)
	plan.Writers, plan.BatchRows = cmp.Or(c.Writers, plan.Writers), cmp.Or(c.BatchRows, plan.BatchRows)
	if c.Seed != nil {
		plan.Seed = *c.Seed
	}
	switch {
	case c.For != nil && time.Duration(*c.For) < time.Second:
		return plan, errors.New("--for must be 1s or more")
	case c.For != nil:
		plan.Duration = time.Duration(*c.For)
	case c.Ramp:
		plan.Duration = 30 * time.Second
	case plan.Duration == 0:
		plan.Duration = time.Minute
		for _, e := range plan.Scenario {
			plan.Duration = max(plan.Duration, e.At+e.For+time.Minute)
		}
	}
	if c.Ramp {
		plan.RowsPerSecond = simulate.Unlimited
	}
	err = errors.Join(
		parseFlag("--rate", c.Rate, &plan.RowsPerSecond, simulate.ParseRate),
		parseFlag("--method", c.Method, &plan.Method, simulate.ParseMethod),
		parseFlag("--connections", c.Connections, &plan.PerGateway, simulate.ParseConnections))
	return plan, cmp.Or(err, plan.Check())
}

func parseFlag[T any](name string, text *string, field *T, parse func(string) (T, error)) (err error) {
	if text == nil {
		return nil
	}
	if *field, err = parse(*text); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
