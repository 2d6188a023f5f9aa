package agent

import (
	"errors"
	"fmt"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/alertmanager"
	"github.com/ingestguard/ingestguard/alerts/pagerduty"
	"github.com/ingestguard/ingestguard/alerts/slack"
	"github.com/ingestguard/ingestguard/alerts/webhook"
	"github.com/ingestguard/ingestguard/internal/config"
)

func newReceivers(configured []config.Receiver) ([]alerts.Receiver, error) {
	var receivers []alerts.Receiver
	for _, c := range configured {
		receiver, err := newReceiver(c)
		if err != nil {
			return nil, fmt.Errorf("receiver %s: %w", c.Name, err)
		}
		receivers = append(receivers, receiver)
	}
	return receivers, nil
}

func newReceiver(c config.Receiver) (alerts.Receiver, error) {
	pager := c.PagerDuty != nil || c.Alertmanager != nil
	digest := !pager
	if c.Digest != nil {
		digest = *c.Digest
	}
	if pager && digest {
		return alerts.Receiver{}, errors.New("PagerDuty and Alertmanager would take the digest for an alert: remove digest, or set it on a Slack or webhook receiver")
	}
	destination, err := newDestination(c)
	return alerts.Receiver{Name: c.Name, Destination: destination, Severities: c.Severities, Match: c.Match, Digest: digest}, err
}

func newDestination(c config.Receiver) (alerts.Destination, error) {
	switch {
	case c.Slack != nil && c.Slack.Token != "":
		return slack.NewBot(string(c.Slack.Token), c.Slack.Channel, string(c.Slack.APIURL))
	case c.Slack != nil:
		return slack.NewWebhook(string(c.Slack.WebhookURL))
	case c.PagerDuty != nil:
		return pagerduty.New(string(c.PagerDuty.RoutingKey), string(c.PagerDuty.URL))
	case c.Alertmanager != nil:
		var urls []string
		for _, url := range c.Alertmanager.URLs {
			urls = append(urls, string(url))
		}
		return alertmanager.New(urls...)
	default:
		return webhook.New(string(c.Webhook.URL), string(c.Webhook.Secret))
	}
}
