package pagerduty

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/sendtest"
	"github.com/ingestguard/ingestguard/alerts/rules"
)

const routingKey = "0123456789abcdef0123456789abcdef"

// received is an event under the names that PagerDuty documents.
type received struct {
	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	DedupKey   string `json:"dedup_key"`
	Payload    struct{ Summary, Source, Severity string }
	Links      []struct{ Href, Text string }
}

// fake follows the documented rules of the Events API.
type fake struct {
	*sendtest.Server
	t *testing.T
	// open has the state of each open incident, and opened the severity of each that there ever was.
	open   map[string]string
	opened []string
	// failAt is the number of a request whose answer is lost after it took effect.
	failAt, count int
}

func newFake(t *testing.T) *fake {
	f := &fake{t: t, open: map[string]string{}}
	f.Server = sendtest.Serve(t, f.answer)
	return f
}

func (f *fake) answer(r sendtest.Request) (int, string) {
	e := sendtest.Decode[received](f.t, r.Body)
	p := e.Payload
	badPayload := p.Summary == "" || len(p.Summary) > 1024 || p.Source == "" || !slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity)
	_, isOpen := f.open[e.DedupKey]
	switch {
	case e.RoutingKey != routingKey:
		return 400, "Invalid routing key"
	case len(r.Body) > 512_000, e.DedupKey == "", len(e.DedupKey) > 255, e.Action == "trigger" && badPayload:
		return 400, `{"status":"invalid event","message":"Event object is invalid"}`
	case e.Action == "trigger" && !isOpen:
		f.open[e.DedupKey], f.opened = p.Severity, append(f.opened, p.Severity)
	case e.Action == "acknowledge" && isOpen:
		f.open[e.DedupKey] = "acknowledged"
	case e.Action == "resolve":
		delete(f.open, e.DedupKey)
	}
	if f.count++; f.count == f.failAt {
		return 502, ""
	}
	return 202, `{"status":"success","message":"Event processed","dedup_key":"` + e.DedupKey + `"}`
}

// start is a newly started agent.
func (f *fake) start() *Destination {
	d, err := New(routingKey+"\n", f.URL)
	if err != nil {
		f.t.Fatal(err)
	}
	return d
}

// tell sends a notification about a group, of which some alerts remain, and returns the receipt.
func (f *fake) tell(thread string, kind alerts.Kind, remaining int, list ...rules.Alert) string {
	f.t.Helper()
	n := sendtest.Notification(kind, list...)
	n.Thread, n.Remaining = thread, remaining
	return sendtest.MustSend(f.t, f.start(), n)
}

func (f *fake) expect(open, opened string) {
	f.t.Helper()
	f.Requests() // Orders this after the handler.
	gotOpen, gotOpened := strings.Join(slices.Sorted(maps.Values(f.open)), " "), strings.Join(f.opened, " ")
	if gotOpen != open || gotOpened != opened {
		f.t.Fatalf("open: %q, want %q; ever opened: %q, want %q", gotOpen, open, gotOpened, opened)
	}
}

func TestEachEscalationPages(t *testing.T) {
	f, low, high := newFake(t), sendtest.Silent("a", warning), sendtest.Silent("a", critical)
	thread := f.tell("", alerts.Firing, 1, low)
	f.tell(thread, alerts.Acknowledged, 1, low)
	f.expect("acknowledged", "warning")
	f.tell(thread, alerts.Escalated, 1, high)
	f.expect("critical", "warning critical")
	f.tell(thread, alerts.Acknowledged, 1, high)
	f.tell(thread, alerts.Eased, 1, low)
	f.expect("acknowledged", "warning critical")
	f.tell(thread, alerts.Escalated, 1, high)
	f.expect("critical", "warning critical critical")
	f.tell(thread, alerts.Recovered, 0, high)
	f.expect("", "warning critical critical")
}

func TestManyAlertsAreOneIncidentUntilTheLastIsOver(t *testing.T) {
	f, high := newFake(t), sendtest.Fleet(1000, critical)
	thread := f.tell("", alerts.Firing, 1000, sendtest.Fleet(1000, warning)...)
	f.tell(thread, alerts.Escalated, 1000, high[:600]...)
	f.tell(thread, alerts.Escalated, 1000, high[600:]...)
	f.tell(thread, alerts.Acknowledged, 1000, high[0])
	f.tell(thread, alerts.Recovered, 1, high[1:]...)
	f.expect("critical", "warning critical")
	f.tell(thread, alerts.Ended, 0, high[0])
	f.expect("", "warning critical")
}

