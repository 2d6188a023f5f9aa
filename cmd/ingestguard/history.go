package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/report"
	"github.com/ingestguard/ingestguard/internal/store"
)

type historyCmd struct {
	Since  config.Duration `help:"How far back to go." default:"24h"`
	Target string          `help:"Show only this target." placeholder:"NAME"`
	agentFlags
	JSON bool `help:"Print every sample as JSON." name:"json"`
}

func (c *historyCmd) Run(term console) error {
	stateDir, err := c.stateDir()
	if err != nil {
		return err
	}
	state, err := store.OpenReadOnly(stateDir)
	if errors.Is(err, store.ErrNoState) {
		return fmt.Errorf("%w; give the agent's --config or --state-dir", err)
	} else if err != nil {
		return err
	}
	defer state.Close()
	points, err := state.History(c.Target, time.Now().Add(-time.Duration(c.Since)))
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(term.out, struct {
			Samples []model.Point `json:"samples"`
		}{append([]model.Point{}, points...)})
	}
	if len(points) == 0 {
		return errors.New("no samples in that time; check --target, or go further back with --since")
	}
	report.History(term.out, points)
	return nil
}
