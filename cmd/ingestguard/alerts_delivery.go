package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/agent"
	"github.com/ingestguard/ingestguard/internal/api"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/report"
)

type alertsTestCmd struct {
	Receiver string `arg:"" optional:"" help:"Test only this receiver."`
	agentFlags
	jsonFlag
}

// Run tests the config as it is now, if given one. Where its secrets are not to
// hand, as in a shell beside a service, the running agent is asked instead.
func (c *alertsTestCmd) Run(ctx context.Context, term console) error {
	var cfg *config.Config
	var configErr error
	if c.Config != "" {
		cfg, configErr = config.Load(config.Flags{File: c.Config})
	}
	var results []alerts.TestResult
	var err error
	if cfg != nil {
		results, err = agent.TestReceivers(ctx, cfg, c.Receiver)
	} else if results, err = control(c.agentFlags, func(a *api.Client) ([]alerts.TestResult, error) { return a.Test(ctx, c.Receiver) }); configErr != nil {
		if errors.Is(err, api.ErrNoAgent) {
			return configErr
		}
		fmt.Fprintf(term.err, "Testing the running agent's receivers, since the config cannot be loaded here:\n%v\n", configErr)
	}
	if err == nil {
		err = show(c.jsonFlag, term.out, results, report.Tested)
	}
	if err == nil && slices.ContainsFunc(results, func(r alerts.TestResult) bool { return r.Error != "" }) {
		return exitStatus(1)
	}
	return err
}

type alertsFailedCmd struct {
	agentFlags
	jsonFlag
}

func (c *alertsFailedCmd) Run(ctx context.Context, term console) error {
	failed, err := control(c.agentFlags, func(a *api.Client) ([]alerts.Failure, error) { return a.Failed(ctx) })
	if err != nil {
		return err
	}
	return show(c.jsonFlag, term.out, append([]alerts.Failure{}, failed...), report.Failed)
}

type alertsRetryCmd struct {
	IDs []string `arg:"" optional:"" name:"id" help:"The notifications, as alerts failed lists them (default: all)."`
	agentFlags
	jsonFlag
}

func (c *alertsRetryCmd) Run(ctx context.Context, term console) error {
	request := alerts.RetryRequest{IDs: c.IDs, All: len(c.IDs) == 0}
	result, err := control(c.agentFlags, func(a *api.Client) (alerts.RetryResult, error) { return a.Retry(ctx, request) })
	if err != nil {
		return err
	}
	return show(c.jsonFlag, term.out, result, report.Retried)
}

type alertsDiscardCmd struct {
	IDs []string `arg:"" optional:"" name:"id" help:"The notifications, as alerts failed lists them."`
	All bool     `help:"Every notification that was given up."`
	agentFlags
	jsonFlag
}

func (c *alertsDiscardCmd) Run(ctx context.Context, term console) error {
	if c.All == (len(c.IDs) > 0) {
		return errors.New("give either ids from `ingestguard alerts failed`, or --all")
	}
	discarded, err := control(c.agentFlags, func(a *api.Client) ([]alerts.Failure, error) { return a.Discard(ctx, c.IDs) })
	if err != nil {
		return err
	}
	return show(c.jsonFlag, term.out, discarded, report.Discarded)
}
