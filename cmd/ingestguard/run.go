package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/ingestguard/ingestguard/internal/agent"
	"github.com/ingestguard/ingestguard/internal/config"
)

type runCmd struct {
	databaseFlags
	Interval         config.Duration `help:"Time between samples (default: 1m)." placeholder:"1m"`
	Listen           string          `help:"Address for /metrics and /api/v1/status." placeholder:"127.0.0.1:9847"`
	StateDir         string          `help:"Directory for history and alert state (default: the user's state directory)." placeholder:"DIR"`
	SlackWebhookFile string          `help:"File that holds a Slack incoming webhook URL." placeholder:"FILE"`
	WebhookURL       string          `help:"URL to post alerts to, in Alertmanager's webhook format." name:"webhook-url" placeholder:"URL"`
	LogLevel         slog.Level      `help:"debug, info, warn or error." default:"info"`
	JSON             bool            `help:"Write the log as JSON." name:"json"`
}

func (c *runCmd) Run(ctx context.Context, term console) error {
	flags := c.flags()
	flags.Interval, flags.Listen, flags.StateDir = time.Duration(c.Interval), c.Listen, c.StateDir
	flags.SlackWebhookFile, flags.WebhookURL = c.SlackWebhookFile, c.WebhookURL
	cfg, err := config.Load(flags)
	if err != nil {
		return err
	}
	options := &slog.HandlerOptions{Level: c.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(term.err, options)
	if c.JSON {
		handler = slog.NewJSONHandler(term.err, options)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	a, err := agent.New(cfg, version(), slog.New(handler))
	if err != nil {
		return err
	}
	go func() {
		for range hangups {
			a.Reload(ctx, func() (*config.Config, error) { return config.Load(flags) })
		}
	}()
	return a.Run(ctx)
}
