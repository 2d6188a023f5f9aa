package main

import (
	"context"
	"errors"
	"time"

	"github.com/ingestguard/ingestguard/internal/agent"
	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
)

type checkCmd struct {
	databaseFlags
	For config.Duration `help:"How long to watch." default:"5s"`
	statusFlags
}

func (c *checkCmd) Run(ctx context.Context, term console) error {
	if time.Duration(c.For) < time.Second {
		return errors.New("--for must be 1s or more: the server updates its counters once a second")
	}
	cfg, err := config.Load(c.flags())
	if err != nil {
		return err
	}
	status, err := agent.Check(ctx, cfg, time.Duration(c.For))
	if err != nil {
		return err
	}
	if err := c.print(term.out, status); err != nil {
		return err
	}
	verdict := model.VerdictOK
	for _, target := range status.Targets {
		verdict = verdict.Worse(target.Verdict())
	}
	switch verdict {
	case model.VerdictOK:
		return nil
	case model.VerdictWarning:
		return exitStatus(1)
	case model.VerdictCritical:
		return exitStatus(2)
	default:
		return exitStatus(3)
	}
}