func TestARepeatReopensNothing(t *testing.T) {
	f, alert := newFake(t), sendtest.Silent("a", critical)
	thread := f.tell("", alerts.Firing, 1, alert)
	f.Requests()
	clear(f.open) // A person resolves it.
	f.tell(thread, alerts.Repeated, 1, alert)
	f.expect("", "critical")
}

func TestARepeatMakesUpForAFirstNotificationThatNeverArrived(t *testing.T) {
	f, alert := newFake(t), sendtest.Silent("a", critical)
	f.tell("", alerts.Repeated, 1, alert)
	f.tell("", alerts.Repeated, 1, alert)
	f.expect("critical", "critical")
	f.tell("", alerts.Recovered, 0, alert)
	f.expect("", "critical")
}

func TestKeysTellAgentsAndAlertsApartAndNothingElse(t *testing.T) {
	f := newFake(t)
	n := sendtest.Notification(alerts.Firing, sendtest.Silent("a", critical))
	sendtest.MustSend(t, f.start(), n)
	n.ID, n.Group, n.Alerts[0].Summary, n.Alerts[0].StartsAt = "G2", "G2", "Other numbers.", time.Now()
	sendtest.MustSend(t, f.start(), n)
	f.expect("critical", "critical")
	n.Agent = "other"
	sendtest.MustSend(t, f.start(), n)
	n.Alerts[0].Subject = "b"
	sendtest.MustSend(t, f.start(), n)
	f.expect("critical critical critical", "critical critical critical")
}

func TestARetryDoesNotPageTwice(t *testing.T) {
	for failAt := 2; failAt <= 4; failAt++ {
		f := newFake(t)
		f.failAt = failAt
		n := sendtest.Notification(alerts.Escalated, sendtest.Silent("a", critical))
		n.Thread = f.tell("", alerts.Firing, 1, sendtest.Silent("a", warning))
		d := f.start()
		if _, err := d.Send(t.Context(), n); err == nil {
			t.Fatal("a 502 counted as delivered")
		}
		sendtest.MustSend(t, d, n)
		f.expect("critical", "warning critical")
	}
}

func TestAMergedRecoveryGoesOnWhereTheRateLimitStoppedIt(t *testing.T) {
	f, fleet := newFake(t), sendtest.Fleet(50, warning)
	n := sendtest.Notification(alerts.Recovered, fleet...)
	n.Group = ""
	for i, alert := range fleet {
		n.Merged = append(n.Merged, alerts.Part{Group: fmt.Sprint(i), Thread: f.tell("", alerts.Firing, 1, alert)})
	}
	n.Merged[7].Remaining = 1
	d := f.start()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, finishes := range []bool{false, true} {
		d.pace = rate.NewLimiter(rate.Every(time.Hour), burst)
		if _, err := d.Send(ctx, n); (err == nil) != finishes {
			t.Fatalf("finishes: %v, but %v", finishes, err)
		}
	}
	f.expect("warning", strings.TrimSpace(strings.Repeat("warning ", 50)))
}

func TestATestTriggersAndResolves(t *testing.T) {
	f := newFake(t)
	sendtest.MustSend(t, f.start(), sendtest.Notice(alerts.Test, "A test."))
	f.expect("", "info")
}

func TestTheLargestEventFits(t *testing.T) {
	f, long := newFake(t), strings.Repeat("<", 10_000)
	alert := sendtest.Silent(long, critical)
	alert.Target, alert.Detail = long, long
	f.tell("", alerts.Firing, 1000, slices.Repeat([]rules.Alert{alert}, 1000)...)
	f.expect("critical", "critical")
	if links := sendtest.Decode[received](t, f.Requests()[0].Body).Links; len(links) != 2 || links[0].Href != "https://example.com/runbook#sitesilent" {
		t.Errorf("links: %v", links)
	}
}

func TestAWrongKeyIsNamed(t *testing.T) {
	f := newFake(t)
	if _, err := New("topsecret", f.URL); err == nil || !strings.Contains(err.Error(), "not 32") || strings.Contains(err.Error(), "topsecret") {
		t.Error(err)
	}
	d := f.start()
	d.routingKey = strings.Repeat("x", 32)
	_, err := d.Send(t.Context(), sendtest.Notice(alerts.Test, ""))
	if failure, ok := errors.AsType[*alerts.SendError](err); !ok || !failure.Broken || !failure.Stop {
		t.Errorf("%#v", err)
	}
}

func TestA429WaitsMinutes(t *testing.T) {
	f := &fake{t: t, Server: sendtest.Serve(t, sendtest.Always(429, ""))}
	_, err := f.start().Send(t.Context(), sendtest.Notice(alerts.Test, ""))
	if failure, ok := errors.AsType[*alerts.SendError](err); !ok || failure.RetryAfter < time.Minute {
		t.Errorf("%#v", err)
	}
}
