package agent

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
)

func TestReceiversGetTheirDestinationAndOnlySomeTheDigest(t *testing.T) {
	const url = "http://127.0.0.1"
	pager := &config.PagerDuty{RoutingKey: config.Secret(strings.Repeat("k", 32)), URL: url}
	for want, c := range map[string]config.Receiver{
		"*slack.Webhook true":             {Slack: &config.Slack{WebhookURL: url}},
		"*slack.Bot false":                {Slack: &config.Slack{Token: "xoxb-1", Channel: "#ops", APIURL: url}, Digest: new(false)},
		"*webhook.Destination true":       {Webhook: &config.Webhook{URL: url}},
		"*pagerduty.Destination false":    {PagerDuty: pager},
		"*alertmanager.Destination false": {Alertmanager: &config.Alertmanager{URLs: []config.Secret{url}}},
	} {
		c.Severities, c.Match = []model.Severity{model.SeverityCritical}, model.Matchers{{Label: "site", Pattern: "s-*"}}
		r, err := newReceiver(c)
		if got := fmt.Sprintf("%T %v", r.Destination, r.Digest); err != nil || got != want || len(r.Severities) != 1 || len(r.Match) != 1 {
			t.Errorf("want %s, got %s: %+v, %v", want, got, r, err)
		}
	}
	if _, err := newReceivers([]config.Receiver{{Name: "pager", PagerDuty: pager, Digest: new(true)}}); err == nil || !strings.Contains(err.Error(), "receiver pager") {
		t.Errorf("a pager was given the digest: %v", err)
	}
}
