package alertmanager

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/amtest"
	"github.com/ingestguard/ingestguard/alerts/internal/amformat"
	"github.com/ingestguard/ingestguard/alerts/internal/sendtest"
	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
)

const warning, critical = model.SeverityWarning, model.SeverityCritical

func open(t *testing.T, urls ...string) *Destination {
	t.Helper()
	d, err := New(urls...)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func mustSync(t *testing.T, d *Destination, validFor time.Duration, firing ...rules.Alert) {
	t.Helper()
	if err := d.Sync(t.Context(), firing, sendtest.Links(), validFor); err != nil {
		t.Fatal(err)
	}
}

func expectFiring(t *testing.T, am *amtest.Alertmanager, want ...string) {
	t.Helper()
	var got []string
	for _, alert := range am.Firing(t) {
		got = append(got, alert.Labels["site"]+" "+alert.Labels["severity"])
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Fatalf("firing: %q, want %q", got, want)
	}
}

func TestOnlyTheCurrentSeverityFires(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		am := amtest.Start(t)
		d := open(t, am.URL)
		step := func(kind alerts.Kind, severity model.Severity, want ...string) {
			t.Helper()
			if restarts {
				d = open(t, am.URL)
			}
			sendtest.MustSend(t, d, sendtest.Notification(kind, sendtest.Silent("a", severity)))
			expectFiring(t, am, want...)
		}
		step(alerts.Firing, warning, "a warning")
		am.AwaitNotification(t, "firing")
		step(alerts.Acknowledged, critical, "a warning") // It escalated under a silence.
		step(alerts.Escalated, critical, "a critical")
		step(alerts.Acknowledged, critical, "a critical")
		step(alerts.Eased, warning, "a warning")
		step(alerts.Recovered, critical)
		am.AwaitNotification(t, "resolved")
		step(alerts.Firing, warning, "a warning")
	}
}

func TestSyncIsTheWholeState(t *testing.T) {
	am := amtest.Start(t)
	d := open(t, am.URL+"/api/v2/alerts/")
	mustSync(t, d, time.Hour)
	mustSync(t, d, time.Hour, sendtest.Fleet(1200, warning)...)
	if got := len(am.Firing(t)); got != 1200 {
		t.Fatalf("%d alerts fire", got)
	}
	mustSync(t, d, time.Hour, sendtest.Silent("s-1", critical), sendtest.Silent("s-2", warning))
	expectFiring(t, am, "s-1 critical", "s-2 warning")
	for _, alert := range am.Firing(t) {
		if left := time.Until(alert.EndsAt); left < 50*time.Minute || left > time.Hour+time.Second {
			t.Errorf("it ends in %s", left)
		}
	}
}

func TestTwoAgentsAlertsMerge(t *testing.T) {
	am := amtest.Start(t)
	const name = "\"é\" <!channel>\\x00"
	for _, agent := range []string{"one", "two"} {
		n := sendtest.Notification(alerts.Firing, sendtest.Silent(name, warning))
		n.Agent, n.Alerts[0].Summary = agent, "Seen by "+agent
		sendtest.MustSend(t, open(t, am.URL), n)
	}
	expectFiring(t, am, name+" warning")
	want := amformat.Pairs{
		"summary": "Seen by two", "advice": "Call " + name + ".",
		"runbook_url": "https://example.com/runbook#sitesilent", "dashboard_url": sendtest.Links().Dashboard,
	}
	if diff := cmp.Diff(want, am.Firing(t)[0].Annotations); diff != "" {
		t.Error(diff)
	}
}

func TestEveryMemberIsToldAndOneIsEnough(t *testing.T) {
	first, second := amtest.Start(t), amtest.Start(t)
	hung := httptest.NewServer(http.HandlerFunc(sendtest.Hang))
	defer hung.Close()
	down := sendtest.Serve(t, sendtest.Always(503, ""))
	sendtest.MustSend(t, open(t, hung.URL, first.URL, down.URL, second.URL), sendtest.Notification(alerts.Firing, sendtest.Silent("a", warning)))
	expectFiring(t, first, "a warning")
	expectFiring(t, second, "a warning")

	_, err := open(t, first.URL, down.URL).Send(t.Context(), sendtest.Notice(alerts.Test, ""))
	if err == nil || !strings.Contains(err.Error(), "Alertmanager 2 of 2") {
		t.Errorf("a test hid a member that is down: %v", err)
	}
}

func TestAWrongPasswordIsBrokenUnlessAnotherMemberMayRecover(t *testing.T) {
	wrong := strings.Replace(amtest.Start(t).URL, "p%40ss", "guess", 1)
	down := sendtest.Serve(t, sendtest.Always(503, ""))
	for _, urls := range [][]string{{wrong}, {wrong, down.URL}} {
		err := open(t, urls...).Sync(t.Context(), nil, alerts.Links{}, time.Minute)
		if failure, ok := errors.AsType[*alerts.SendError](err); !ok || failure.Broken != (len(urls) == 1) || !strings.Contains(failure.Reason, "401") {
			t.Errorf("%d members: %#v", len(urls), err)
		}
	}
}

func TestATestIsPassedOnAndEndsByItself(t *testing.T) {
	am := amtest.Start(t)
	sendtest.MustSend(t, open(t, am.URL), sendtest.Notice(alerts.Test, "A test."))
	if body := am.AwaitNotification(t, "firing"); !strings.Contains(string(body), "IngestguardTest") {
		t.Errorf("%s", body)
	}
	if left := time.Until(am.Firing(t)[0].EndsAt); left > testLasts+time.Second {
		t.Errorf("it ends in %s", left)
	}
}

func TestAnInvalidAlertHoldsBackNoOther(t *testing.T) {
	am := amtest.Start(t)
	n := sendtest.Notification(alerts.Firing, sendtest.Fleet(batchSize+1, warning)...)
	n.Alerts[0].Extra = []model.Label{{Name: "", Value: "dropped"}, {Name: "not a name", Value: "x"}}
	_, err := open(t, am.URL).Send(t.Context(), n)
	// Later versions of Alertmanager take any name.
	if failure, ok := errors.AsType[*alerts.SendError](err); ok && !failure.BadMessage || len(am.Firing(t)) < batchSize {
		t.Errorf("%d fire: %#v", len(am.Firing(t)), err)
	}
}

func TestARecoveryIsPostedAgainForFiveMinutes(t *testing.T) {
	l, now, alert := newLedger(), time.Now(), sendtest.Silent("a", warning)
	l.apply(sendtest.Notification(alerts.Firing, alert), now)
	over := sendtest.Notification(alerts.Recovered, alert)
	for _, posted := range [][]amformat.Alert{
		l.apply(over, now), l.apply(over, now.Add(time.Second)), l.replace(nil, over.Links, time.Minute, now.Add(4*time.Minute)),
	} {
		if len(posted) != 1 || !posted[0].EndsAt.Equal(over.At) {
			t.Errorf("posted %+v", posted)
		}
	}
	if posted := l.replace(nil, over.Links, time.Minute, now.Add(6*time.Minute)); len(posted) != 0 {
		t.Errorf("still posted: %+v", posted)
	}
}
