package slack

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/sendtest"
	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	warning, critical = model.SeverityWarning, model.SeverityCritical
	links             = "<https://example.com/runbook#sitesilent|Runbook> · <https://example.com/d?a=1&amp;b=2|Dashboard>"
)

type textObject struct {
	Type, Text string
	Emoji      *bool
	Verbatim   bool
}

type block struct {
	Type     string
	Text     *textObject
	Elements []textObject
}

type posted struct {
	Text   string
	Blocks []block
}

func openWebhook(t *testing.T, answer func(sendtest.Request) (int, string)) (*Webhook, *sendtest.Server) {
	t.Helper()
	server := sendtest.Serve(t, answer)
	w, err := NewWebhook(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return w, server
}

func post(t *testing.T, n alerts.Notification) posted {
	t.Helper()
	w, server := openWebhook(t, sendtest.Always(200, "ok"))
	sendtest.MustSend(t, w, n)
	return sendtest.Decode[posted](t, server.Requests()[0].Body)
}

// checkInert fails unless a message is within Slack's limits, with no markup but our links.
func checkInert(t *testing.T, message posted) {
	t.Helper()
	inert := regexp.MustCompile(`^([^<>&\x{FFFD}]|&amp;|&lt;|&gt;)+$`)
	if !inert.MatchString(strings.TrimSuffix(message.Text, links)) || utf8.RuneCountInString(message.Text) > 4000 || len(message.Blocks) > 50 {
		t.Errorf("%d blocks, and a text that may not be inert and short: %.200q", len(message.Blocks), message.Text)
	}
	for _, block := range message.Blocks {
		text, limit := block.Text, map[string]int{"header": 150, "section": 3000, "context": 3000}[block.Type]
		if text == nil {
			text = &block.Elements[0]
		}
		if *text == (textObject{Type: "mrkdwn", Text: links, Verbatim: true}) {
			continue
		}
		if size := utf8.RuneCountInString(text.Text); size == 0 || size > limit || text.Type != "plain_text" ||
			text.Emoji == nil || *text.Emoji || strings.ContainsRune(text.Text, utf8.RuneError) {
			t.Errorf("bad %s of %d characters: %.200v", block.Type, size, text)
		}
	}
}

func TestNamesStayTextAndMessagesFit(t *testing.T) {
	for _, name := range []string{"<!channel>", "@here", "<http://x|y>", "*a_b_c* :fire:", "", strings.Repeat("é", 5000), strings.Repeat("&", 5000)} {
		alert := sendtest.Silent(name, warning)
		alert.Target, alert.Detail = name, name
		for _, count := range []int{1, 1000} {
			n := sendtest.Notification(alerts.Acknowledged, slices.Repeat([]rules.Alert{alert}, count)...)
			n.Agent, n.By = name, name
			message := post(t, n)
			checkInert(t, message)
			if len(name) < 20 && !strings.Contains(message.Blocks[1].Text.Text, "Site "+name+" is") {
				t.Errorf("%q was changed: %q", name, message.Blocks[1].Text.Text)
			}
			if !strings.HasSuffix(message.Text, links) || message.Blocks[len(message.Blocks)-2].Text.Text != links {
				t.Errorf("%.20q: the links are lost", name)
			}
		}
		for _, lines := range []int{0, 1, 20_000} {
			checkInert(t, post(t, sendtest.Notice(alerts.Digest, strings.Repeat(name[:min(len(name), 20)]+"\n", lines))))
		}
	}
}

func TestMessagesSayWhatToDo(t *testing.T) {
	alert := sendtest.Silent("a", critical)
	one, many := sendtest.Notification(alerts.Repeated, alert), sendtest.Notification(alerts.Firing, sendtest.Fleet(1000, warning)...)
	one.Links, many.Truncated = alerts.Links{}, 200
	some := sendtest.Notification(alerts.Recovered, alert)
	some.Remaining = 4
	for _, c := range []struct {
		n       alerts.Notification
		phrases []string
	}{
		{one, []string{"Still critical: SiteSilent on plant\n", "ingestguard alerts ack " + alert.Fingerprint()[:10], "docs/runbook.md, section SiteSilent"}},
		{many, []string{"Warning: SiteSilent on plant (1,200 sites)", "and 1,190 more", "Call s-0", "ingestguard alerts ack alertname=SiteSilent target=plant severity=warning"}},
		{some, []string{"Resolved: SiteSilent", "began together: 4"}},
	} {
		for _, phrase := range c.phrases {
			if text := post(t, c.n).Text; !strings.Contains(text, phrase) {
				t.Errorf("%q is missing from:\n%s", phrase, text)
			}
		}
	}
}

func TestALongDigestArrivesWhole(t *testing.T) {
	body := strings.Repeat("plant: lowest headroom 42%\n", 500)
	var got string
	for _, block := range post(t, sendtest.Notice(alerts.Digest, body)).Blocks {
		if block.Type == "section" {
			got += block.Text.Text
		}
	}
	if got != body {
		t.Errorf("%d of %d bytes", len(got), len(body))
	}
}

func TestRefusedBlocksAreResentAsText(t *testing.T) {
	w, server := openWebhook(t, func(r sendtest.Request) (int, string) {
		if len(sendtest.Decode[posted](t, r.Body).Blocks) > 0 {
			return 400, "invalid_blocks"
		}
		return 204, ""
	})
	sendtest.MustSend(t, w, sendtest.Notification(alerts.Firing, sendtest.Silent("a", warning)))
	if requests := server.Requests(); len(requests) != 2 || !strings.Contains(string(requests[1].Body), "What to do: Call a") {
		t.Errorf("%s", requests)
	}
}

func TestAWebhookThatIsGoneSaysWhy(t *testing.T) {
	for code, status := range map[string]int{"invalid_token": 403, "no_service": 404, "channel_is_archived": 410} {
		w, _ := openWebhook(t, sendtest.Always(status, code))
		_, err := w.Send(t.Context(), sendtest.Notice(alerts.Test, ""))
		if failure, ok := errors.AsType[*alerts.SendError](err); !ok || !failure.Broken || !strings.Contains(failure.Reason, code) {
			t.Errorf("%s: %#v", code, err)
		}
	}
}

func TestAboutOneMessageASecond(t *testing.T) {
	w, _ := openWebhook(t, sendtest.Always(200, "ok"))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	began := time.Now()
	for range 5 {
		if _, err := w.Send(ctx, sendtest.Notice(alerts.Test, "")); err != nil {
			t.Fatal(err)
		}
	}
	if took := time.Since(began); took < 1900*time.Millisecond {
		t.Errorf("five messages in %s", took)
	}
}
