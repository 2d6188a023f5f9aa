package slack

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/time/rate"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/sendtest"
	"github.com/ingestguard/ingestguard/alerts/rules"
)

// workspace is a bot with a fake of Slack's Web API, in which #ops has the id C1.
type workspace struct {
	*Bot
	t      *testing.T
	server *sendtest.Server
	seen   int
}

// newWorkspace has refuse give the error code for a call, or nothing.
func newWorkspace(t *testing.T, refuse func(method string, form url.Values) string) *workspace {
	messages := 0
	server := sendtest.Serve(t, func(r sendtest.Request) (int, string) {
		form, _ := url.ParseQuery(string(r.Body))
		method, ts := strings.TrimPrefix(r.Path, "/api/"), form.Get("ts")
		code := refuse(method, form)
		if form.Get("token") != "xoxb-1" {
			code = "invalid_auth"
		}
		if code != "" {
			return 200, fmt.Sprintf(`{"ok":false,"error":%q}`, code)
		}
		if form.Get("parse") != "none" || form.Has("link_names") {
			t.Errorf("names may be read as mentions: %v", form)
		}
		checkInert(t, posted{Text: form.Get("text"), Blocks: sendtest.Decode[[]block](t, []byte(form.Get("blocks")))})
		if method == "chat.postMessage" {
			messages++
			ts = fmt.Sprint(messages, ".0")
		}
		return 200, fmt.Sprintf(`{"ok":true,"channel":"C1","ts":%q,"message":{"text":%q}}`, ts, strings.Repeat("x", 5000))
	})
	bot, err := NewBot("xoxb-1\n", "#ops", server.URL+"/api")
	if err != nil {
		t.Fatal(err)
	}
	bot.pace.SetLimit(rate.Inf)
	return &workspace{Bot: bot, t: t, server: server}
}

func refuseNothing(string, url.Values) string { return "" }

// expect checks the calls since it was last called, and returns the text of the last.
func (w *workspace) expect(want ...string) (text string) {
	w.t.Helper()
	var got []string
	requests := w.server.Requests()
	for _, r := range requests[w.seen:] {
		form, _ := url.ParseQuery(string(r.Body))
		verb := "post"
		switch {
		case r.Path == "/api/chat.update":
			verb = "edit"
		case form.Get("reply_broadcast") == "true":
			verb = "broadcast"
		case form.Has("thread_ts"):
			verb = "reply"
		}
		text = form.Get("text")
		state, _, _ := strings.Cut(text[strings.Index(text, " ")+1:], ":")
		got = append(got, fmt.Sprintf("%s %s/%s %s", verb, form.Get("channel"), cmp.Or(form.Get("ts"), form.Get("thread_ts")), state))
	}
	w.seen = len(requests)
	if !slices.Equal(got, want) {
		w.t.Fatalf("got %q, want %q", got, want)
	}
	return text
}

func (w *workspace) tell(thread string, kind alerts.Kind, remaining int, list ...rules.Alert) string {
	w.t.Helper()
	n := sendtest.Notification(kind, list...)
	n.Thread, n.Remaining = thread, remaining
	return sendtest.MustSend(w.t, w, n)
}

func TestAnAlertsLifeIsOneThread(t *testing.T) {
	w, low, high := newWorkspace(t, refuseNothing), sendtest.Silent("<!channel>", warning), sendtest.Silent("<!channel>", critical)
	high.Summary = "Worse."
	thread := w.tell("", alerts.Firing, 1, low)
	w.expect("post #ops/ Warning")
	w.tell(thread, alerts.Repeated, 1, low)
	w.expect("reply C1/1.0 Still a warning")
	w.tell(thread, alerts.Escalated, 1, high)
	w.expect("broadcast C1/1.0 Now critical", "edit C1/1.0 Now critical")
	w.tell(thread, alerts.Acknowledged, 1, high)
	w.expect("reply C1/1.0 Acknowledged", "edit C1/1.0 Acknowledged")
	w.tell(thread, alerts.Eased, 1, low)
	w.expect("reply C1/1.0 Now a warning", "edit C1/1.0 Now a warning")
	w.tell(thread, alerts.Recovered, 0, high)
	if parent := w.expect("reply C1/1.0 Resolved", "edit C1/1.0 Resolved"); !strings.Contains(parent, "At first: Site &lt;!channel&gt; is silent.") {
		t.Errorf("the edit erased what was wrong:\n%s", parent)
	}
}

