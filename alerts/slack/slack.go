// Package slack delivers alerts to a Slack incoming webhook.
package slack

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	slackapi "github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/endpoint"
)

// Slack allows one message a second, and short bursts.
const (
	messagesPerSecond = 1
	burst             = 3
)

// Destination posts to one incoming webhook.
type Destination struct {
	endpoint *endpoint.Endpoint
	pace     *rate.Limiter
}

// New checks the URL. Its error does not quote it.
func New(webhookURL string) (*Destination, error) {
	checked, err := endpoint.New(webhookURL)
	if err != nil {
		return nil, fmt.Errorf("slack webhook: %w", err)
	}
	return &Destination{endpoint: checked, pace: rate.NewLimiter(messagesPerSecond, burst)}, nil
}

// Send posts one message and, if Slack refuses its blocks, the same as text alone.
func (d *Destination) Send(ctx context.Context, n alerts.Notification) error {
	message := newMessage(n)
	err := d.post(ctx, message)
	if failure, ok := errors.AsType[*alerts.SendError](err); ok && failure.BadMessage {
		message.Blocks = nil
		return d.post(ctx, message)
	}
	return err
}

func (d *Destination) post(ctx context.Context, message *slackapi.WebhookMessage) error {
	if err := d.pace.Wait(ctx); err != nil {
		return fmt.Errorf("waiting for Slack's rate limit: %w", err)
	}
	reply, err := d.endpoint.Post(func(client *http.Client, url string) error {
		return slackapi.PostWebhookCustomHTTPContext(ctx, url, client, message)
	})
	if err != nil {
		return err
	}
	// Some services that imitate Slack answer 204.
	if reply.Body != "ok" && reply.Status != http.StatusNoContent {
		return &alerts.SendError{Reason: fmt.Sprintf(
			`the receiver answered %d without Slack's "ok": check the webhook URL, and any proxy on the way`, reply.Status)}
	}
	return nil
}
