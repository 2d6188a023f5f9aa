package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/api"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/report"
)

type alertsCmd struct {
	List      alertsListCmd      `cmd:"" default:"withargs" help:"List the firing alerts and the silences."`
	Ack       alertsAckCmd       `cmd:"" help:"Stop the repeats of alerts, until they escalate."`
	Silence   alertsSilenceCmd   `cmd:"" help:"Send nothing about matching alerts for a while."`
	Unsilence alertsUnsilenceCmd `cmd:"" help:"End a silence early."`
	Test      alertsTestCmd      `cmd:"" help:"Send a real test message to each receiver."`
	Failed    alertsFailedCmd    `cmd:"" help:"List the notifications that have not got through."`
	Retry     alertsRetryCmd     `cmd:"" help:"Send failed notifications again."`
	Discard   alertsDiscardCmd   `cmd:"" help:"Delete notifications that were given up, unsent."`
	Backtest  alertsBacktestCmd  `cmd:"" help:"Show what a config's rules would have fired over the stored history."`
}

type alertsListCmd struct {
	agentFlags
	jsonFlag
}

func (c *alertsListCmd) Run(ctx context.Context, term console) error {
	listing, err := control(c.agentFlags, func(agent *api.Client) (alerts.Listing, error) { return agent.Alerts(ctx) })
	if err != nil {
		return err
	}
	return show(c.jsonFlag, term.out, listing, report.Alerts)
}

type alertsAckCmd struct {
	Which []string `arg:"" help:"Ids, or matchers such as alertname=SiteSilent site='s-0*'." placeholder:"ID|MATCHER"`
	byFlag
	agentFlags
	jsonFlag
}

func (c *alertsAckCmd) Run(ctx context.Context, term console) (err error) {
	request := alerts.AckRequest{By: c.who()}
	var matchers []string
	for _, which := range c.Which {
		if strings.Contains(which, "=") {
			matchers = append(matchers, which)
		} else {
			request.IDs = append(request.IDs, which)
		}
	}
	if request.Match, err = parseMatchers(matchers); err != nil {
		return err
	}
	acknowledged, err := control(c.agentFlags, func(agent *api.Client) ([]alerts.Listed, error) { return agent.Acknowledge(ctx, request) })
	if err != nil {
		return err
	}
	return show(c.jsonFlag, term.out, acknowledged, report.Acknowledged)
}

type alertsSilenceCmd struct {
	Matchers []string        `arg:"" help:"Matchers that an alert must all fit, such as target=plant site='s-0*'." placeholder:"MATCHER"`
	For      config.Duration `help:"How long." default:"2h"`
	Reason   string          `help:"Why, for whoever finds it." required:"" placeholder:"TEXT"`
	byFlag
	agentFlags
	jsonFlag
}

func (c *alertsSilenceCmd) Run(ctx context.Context, term console) (err error) {
	request := alerts.SilenceRequest{Until: time.Now().Add(time.Duration(c.For)), Reason: c.Reason, By: c.who()}
	if request.Match, err = parseMatchers(c.Matchers); err != nil {
		return err
	}
	result, err := control(c.agentFlags, func(agent *api.Client) (alerts.SilenceResult, error) { return agent.Silence(ctx, request) })
	if err != nil {
		return err
	}
	return show(c.jsonFlag, term.out, result, report.Silenced)
}

type alertsUnsilenceCmd struct {
	ID string `arg:"" help:"The silence's id, as alerts list shows it."`
	agentFlags
	jsonFlag
}

func (c *alertsUnsilenceCmd) Run(ctx context.Context, term console) error {
	ended, err := control(c.agentFlags, func(agent *api.Client) (alerts.Silence, error) { return agent.Unsilence(ctx, c.ID) })
	if err != nil {
		return err
	}
	return show(c.jsonFlag, term.out, ended, report.Unsilenced)
}

func parseMatchers(texts []string) (matchers model.Matchers, err error) {
	for _, text := range texts {
		matcher, parseErr := model.ParseMatcher(text)
		if matchers = append(matchers, matcher); parseErr != nil {
			err = errors.Join(err, fmt.Errorf("%q: %w", text, parseErr))
		}
	}
	return matchers, err
}

type byFlag struct {
	By string `help:"Who does this (default: your user name)." placeholder:"NAME"`
}

// who prefers the person behind sudo to the agent's own user, as whom these commands run.
func (f byFlag) who() string {
	name := "unknown"
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return cmp.Or(f.By, os.Getenv("SUDO_USER"), name)
}
