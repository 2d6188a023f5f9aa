// Package slack delivers alerts to Slack, through an incoming webhook or as a bot.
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

// line is a paced connection to Slack.
type line struct {
	endpoint *endpoint.Endpoint
	pace     *rate.Limiter
}

func newLine(to *endpoint.Endpoint) line {
	return line{endpoint: to, pace: rate.NewLimiter(messagesPerSecond, burst)}
}

func (l line) do(ctx context.Context, send func(client *http.Client, url string) error) (endpoint.Reply, error) {
	if l.pace.Wait(ctx) != nil {
		return endpoint.Reply{}, &alerts.SendError{Reason: "no turn came in time under Slack's limit of one message a second"}
	}
	return l.endpoint.Do(send)
}

// orAsText posts a message and, if Slack refuses its blocks, the same as text alone.
func orAsText(m message, post func(message) error) error {
	err := post(m)
	if failure, ok := errors.AsType[*alerts.SendError](err); ok && failure.BadMessage {
		return post(message{text: m.text})
	}
	return err
}

// Webhook posts to an incoming webhook, which allows neither threads nor edits.
type Webhook struct {
	line
}

// NewWebhook checks the URL. Its error does not quote it.
func NewWebhook(url string) (*Webhook, error) {
	checked, err := endpoint.New(url)
	if err != nil {
		return nil, fmt.Errorf("slack webhook: %w", err)
	}
	return &Webhook{newLine(checked)}, nil
}

// Send posts one message.
func (w *Webhook) Send(ctx context.Context, n alerts.Notification) (string, error) {
	return "", orAsText(newMessage(n), func(m message) error { return w.post(ctx, m) })
}

func (w *Webhook) post(ctx context.Context, m message) error {
	body := &slackapi.WebhookMessage{Text: m.text, Parse: "none", UnfurlLinks: new(false), UnfurlMedia: new(false)}
	if m.blocks != nil {
		body.Blocks = &slackapi.Blocks{BlockSet: m.blocks}
	}
	reply, err := w.do(ctx, func(client *http.Client, url string) error {
		return slackapi.PostWebhookCustomHTTPContext(ctx, url, client, body)
	})
	if failure, ok := errors.AsType[*alerts.SendError](err); ok {
		if known, ok := explain(reply.Body); ok {
			known.Reason = fmt.Sprintf("Slack answered %d %s", reply.Status, known.Reason)
			known.RetryAfter = failure.RetryAfter
			return &known
		}
	}
	// Some services that imitate Slack answer 204.
	if err == nil && reply.Body != "ok" && reply.Status != http.StatusNoContent {
		return endpoint.Impostor(reply, `Slack's "ok"`)
	}
	return err
}
