package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/endpoint"
	"github.com/ingestguard/ingestguard/alerts/internal/wording"
)

// editTime is how long the edits after one message may hold up the next.
const editTime = 5 * time.Second

// Bot posts with a bot's token, and keeps all that happens to a group of alerts in one thread.
type Bot struct {
	line
	token, channel string
}

// NewBot checks its arguments, and quotes none in its error. An empty apiURL is Slack's own.
func NewBot(token, channel, apiURL string) (*Bot, error) {
	api, err := endpoint.New(cmp.Or(apiURL, slackapi.APIURL))
	token, channel = endpoint.Tidy(token), endpoint.Tidy(channel)
	switch {
	case err != nil:
		return nil, fmt.Errorf("slack api_url: %w", err)
	case token == "" || channel == "":
		return nil, errors.New("slack: a bot needs both a token and a channel")
	}
	return &Bot{line: newLine(api.EndingIn("/")), token: token, channel: channel}, nil
}

// thread is a group's first message. In JSON it is the receipt.
type thread struct {
	// Channel is an id, which an edit needs and the config may not have.
	Channel string `json:"channel"`
	TS      string `json:"ts"`
	// Began is what was wrong at first, which an edit would otherwise erase.
	Began string `json:"began,omitempty"`
}

func parseThread(receipt string) (t thread, ok bool) {
	err := json.Unmarshal([]byte(receipt), &t)
	return t, err == nil && t.Channel != "" && t.TS != ""
}

// Send posts one message, in its group's thread if there is one, and then brings
// the first message of that thread up to date.
func (b *Bot) Send(ctx context.Context, n alerts.Notification) (string, error) {
	posted, err := b.post(ctx, n)
	if err != nil {
		return "", err
	}
	b.editParents(ctx, n)
	if n.Kind != alerts.Firing {
		return "", nil
	}
	posted.Began = wording.Cut(wording.Gist(n), maxLine)
	receipt, err := endpoint.Encode(posted)
	return string(receipt), err
}

func (b *Bot) post(ctx context.Context, n alerts.Notification) (thread, error) {
	m := newMessage(n)
	if parent, ok := parseThread(n.Thread); ok {
		options := []slackapi.MsgOption{slackapi.MsgOptionTS(parent.TS)}
		if n.Kind == alerts.Escalated {
			options = append(options, slackapi.MsgOptionBroadcast())
		}
		posted, err := b.write(ctx, parent.Channel, m, options...)
		// The thread, or its channel, may be gone while the configured channel works.
		if failure, ok := errors.AsType[*alerts.SendError](err); !ok || !failure.Broken && !failure.BadMessage {
			return posted, err
		}
	}
	return b.write(ctx, b.channel, m)
}

// editParents reports no failure. The news is out, and another attempt would post it twice.
func (b *Bot) editParents(ctx context.Context, n alerts.Notification) {
	ctx, cancel := context.WithTimeout(ctx, editTime)
	defer cancel()
	for _, part := range n.Parts() {
		parent, ok := parseThread(part.Thread)
		// One alert makes its group critical, but it takes all of them to make it better.
		changed := n.Kind == alerts.Escalated || n.Kind != alerts.Repeated && wording.CoversGroup(n, part)
		if ok && changed {
			_, _ = b.write(ctx, parent.Channel, newParent(n, parent.Began), slackapi.MsgOptionUpdate(parent.TS))
		}
	}
}

func (b *Bot) write(ctx context.Context, channel string, m message, options ...slackapi.MsgOption) (written thread, err error) {
	err = orAsText(m, func(m message) error {
		written, err = b.call(ctx, channel, slackapi.MsgOptionCompose(options...),
			slackapi.MsgOptionText(m.text, false), slackapi.MsgOptionBlocks(m.blocks...), slackapi.MsgOptionParse(false),
			slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl())
		return err
	})
	return written, err
}

func (b *Bot) call(ctx context.Context, channel string, options ...slackapi.MsgOption) (thread, error) {
	var written thread
	var refusal error
	reply, err := b.do(ctx, func(client *http.Client, url string) error {
		api := slackapi.New(b.token, slackapi.OptionHTTPClient(client), slackapi.OptionAPIURL(url))
		written.Channel, written.TS, _, refusal = api.SendMessageContext(ctx, channel, options...)
		return refusal
	})
	if err != nil {
		return thread{}, err
	}
	if response, ok := errors.AsType[slackapi.SlackErrorResponse](refusal); ok {
		failure, _ := explain(strings.TrimSpace(response.Err))
		failure.Reason = "Slack answered " + cmp.Or(failure.Reason, "with an error code that is not a known one")
		return thread{}, &failure
	}
	if written.TS == "" {
		return thread{}, endpoint.Impostor(reply, "the timestamp of a Slack message")
	}
	return written, nil
}
