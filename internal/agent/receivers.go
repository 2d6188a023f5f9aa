package agent

import (
	"fmt"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/slack"
	"github.com/ingestguard/ingestguard/alerts/webhook"
	"github.com/ingestguard/ingestguard/internal/config"
)

func newReceivers(configured []config.Receiver) ([]alerts.Receiver, error) {
	var receivers []alerts.Receiver
	for _, receiver := range configured {
		destination, err := newDestination(receiver)
		if err != nil {
			return nil, fmt.Errorf("receiver %s: %w", receiver.Name, err)
		}
		receivers = append(receivers, alerts.Receiver{Name: receiver.Name, Destination: destination})
	}
	return receivers, nil
}

func newDestination(receiver config.Receiver) (alerts.Destination, error) {
	if receiver.Slack != nil {
		return slack.New(string(receiver.Slack.WebhookURL))
	}
	return webhook.New(string(receiver.Webhook.URL))
}
