package main

import (
	"context"

	"github.com/ingestguard/ingestguard/internal/starter"
)

type initCmd struct {
	DSN    string `help:"Database to inspect. Without it, libpq's PG* variables are used." name:"dsn" placeholder:"DSN"`
	Output string `help:"Config file to write (${default})." short:"o" default:"ingestguard.yaml" placeholder:"FILE"`
	Force  bool   `help:"Overwrite the file if it exists."`
	Role   string `help:"Role to print the SQL for (${default})." default:"ingestguard" placeholder:"NAME"`
	jsonFlag
}

func (c *initCmd) Run(ctx context.Context, term console) error {
	draft, err := starter.Inspect(ctx, c.DSN, c.Role)
	if err != nil {
		return err
	}
	if err := draft.Save(c.Output, c.Force); err != nil {
		return err
	}
	if c.JSON {
		return printJSON(term.out, struct {
			File string `json:"file"`
			*starter.Draft
		}{c.Output, draft})
	}
	draft.Print(term.out, c.Output)
	return nil
}
