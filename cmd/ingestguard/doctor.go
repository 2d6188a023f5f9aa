package main

import (
	"context"

	"github.com/ingestguard/ingestguard/internal/doctor"
)

type doctorCmd struct {
	databaseFlags
	StateDir         string `help:"State directory that run will be given." placeholder:"DIR"`
	SlackWebhookFile string `help:"Slack webhook file that run will be given." placeholder:"FILE"`
	WebhookURL       string `help:"Webhook URL that run will be given." name:"webhook-url" placeholder:"URL"`
	jsonFlag
}

func (c *doctorCmd) Run(ctx context.Context, term console) error {
	flags := c.flags()
	flags.StateDir, flags.SlackWebhookFile, flags.WebhookURL = c.StateDir, c.SlackWebhookFile, c.WebhookURL
	report := doctor.Run(ctx, flags)
	if !c.JSON {
		report.Print(term.out)
	} else if err := printJSON(term.out, report); err != nil {
		return err
	}
	if !report.OK {
		return exitStatus(1)
	}
	return nil
}
