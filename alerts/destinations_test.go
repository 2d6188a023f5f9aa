package alerts_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/slack"
	"github.com/ingestguard/ingestguard/alerts/webhook"
)

const secret = "topsecret"

// forEachDestination holds every destination to the same promises.
func forEachDestination(t *testing.T, test func(t *testing.T, open func(url string) (alerts.Destination, error))) {
	t.Run("slack", func(t *testing.T) { test(t, func(url string) (alerts.Destination, error) { return slack.New(url) }) })
	t.Run("webhook", func(t *testing.T) { test(t, func(url string) (alerts.Destination, error) { return webhook.New(url) }) })
}

func TestBadURLsAreRefusedUnquoted(t *testing.T) {
	forEachDestination(t, func(t *testing.T, open func(string) (alerts.Destination, error)) {
		for _, url := range []string{"", secret, "ftp://h/" + secret, "https:///" + secret, "https://h/%zz" + secret, `"https://h/` + secret + `"`, "https://h/a\n" + secret} {
			if _, err := open(url); err == nil || strings.Contains(err.Error(), secret) {
				t.Errorf("%q: %v", url, err)
			}
		}
	})
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) == 2 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestFailuresAreExplainedWithoutTheURL(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	cases := []struct {
		handler    http.HandlerFunc
		reason     string
		retryAfter time.Duration
		badMessage bool
	}{
		{handler: answer(200, "ok\n")},
		{handler: answer(204, "")},
		{handler: answer(429, "rate_limited", "Retry-After", "7"), reason: "429", retryAfter: 7 * time.Second},
		{handler: answer(429, "", "Retry-After", inAnHour), reason: "429", retryAfter: 50 * time.Minute},
		{handler: answer(429, ""), reason: "429"},
		{handler: answer(410, "channel_is_archived"), reason: "410 channel_is_archived"},
		{handler: answer(400, "invalid_payload"), reason: "400 invalid_payload", badMessage: true},
		{handler: answer(404, "Cannot POST /"+secret), reason: "404"},
		{handler: answer(500, secret), reason: "500"},
		{handler: answer(302, "", "Location", "/login"), reason: "redirects"},
		{handler: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, reason: "cannot reach"},
		{handler: nil, reason: "in time"},
	}
	forEachDestination(t, func(t *testing.T, open func(string) (alerts.Destination, error)) {
		for _, c := range cases {
			timeout := time.Minute
			if c.handler == nil {
				timeout, c.handler = time.Second, func(_ http.ResponseWriter, r *http.Request) {
					_, _ = io.Copy(io.Discard, r.Body)
					<-r.Context().Done()
				}
			}
			server := httptest.NewServer(c.handler)
			destination, err := open("\ufeff" + server.URL + "/" + secret + "\r\n")
			if err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			err = destination.Send(ctx, alerts.Notification{Event: alerts.Fired, Alerts: []alerts.Alert{{Summary: "Wrong."}}})
			cancel()
			server.Close()
			failure := &alerts.SendError{}
			if errors.As(err, &failure) != (c.reason != "") || !strings.Contains(failure.Reason, c.reason) ||
				strings.Contains(failure.Reason, secret) || failure.BadMessage != c.badMessage ||
				failure.RetryAfter < c.retryAfter || failure.RetryAfter > 2*c.retryAfter {
				t.Errorf("want %q, got %v: %#v", c.reason, err, failure)
			}
		}
	})
}
