package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// unreliable is a webhook that fails half of its requests in one way, until it is mended.
type unreliable struct {
	fail func(http.ResponseWriter, *http.Request)

	mu     sync.Mutex
	random *rand.Rand
	mended bool
	// ids holds the id under which each event was first offered.
	ids              map[faultEvent]string
	accepted         []faultEvent
	requests, failed int
}

type faultEvent struct{ fault, status string }

func (u *unreliable) serve(t *testing.T) string {
	u.random, u.ids = rand.New(rand.NewPCG(1, 1)), map[faultEvent]string{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var payload struct {
			Alerts []struct {
				Status string
				Labels struct{ Fault string }
			}
		}
		// The agent may be killed in the middle of a request.
		if body, err := io.ReadAll(r.Body); err != nil || json.Unmarshal(body, &payload) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		u.mu.Lock()
		fails := !u.mended && u.random.IntN(2) == 0
		for _, alert := range payload.Alerts {
			event, id := faultEvent{alert.Labels.Fault, alert.Status}, r.Header.Get("Webhook-Id")
			if event.fault == "" {
				continue
			}
			if first, offered := u.ids[event]; offered && first != id {
				t.Errorf("%v was sent as %s, and again as %s", event, first, id)
			}
			if u.ids[event] = id; !fails {
				u.accepted = append(u.accepted, event)
			}
		}
		if u.requests++; fails {
			u.failed++
		}
		u.mu.Unlock()
		if fails {
			u.fail(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// hasAll reports whether each fault has been accepted as firing, and after that as resolved.
func (u *unreliable) hasAll(faults int) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	for fault := range faults {
		id := strconv.Itoa(fault)
		if fired := slices.Index(u.accepted, faultEvent{id, "firing"}); fired < 0 || slices.Index(u.accepted, faultEvent{id, "resolved"}) < fired {
			return false
		}
	}
	return true
}

func TestNoNotificationIsLostToKills(t *testing.T) {
	t.Parallel()
	const kills = 50
	server := pgtest.Start(t, pgtest.PG18)
	server.CreateReadings(t)
	server.Exec(t, "CREATE TABLE faults (fault int)")
	config := fmt.Sprintf(`
interval: 100ms
repeat: {warning: never, critical: never}
targets:
  - name: plant
    dsn: %s
    sql_rules:
      - {name: Fault, sql: "SELECT fault, 1 AS value FROM faults", warn_above: 0, for: 0s, clear_after: 0s}
receivers:
`, server.CreateMonitor(t))
	destinations := map[string]*unreliable{
		"hangs":   {fail: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
		"refuses": {fail: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
		"resets":  {fail: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		"limits": {fail: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}},
	}
	for name, destination := range destinations {
		config += fmt.Sprintf("  - {name: %s, webhook: {url: %q}}\n", name, destination.serve(t))
	}
	agent := program().Start(t, "--config", writeFile(t, config))

	random := rand.New(rand.NewPCG(2, 2))
	for fault := range kills {
		server.Exec(t, fmt.Sprintf("INSERT INTO faults VALUES (%d); DELETE FROM faults WHERE fault < %d - 1", fault, fault))
		// The kill falls anywhere: before the sample, within it, or during delivery.
		<-time.After(time.Duration(random.IntN(250)) * time.Millisecond)
		agent.Kill()
		agent.Start(t)
		agent.Await(t, "the fault to be seen", func(s *model.Snapshot) bool {
			return slices.ContainsFunc(s.SQLResults[0].Rows, func(row model.SQLRow) bool { return row.Labels[0].Value == strconv.Itoa(fault) })
		})
	}
	server.Exec(t, "TRUNCATE faults")
	for _, destination := range destinations {
		destination.mu.Lock()
		destination.mended = true
		destination.mu.Unlock()
	}
	agent.Kill()
	agent.Start(t)
	for name, destination := range destinations {
		pgtest.Eventually(t, "every notification at the one that "+name, func() bool { return destination.hasAll(kills) })
	}
	agent.Stop(t)
	for name, d := range destinations {
		if t.Logf("%s: %d of %d requests failed; %d events were accepted, of %d different", name, d.failed, d.requests, len(d.accepted), len(d.ids)); d.failed == 0 {
			t.Errorf("the one that %s never did", name)
		}
	}
}
