// Package sendtest has what the tests of destinations share: notifications, and a server that records.
package sendtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

// Silent is the alert of a site that fell silent an hour ago.
func Silent(site string, severity model.Severity) rules.Alert {
	return rules.Alert{
		Key:          rules.Key{Target: "plant", Name: rules.SiteSilent, Table: "readings", Subject: site},
		SubjectLabel: "site", Severity: severity, Summary: "Site " + site + " is silent.", Advice: "Call " + site + ".",
		StartsAt: time.Now().Add(-time.Hour).Truncate(time.Second),
	}
}

// Fleet is the alerts of the sites s-0, s-1 and so on.
func Fleet(sites int, severity model.Severity) []rules.Alert {
	list := make([]rules.Alert, sites)
	for i := range list {
		list[i] = Silent(fmt.Sprint("s-", i), severity)
	}
	return list
}

// Links are never fetched.
func Links() alerts.Links {
	return alerts.Links{Runbook: "https://example.com/runbook", Dashboard: "https://example.com/d?a=1&b=2"}
}

// Notification is about a whole group, whose id is G1.
func Notification(kind alerts.Kind, list ...rules.Alert) alerts.Notification {
	n := alerts.Notification{
		ID: "G1", Group: "G1", Receiver: "ops", Agent: "mon", At: time.Now(), Kind: kind,
		Alerts: slices.Clone(list), Remaining: len(list), Links: Links(),
	}
	if kind != alerts.Firing {
		n.ID = string(kind)
	}
	if kind.Closes() {
		n.Remaining = 0
		for i := range n.Alerts {
			n.Alerts[i].EndsAt = n.At
		}
	}
	return n
}

// Notice is a digest or a test.
func Notice(kind alerts.Kind, body string) alerts.Notification {
	return alerts.Notification{ID: "N1", Receiver: "ops", Agent: "mon", At: time.Now(), Kind: kind, Text: alerts.Text{Title: "Hello", Body: body}}
}

// MustSend returns the receipt.
func MustSend(t testing.TB, to alerts.Destination, n alerts.Notification) string {
	t.Helper()
	receipt, err := to.Send(t.Context(), n)
	if err != nil {
		t.Fatalf("send %s: %v", n.Kind, err)
	}
	return receipt
}

// Decode reads JSON. It may be called from a handler.
func Decode[T any](t testing.TB, body []byte) (value T) {
	t.Helper()
	if err := json.Unmarshal(body, &value); err != nil {
		t.Errorf("%v: %.300s", err, body)
	}
	return value
}

// Request is one that a Server got.
type Request struct {
	Path   string
	Header http.Header
	Body   []byte
}

// Server listens on loopback until the test ends.
type Server struct {
	URL string

	mu       sync.Mutex
	requests []Request
}

// Serve records requests, and answers one at a time.
func Serve(t testing.TB, answer func(Request) (status int, body string)) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		request := Request{Path: r.URL.Path, Header: r.Header, Body: body}
		s.requests = append(s.requests, request)
		status, reply := answer(request)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Always gives every request the same answer.
func Always(status int, body string) func(Request) (int, string) {
	return func(Request) (int, string) { return status, body }
}

// Requests returns all so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}
