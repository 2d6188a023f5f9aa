package heartbeat

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts/internal/sendtest"
)

// pingEachSecond returns how many calls failed, on a clock of its own.
func pingEachSecond(t *testing.T, url string, seconds int) (failed int) {
	t.Helper()
	h, err := New(url)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	h.now = func() time.Time { return now }
	for range seconds {
		if h.Ping(t.Context()) != nil {
			failed++
		}
		now = now.Add(time.Second)
	}
	return failed
}

func TestFourPingsAMinuteAtMost(t *testing.T) {
	server := sendtest.Serve(t, sendtest.Always(200, "OK"))
	if failed := pingEachSecond(t, server.URL, 120); failed != 0 || len(server.Requests()) != 8 {
		t.Errorf("%d failed, %d sent", failed, len(server.Requests()))
	}
}

func TestADroppedPingIsAFailureUntilOneArrives(t *testing.T) {
	for _, dropped := range []string{"OK (not found)", "OK (rate limited)"} {
		body := dropped
		server := sendtest.Serve(t, func(sendtest.Request) (int, string) {
			defer func() { body = "OK" }()
			return 200, body
		})
		if failed := pingEachSecond(t, server.URL, 60); failed != 15 {
			t.Errorf("%s: %d calls failed", dropped, failed)
		}
	}
}

func TestRetryAfterIsKeptWithinReason(t *testing.T) {
	for header, want := range map[string]int32{"60": 10, "86400": 2} {
		var pings atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			pings.Add(1)
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		pingEachSecond(t, server.URL, 600)
		server.Close()
		if pings.Load() != want {
			t.Errorf("Retry-After %s: %d pings in ten minutes", header, pings.Load())
		}
	}
}

func TestAHungServiceHoldsUpOneCallerBriefly(t *testing.T) {
	arrived := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		close(arrived)
		sendtest.Hang(w, r)
	}))
	defer server.Close()
	h, err := New(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	first := make(chan error)
	go func() { first <- h.Ping(t.Context()) }()
	<-arrived
	if err := h.Ping(t.Context()); err != nil {
		t.Errorf("the second caller waited for the first: %v", err)
	}
	if err := <-first; err == nil || !strings.Contains(err.Error(), "in time") {
		t.Error(err)
	}
}
