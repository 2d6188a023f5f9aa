package agenttest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// Receiver records what is posted to it. It answers "ok", as Slack's incoming
// webhooks do, so it can stand in for one of those or for a plain webhook.
type Receiver struct {
	URL string

	mu    sync.Mutex
	posts []post
}

type post struct {
	at   time.Time
	body string
}

// Notice is one alert in a webhook's payload.
type Notice struct {
	At     time.Time `json:"-"`
	Status string
	Labels struct{ Alertname, Severity, Target, Site, Zone string }
}

// NewReceiver starts a receiver that lasts as long as the test.
func NewReceiver(t testing.TB) *Receiver {
	r := &Receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.posts = append(r.posts, post{time.Now(), string(body)})
		_, _ = io.WriteString(w, "ok")
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

func (r *Receiver) received() []post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

// Notices returns every alert of every webhook payload so far, in order.
func (r *Receiver) Notices(t testing.TB) []Notice {
	t.Helper()
	var notices []Notice
	for _, p := range r.received() {
		var payload struct{ Alerts []Notice }
		if err := json.Unmarshal([]byte(p.body), &payload); err != nil {
			t.Fatal(err)
		}
		for _, notice := range payload.Alerts {
			notice.At = p.at
			notices = append(notices, notice)
		}
	}
	return notices
}

// Await returns the first notice of an alert with a status, "firing" or "resolved".
func (r *Receiver) Await(t testing.TB, name, status string) Notice {
	t.Helper()
	var found Notice
	pgtest.Eventually(t, name+" "+status, func() bool {
		for _, found = range r.Notices(t) {
			if found.Labels.Alertname == name && found.Status == status {
				return true
			}
		}
		return false
	})
	return found
}

// AwaitText waits for a post that has all of the parts.
func (r *Receiver) AwaitText(t testing.TB, parts ...string) {
	t.Helper()
	pgtest.Eventually(t, "a message with "+strings.Join(parts, " and "), func() bool {
		return slices.ContainsFunc(r.received(), func(p post) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(p.body, part) })
		})
	})
}