func TestAParentTurnsGreenOnlyWithTheLastRecovery(t *testing.T) {
	w, fleet := newWorkspace(t, refuseNothing), sendtest.Fleet(3, warning)
	first, second := w.tell("", alerts.Firing, 2, fleet[:2]...), w.tell("", alerts.Firing, 1, fleet[2])
	w.tell(first, alerts.Acknowledged, 2, fleet[0])
	w.expect("post #ops/ Warning", "post #ops/ Warning", "reply C1/1.0 Acknowledged")

	merged := sendtest.Notification(alerts.Recovered, fleet[1:]...)
	merged.Group, merged.Merged = "", []alerts.Part{{Group: "G1", Thread: first, Remaining: 1}, {Group: "G2", Thread: second}}
	sendtest.MustSend(t, w, merged)
	w.expect("post #ops/ Resolved", "edit C1/2.0 Resolved")
	w.tell(first, alerts.Recovered, 0, fleet[0])
	w.expect("reply C1/1.0 Resolved", "edit C1/1.0 Resolved")
}

func TestAFailedEditDoesNotRepeatTheReply(t *testing.T) {
	w := newWorkspace(t, func(method string, _ url.Values) string {
		return map[string]string{"chat.update": "fatal_error"}[method]
	})
	alert := sendtest.Silent("a", warning)
	w.tell(w.tell("", alerts.Firing, 1, alert), alerts.Recovered, 0, alert)
	w.expect("post #ops/ Warning", "reply C1/1.0 Resolved", "edit C1/1.0 Resolved")
}

func TestNewsWithoutAThreadGoesToTheChannel(t *testing.T) {
	w := newWorkspace(t, func(_ string, form url.Values) string {
		return map[string]string{"OLD": "is_archived"}[form.Get("channel")]
	})
	alert := sendtest.Silent("a", critical)
	w.tell("another destination's receipt", alerts.Escalated, 1, alert)
	w.expect("post #ops/ Now critical")
	w.tell(`{"channel":"OLD","ts":"9.0"}`, alerts.Repeated, 1, alert)
	w.expect("reply OLD/9.0 Still critical", "post #ops/ Still critical")
}

func TestErrorCodesSayHowToGoOn(t *testing.T) {
	for code, want := range map[string]struct {
		bad, broken bool
		calls       int
	}{
		"invalid_blocks": {bad: true, calls: 2}, "msg_too_long": {bad: true, calls: 2},
		"not_in_channel": {broken: true, calls: 1}, "missing_scope": {broken: true, calls: 1}, "restricted_action": {broken: true, calls: 1},
		"ratelimited": {calls: 1}, "fatal_error": {calls: 1},
	} {
		w := newWorkspace(t, func(string, url.Values) string { return code })
		_, err := w.Send(t.Context(), sendtest.Notice(alerts.Test, ""))
		if failure, ok := errors.AsType[*alerts.SendError](err); !ok || failure.BadMessage != want.bad || failure.Broken != want.broken ||
			!strings.Contains(failure.Reason, code) || len(w.server.Requests()) != want.calls {
			t.Errorf("%s: %#v after %d calls", code, err, len(w.server.Requests()))
		}
	}
}

func TestAReplyWithoutATimestampIsNotDelivery(t *testing.T) {
	bot, err := NewBot("xoxb-1", "#ops", sendtest.Serve(t, sendtest.Always(200, "{}")).URL)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := bot.Send(t.Context(), sendtest.Notice(alerts.Test, "")); err == nil {
		t.Error("counted as delivered")
	}
}
