package webhook

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/alertmanager"
	"github.com/ingestguard/ingestguard/alerts/amtest"
	"github.com/ingestguard/ingestguard/alerts/internal/sendtest"
	"github.com/ingestguard/ingestguard/internal/model"
)

const warning, critical = model.SeverityWarning, model.SeverityCritical

func open(t *testing.T, secret string) (*Destination, *sendtest.Server) {
	t.Helper()
	server := sendtest.Serve(t, sendtest.Always(200, ""))
	d, err := New(server.URL, secret)
	if err != nil {
		t.Fatal(err)
	}
	return d, server
}

func secretOf(size int) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", size)))
}

// comparablePayload is a payload without what must differ between two senders.
func comparablePayload(t *testing.T, body []byte) map[string]any {
	p := sendtest.Decode[map[string]any](t, body)
	alert := p["alerts"].([]any)[0].(map[string]any)
	for _, pairs := range []any{p["commonLabels"], p["commonAnnotations"], alert["labels"], alert["annotations"]} {
		maps.DeleteFunc(pairs.(map[string]any), func(name string, _ any) bool { return name == "agent" || name == "event" })
	}
	for _, key := range []string{"groupKey", "externalURL"} {
		p[key] = fmt.Sprintf("%T", p[key])
	}
	alert["fingerprint"] = len(alert["fingerprint"].(string))
	delete(p, "notification_reason") // Only later versions of Alertmanager send it.
	return p
}

func TestThePayloadIsWhatAlertmanagerPosts(t *testing.T) {
	am := amtest.Start(t)
	through, err := alertmanager.New(am.URL)
	if err != nil {
		t.Fatal(err)
	}
	direct, server := open(t, "")
	alert := sendtest.Silent("a", warning)
	for i, kind := range []alerts.Kind{alerts.Firing, alerts.Recovered} {
		n := sendtest.Notification(kind, alert)
		n.Alerts[0].EndsAt = n.Alerts[0].EndsAt.Truncate(time.Second)
		sendtest.MustSend(t, through, n)
		sendtest.MustSend(t, direct, n)
		theirs := am.AwaitNotification(t, []string{"firing", "resolved"}[i])
		if diff := cmp.Diff(comparablePayload(t, theirs), comparablePayload(t, server.Requests()[i].Body)); diff != "" {
			t.Errorf("%s (-Alertmanager +ours):\n%s", kind, diff)
		}
	}
}

func TestOnlyWhatAllAlertsShareIsCommon(t *testing.T) {
	n := sendtest.Notification(alerts.Acknowledged, sendtest.Fleet(2, warning)...)
	n.By, n.Truncated = "ops", 3
	p := newPayload(n)
	if p.Status != "firing" || p.TruncatedAlerts != 3 || p.CommonLabels["site"] != "" || p.CommonLabels["agent"] != "mon" ||
		p.CommonAnnotations["summary"] != "" || p.CommonAnnotations["acknowledged_by"] != "ops" || p.Alerts[0].Labels["site"] != "s-0" {
		t.Errorf("%+v", p)
	}
}

func TestOnlyTheLastRecoveryClosesTheGroup(t *testing.T) {
	fired := newPayload(sendtest.Notification(alerts.Firing, sendtest.Fleet(2, warning)...))
	early := sendtest.Notification(alerts.Recovered, sendtest.Silent("s-0", critical))
	early.Remaining = 1
	first, last := newPayload(early), newPayload(sendtest.Notification(alerts.Recovered, sendtest.Silent("s-1", warning)))
	if first.GroupKey == fired.GroupKey || last.GroupKey != fired.GroupKey {
		t.Errorf("group keys: %s, %s, %s", fired.GroupKey, first.GroupKey, last.GroupKey)
	}
	if got := first.Alerts[0].Fingerprint; got != fired.Alerts[0].Fingerprint || got == fired.Alerts[1].Fingerprint {
		t.Errorf("fingerprint %s against %+v", got, fired.Alerts)
	}
}

func TestADigestOrTestLeavesNothingOpen(t *testing.T) {
	for kind, name := range map[alerts.Kind]string{alerts.Digest: "IngestguardDigest", alerts.Test: "IngestguardTest"} {
		d, server := open(t, "")
		sendtest.MustSend(t, d, sendtest.Notice(kind, "All is well."))
		p := sendtest.Decode[payload](t, server.Requests()[0].Body)
		if a := p.Alerts[0]; p.Status != "resolved" || a.Status != "resolved" || a.EndsAt.IsZero() || a.EndsAt.After(time.Now()) ||
			a.Labels["alertname"] != name || a.Annotations["description"] != "All is well." {
			t.Errorf("%+v", p)
		}
	}
}

func TestARetryKeepsItsIDAndIsSignedAfresh(t *testing.T) {
	d, server := open(t, "\ufeff"+secretOf(32)+"\r\n")
	n := sendtest.Notification(alerts.Firing, sendtest.Silent("<é>", warning))
	n.ID = "a.b"
	d.now = func() time.Time { return time.Now().Add(-time.Hour) }
	sendtest.MustSend(t, d, n)
	d.now = time.Now
	sendtest.MustSend(t, d, n)

	right, _ := standardwebhooks.NewWebhook(secretOf(32))
	wrong, _ := standardwebhooks.NewWebhook(secretOf(33))
	old, retry := server.Requests()[0], server.Requests()[1]
	if err := right.Verify(retry.Body, retry.Header); err != nil {
		t.Error(err)
	}
	if right.Verify(old.Body, old.Header) == nil || wrong.Verify(retry.Body, retry.Header) == nil {
		t.Error("an old attempt, or another key, passed")
	}
	if old.Header.Get("Webhook-Id") != "a_b" || retry.Header.Get("Webhook-Id") != "a_b" || retry.Header.Get("Content-Type") != "application/json" {
		t.Errorf("headers: %v, then %v", old.Header, retry.Header)
	}
}

func TestASecretMustBeAStandardOne(t *testing.T) {
	for secret, valid := range map[string]bool{
		secretOf(23): false, secretOf(24): true, secretOf(64): true, secretOf(65): false,
		strings.TrimPrefix(secretOf(32), "whsec_"): true, "correct-horse-battery-staple-and-then-some": false, "\n": false,
	} {
		if _, err := New("http://127.0.0.1", secret); (err == nil) != valid || err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("%q: %v", secret, err)
		}
	}
}

func TestOnlyA410MeansStop(t *testing.T) {
	for status, stop := range map[int]bool{410: true, 404: false, 503: false} {
		d, err := New(sendtest.Serve(t, sendtest.Always(status, "")).URL, "")
		if err != nil {
			t.Fatal(err)
		}
		_, err = d.Send(t.Context(), sendtest.Notice(alerts.Test, ""))
		if failure, ok := errors.AsType[*alerts.SendError](err); !ok || failure.Stop != stop {
			t.Errorf("%d: %#v", status, err)
		}
	}
}
