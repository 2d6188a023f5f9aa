package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/alertmanager"
	"github.com/ingestguard/ingestguard/alerts/heartbeat"
	"github.com/ingestguard/ingestguard/alerts/internal/sendtest"
	"github.com/ingestguard/ingestguard/alerts/pagerduty"
	"github.com/ingestguard/ingestguard/alerts/slack"
	"github.com/ingestguard/ingestguard/alerts/webhook"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgserver"
)

// topSecret is in every URL, password, token and key here. It looks like one of Slack's error codes.
const topSecret = "topsecret"

type attempt func(context.Context) error

// forEachDestination holds every destination to the same promises.
func forEachDestination(t *testing.T, test func(t *testing.T, open func(url string) (attempt, error))) {
	key := strings.Repeat(topSecret, 4)[:32]
	sending := func(d alerts.Destination, err error) (attempt, error) {
		return func(ctx context.Context) error {
			_, err := d.Send(ctx, sendtest.Notification(alerts.Firing, sendtest.Silent("a", model.SeverityCritical)))
			return err
		}, err
	}
	for name, open := range map[string]func(string) (attempt, error){
		"slack webhook": func(url string) (attempt, error) { return sending(slack.NewWebhook(url)) },
		"slack bot":     func(url string) (attempt, error) { return sending(slack.NewBot(topSecret, "#ops", url)) },
		"webhook":       func(url string) (attempt, error) { return sending(webhook.New(url, "whsec_"+key)) },
		"pagerduty":     func(url string) (attempt, error) { return sending(pagerduty.New(key, url)) },
		"alertmanager":  func(url string) (attempt, error) { return sending(alertmanager.New(url)) },
		"alertmanager sync": func(url string) (attempt, error) {
			d, err := alertmanager.New(url, url)
			return func(ctx context.Context) error { return d.Sync(ctx, nil, alerts.Links{}, time.Minute) }, err
		},
		"heartbeat": func(url string) (attempt, error) {
			h, err := heartbeat.New(url)
			return h.Ping, err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open)
		})
	}
}

func TestBadURLsAreRefusedUnquoted(t *testing.T) {
	forEachDestination(t, func(t *testing.T, open func(string) (attempt, error)) {
		for _, form := range []string{"\n", "*", "ftp://h/*", "https:///*", "https://h/%zz*", `"https://h/*"`, "https://h/a\n*", "https://u:*@h:port/"} {
			url := strings.ReplaceAll(form, "*", topSecret)
			if _, err := open(url); err == nil || strings.Contains(err.Error(), topSecret) {
				t.Errorf("%q: %v", url, err)
			}
		}
	})
}

// tryAt makes one attempt at a server, with secrets all over its URL, and fails if the error holds one.
func tryAt(t *testing.T, open func(string) (attempt, error), server string, timeout time.Duration) error {
	t.Helper()
	try, err := open("\ufeff" + strings.Replace(server, "//", "//user:"+topSecret+"@", 1) + "/" + topSecret + "?key=" + topSecret + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	err = try(ctx)
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if text := fmt.Sprintf("%v %#v", cause, cause); strings.Contains(text, topSecret) || strings.Contains(text, "127.0.0.1") {
			t.Errorf("the error holds a secret: %s", text)
		}
	}
	return err
}

func answering(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) == 2 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func echoing(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true)
		answering(status, string(request))(w, r)
	}
}

// garbling answers with something that is not HTTP.
func garbling(reply string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, reply)
			conn.Close()
		}
	}
}

