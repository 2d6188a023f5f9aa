package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ingestguard/ingestguard/internal/api"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/report"
)

type statusCmd struct {
	agentFlags
	Listen string `help:"The agent's listen address." placeholder:"127.0.0.1:9847"`
	statusFlags
}

func (c *statusCmd) Run(ctx context.Context, term console) error {
	listen, stateDir, err := config.Locate(config.Flags{File: c.Config, StateDir: c.StateDir, Listen: c.Listen})
	if err != nil {
		return err
	}
	// The socket is sure to be this agent's, but only its owner can open it.
	status, err := model.Status{}, api.ErrNoAgent
	if c.Listen == "" {
		status, err = api.Controller(stateDir).Status(ctx)
	}
	if errors.Is(err, api.ErrNoAgent) && (c.Listen != "" || c.StateDir == "") {
		status, err = api.Reader(listen).Status(ctx)
	}
	if errors.Is(err, api.ErrNoAgent) {
		return fmt.Errorf("%w; give its --config, --state-dir or --listen, or use `ingestguard check`, which needs no agent", err)
	} else if err != nil {
		return err
	}
	return c.print(term.out, status)
}

// statusFlags are shared by the commands that print a status.
type statusFlags struct {
	Sites bool `help:"List every site."`
	jsonFlag
}

func (f statusFlags) print(out io.Writer, status model.Status) error {
	return show(f.jsonFlag, out, status, func(out io.Writer, status model.Status) {
		report.Status(out, status, report.StatusOptions{Now: time.Now(), AllSites: f.Sites})
	})
}
