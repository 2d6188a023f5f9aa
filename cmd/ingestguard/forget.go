package main

import (
	"context"
	"fmt"

	"github.com/ingestguard/ingestguard/internal/api"
	"github.com/ingestguard/ingestguard/internal/model"
)

type forgetCmd struct {
	Site    *string `help:"The site's id, as status shows it." xor:"what" required:"" placeholder:"ID"`
	Replica *string `help:"The missing replica's name, as status shows it." xor:"what" required:"" placeholder:"NAME"`
	Target  string  `help:"The target, if several have that site or replica." placeholder:"NAME"`
	agentFlags
	jsonFlag
}

func (c *forgetCmd) Run(ctx context.Context, term console) error {
	request := model.ForgetRequest{Target: c.Target, Site: c.Site, Replica: c.Replica}
	forgotten, err := control(c.agentFlags, func(agent *api.Client) (model.Forgotten, error) { return agent.Forget(ctx, request) })
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(term.out, forgotten)
	}
	request.Target = forgotten.Target
	_, err = fmt.Fprintf(term.out, "Forgot %s. Its alert ends with the next sample. If it comes back, it is watched again.\n", request)
	return err
}
