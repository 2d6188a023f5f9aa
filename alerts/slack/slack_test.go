package slack

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ingestguard/ingestguard/alerts"
)

type textObject struct {
	Type, Text string
	Emoji      *bool
}

type posted struct {
	Text   string
	Blocks []struct {
		Type     string
		Text     *textObject
		Elements []textObject
	}
}

func notification(name string, count int) alerts.Notification {
	alert := alerts.Alert{
		Key: alerts.Key{Target: name, Name: alerts.SiteSilent}, SubjectLabel: "site",
		Summary: "Site " + name + " is silent.", Detail: name, Advice: "Forget " + name,
	}
	return alerts.Notification{Agent: name, Event: alerts.Fired, Alerts: slices.Repeat([]alerts.Alert{alert}, count)}
}

// send returns what reached a Slack that answers as told.
func send(t *testing.T, n alerts.Notification, answer func(posted) (int, string)) ([]posted, error) {
	t.Helper()
	var messages []posted
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message posted
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			t.Error(err)
		}
		messages = append(messages, message)
		status, body := answer(message)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	destination, err := New(server.URL)
	if err == nil {
		err = destination.Send(t.Context(), n)
	}
	server.Close()
	return messages, err
}

func accept(posted) (int, string) { return 200, "ok" }

func TestNamesStayTextAndMessagesFit(t *testing.T) {
	inert := regexp.MustCompile(`^([^<>&\x{FFFD}]|&amp;|&lt;|&gt;)+$`)
	for _, name := range []string{"<!channel>", "@here", "<http://x|y>", "*a_b_c* :fire:", "", strings.Repeat("é", 5000), strings.Repeat("&", 5000)} {
		for _, count := range []int{1, 1000} {
			messages, err := send(t, notification(name, count), accept)
			if err != nil {
				t.Fatal(err)
			}
			message := messages[0]
			if !inert.MatchString(message.Text) || utf8.RuneCountInString(message.Text) > 4000 {
				t.Errorf("%.20q: the text is not inert and short: %.200q", name, message.Text)
			}
			for _, block := range message.Blocks {
				text, limit := block.Text, map[string]int{"header": 150, "section": 3000, "context": 3000}[block.Type]
				if text == nil {
					text = &block.Elements[0]
				}
				if size := utf8.RuneCountInString(text.Text); size == 0 || size > limit || text.Type != "plain_text" ||
					text.Emoji == nil || *text.Emoji || strings.ContainsRune(text.Text, utf8.RuneError) {
					t.Errorf("%.20q: bad %s of %d characters: %.200v", name, block.Type, size, text)
				}
			}
			if len(name) < 20 && !strings.Contains(message.Blocks[1].Text.Text, "Site "+name+" is") {
				t.Errorf("%q was changed: %q", name, message.Blocks[1].Text.Text)
			}
		}
	}
}

func TestManySitesAreCounted(t *testing.T) {
	n := notification("s-1", 1000)
	n.Truncated = 200
	for _, phrase := range []string{"Warning: SiteSilent on s-1 (1,200 sites)", "and 1,190 more", "Forget s-1"} {
		if text := newMessage(n).Text; !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func TestAPageInPlaceOfOKIsNotDelivery(t *testing.T) {
	if _, err := send(t, notification("s-1", 1), func(posted) (int, string) { return 200, "<html>Sign in</html>" }); err == nil {
		t.Error("counted as delivered")
	}
}

func TestRefusedBlocksAreResentAsText(t *testing.T) {
	messages, err := send(t, notification("s-1", 1), func(message posted) (int, string) {
		if len(message.Blocks) > 0 {
			return 400, "invalid_blocks"
		}
		return accept(message)
	})
	if err != nil || len(messages) != 2 || !strings.Contains(messages[1].Text, "What to do: Forget s-1") {
		t.Errorf("%v: %+v", err, messages)
	}
}