func TestFailuresAreExplainedWithoutSecrets(t *testing.T) {
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	cases := []struct {
		handler http.HandlerFunc
		want    alerts.SendError
	}{
		{answering(429, "rate_limited", "Retry-After", "7"), alerts.SendError{Reason: "429", RetryAfter: 7 * time.Second}},
		{answering(429, "", "Retry-After", inAnHour), alerts.SendError{Reason: "429", RetryAfter: 50 * time.Minute}},
		{answering(503, "", "Retry-After", topSecret), alerts.SendError{Reason: "503"}},
		{answering(500, topSecret), alerts.SendError{Reason: "500"}},
		{answering(403, "invalid_"+topSecret), alerts.SendError{Reason: "403", Broken: true}},
		{answering(410, "restricted_action_"+topSecret), alerts.SendError{Reason: "410", Broken: true}},
		{echoing(400), alerts.SendError{Reason: "400", BadMessage: true}},
		{echoing(404), alerts.SendError{Reason: "404", Broken: true}},
		{answering(302, "", "Location", "/login?next="+topSecret), alerts.SendError{Reason: "redirects", Broken: true}},
		{answering(307, "", "Location", "/%zz"+topSecret), alerts.SendError{Reason: "redirects", Broken: true}},
		{garbling(""), alerts.SendError{Reason: "cannot reach"}},
		{garbling(topSecret + "\r\n\r\n"), alerts.SendError{Reason: "cannot reach"}},
		{garbling("HTTP/1.1 200 OK\r\n" + topSecret + "\r\n\r\n"), alerts.SendError{Reason: "cannot reach"}},
		{garbling("HTTP/1.1 502 " + topSecret + "\r\n\r\n"), alerts.SendError{Reason: "502"}},
	}
	forEachDestination(t, func(t *testing.T, open func(string) (attempt, error)) {
		for _, c := range cases {
			server := httptest.NewServer(c.handler)
			err := tryAt(t, open, server.URL, time.Minute)
			server.Close()
			if got, ok := errors.AsType[*alerts.SendError](err); !ok || !strings.Contains(got.Reason, c.want.Reason) ||
				got.BadMessage != c.want.BadMessage || got.Broken != c.want.Broken ||
				got.RetryAfter < c.want.RetryAfter || got.RetryAfter > 2*c.want.RetryAfter {
				t.Errorf("want %#v, got %v: %#v", c.want, err, got)
			}
		}
	})
}

func TestNetworkTroubleIsExplainedWithoutSecrets(t *testing.T) {
	forEachDestination(t, func(t *testing.T, open func(string) (attempt, error)) {
		hung := httptest.NewServer(http.HandlerFunc(sendtest.Hang))
		defer hung.Close()
		untrusted := httptest.NewUnstartedServer(echoing(200))
		untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
		untrusted.StartTLS()
		defer untrusted.Close()
		port, release, err := pgserver.ReservePort()
		if err != nil {
			t.Fatal(err)
		}
		defer release()
		for _, c := range []struct {
			url, reason string
			timeout     time.Duration
		}{
			{hung.URL, "in time", 300 * time.Millisecond},
			{fmt.Sprint("http://127.0.0.1:", port), "connection refused", time.Minute},
			{untrusted.URL, "certificate", time.Minute},
			{strings.Replace(hung.URL, "http", "https", 1), "does not speak TLS", time.Minute},
		} {
			if err := tryAt(t, open, c.url, c.timeout); err == nil || !strings.Contains(err.Error(), c.reason) {
				t.Errorf("want %q, got %v", c.reason, err)
			}
		}
	})
}

func TestA200FromSomethingElseIsNotDelivery(t *testing.T) {
	forEachDestination(t, func(t *testing.T, open func(string) (attempt, error)) {
		page := sendtest.Serve(t, sendtest.Always(200, "<html>"+topSecret+" was not found</html>"))
		// A plain webhook may answer anything.
		if err := tryAt(t, open, page.URL, time.Minute); (err == nil) != strings.HasSuffix(t.Name(), "/webhook") {
			t.Errorf("got %v", err)
		}
		refusal := sendtest.Serve(t, sendtest.Always(200, `{"ok":false,"error":"`+topSecret+`"}`))
		if err := tryAt(t, open, refusal.URL, time.Minute); err == nil && strings.Contains(t.Name(), "slack") {
			t.Error("a refusal counted as delivered")
		}
	})
}
