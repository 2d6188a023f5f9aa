package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/store"
)

func TestDeadReceiverDelaysNobodyAndIsReportedToTheOthers(t *testing.T) {
	dead, healthy := &inbox{refusal: errHang}, &inbox{}
	inBubble(t, sendingTo(dead, healthy), func(t *testing.T, r *rig) {
		r.run(3, dire())
		healthy.got(t, "HeadroomLow critical firing")
		r.run(10, dire())
		healthy.got(t, "DeliveryFailing warning firing")
		r.restart()
		r.run(300, dire())
		healthy.unread()
		if failed := r.Failed(); len(failed) != 1 || failed[0].GivenUp != "" || failed[0].Attempts < 100 || r.Health().Stuck {
			t.Errorf("repeats piled up, or the page was let go: %+v; %+v", failed, r.Health())
		}
		must(r.Acknowledge(alerts.AckRequest{Match: where("alertname=*")}, time.Now()))
		healthy.unread()
		dead.answers(nil)
		r.run(5, dire())
		page := dead.got(t, "HeadroomLow critical firing", "HeadroomLow critical acknowledged")[0]
		healthy.got(t, "DeliveryFailing critical recovered")
		if first := dead.tried()[0]; first.ID != page.ID {
			t.Errorf("the id went from %s to %s", first.ID, page.ID)
		}
	})
}

func TestRetryAfterOutlastsARestartAndAReloadButNotARetry(t *testing.T) {
	b := &inbox{refusal: &alerts.SendError{Reason: "429", RetryAfter: 10 * time.Minute}}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		r.run(3, dire())
		r.restart()
		r.reload(r.settings.Receivers...)
		if r.run(9, dire()); len(b.tried()) != 1 || !r.Health().Stuck {
			t.Errorf("%d attempts in the pause; %+v", len(b.tried()), r.Health())
		}
		if r.run(1, dire()); len(b.tried()) != 2 {
			t.Errorf("%d attempts after the pause", len(b.tried()))
		}
		b.answers(nil)
		must(r.Retry(alerts.RetryRequest{All: true}))
		b.got(t, "HeadroomLow critical firing")
		if r.Health().Stuck {
			t.Error("still stuck")
		}
	})
}

func TestRetrySaysOnlyWhatIsStillTrue(t *testing.T) {
	b := &inbox{refusal: &alerts.SendError{Reason: "400", BadMessage: true}}
	inBubble(t, withoutFleetRule(sendingTo(b)), func(t *testing.T, r *rig) {
		// s-0 stays silent, s-1 comes back and goes again, and s-2 and s-3 come back for good.
		for _, silent := range []int{2, 4, 2, 1, 2, 2} {
			r.run(1, fleet(silent, 9))
		}
		r.restart()
		failed := r.Failed()
		if len(failed) != 5 || failed[0].GivenUp == "" || failed[0].Attempts != 1 || failed[0].LastError != "400" {
			t.Fatalf("%+v", failed)
		}
		b.answers(nil)
		must(r.Retry(alerts.RetryRequest{IDs: []string{failed[0].ID[:8]}}))
		if n := b.got(t, "SiteSilent warning firing")[0]; n.ID != failed[0].ID || n.Alerts[0].Subject != "s-0" || n.Remaining != 1 {
			t.Errorf("%+v", n)
		}
		result := must(r.Retry(alerts.RetryRequest{All: true}))
		b.got(t, "SiteSilent warning recovered x2", "SiteSilent warning firing")
		if len(result.Queued) != 2 || len(result.Outdated) != 2 || len(r.Failed()) > 0 {
			t.Errorf("%+v; left %+v", result, r.Failed())
		}
	})
}

func TestRemovedReceiverKeepsItsResolveForAWeek(t *testing.T) {
	b := &inbox{}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		resolveWhileRemoved := func() {
			r.run(3, dire())
			b.got(t, "HeadroomLow critical firing")
			r.reload()
			r.run(3, ample())
			r.restart()
			if result := must(r.Retry(alerts.RetryRequest{All: true})); len(result.NoReceiver) != 1 {
				t.Fatalf("%+v", result)
			}
			r.reload(sendingTo(b).Receivers...)
		}
		resolveWhileRemoved()
		must(r.Retry(alerts.RetryRequest{All: true}))
		b.got(t, "HeadroomLow critical recovered")

		resolveWhileRemoved()
		time.Sleep(7*24*time.Hour + 2*time.Minute)
		if health := r.Health().Receivers[0]; health.GivenUp != 0 || health.Dropped != 1 {
			t.Errorf("after a week: %+v", health)
		}
	})
}

func TestBrokenDestinationKeepsTryingItsNewestMessage(t *testing.T) {
	b := &inbox{refusal: &alerts.SendError{Reason: "404", Broken: true}}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		r.run(3, dire())
		r.run(59, ample())
		if health := r.Health().Receivers[0]; health.Pending != 2 {
			t.Errorf("within the hour: %+v", health)
		}
		r.run(10, ample())
		b.answers(nil)
		r.run(2, ample())
		b.got(t, "HeadroomLow critical recovered")
		if failed := r.Failed(); len(failed) != 1 || failed[0].Kind != alerts.Firing {
			t.Errorf("%+v", failed)
		}
	})
}

func TestReceiverThatSaysStopGetsNothingUntilSomebodyActs(t *testing.T) {
	b := &inbox{refusal: &alerts.SendError{Reason: "410", Broken: true, Stop: true}}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		r.run(3, dire())
		r.run(100, ample())
		if failed := r.Failed(); len(b.tried()) != 1 || len(failed) != 2 || !failed[1].Held || !r.Health().Stuck {
			t.Errorf("%d attempts; %+v; %+v", len(b.tried()), failed, r.Health())
		}
		if discarded := must(r.Discard(nil)); len(discarded) > 0 {
			t.Errorf("discarded %+v, which still waited", discarded)
		}
		must(r.Retry(alerts.RetryRequest{All: true}))
		if r.run(5, ample()); len(b.tried()) != 2 {
			t.Errorf("%d attempts after a retry", len(b.tried()))
		}
		b.answers(nil)
		r.reload(r.settings.Receivers...)
		b.got(t, "HeadroomLow critical firing", "HeadroomLow critical recovered")
	})
}

func TestFullOutboxKeepsPages(t *testing.T) {
	b := &inbox{refusal: errors.New("down")}
	settings := sendingTo(b)
	settings.Receivers[0].Digest = true
	inBubble(t, settings, func(t *testing.T, r *rig) {
		r.run(3, dire())
		for day := range 2005 {
			r.Announce(fmt.Sprint(day), "digest", "")
		}
		health, page := r.Health().Receivers[0], r.Failed()[0]
		if health.Pending != 1000 || health.GivenUp != 1000 || health.Dropped != 6 || page.Alert != rules.HeadroomLow || page.GivenUp != "" {
			t.Errorf("%+v; %+v", health, page)
		}
		if saved := must(r.disk.LoadAlerts()); len(saved.Outbox) != 2000 || len(saved.Announced) != 400 {
			t.Errorf("saved %d notifications and %d keys", len(saved.Outbox), len(saved.Announced))
		}
	})
}

func TestEachKeyIsAnnouncedOnce(t *testing.T) {
	reader, pager := &inbox{}, &inbox{}
	settings := sendingTo(reader, pager)
	settings.Receivers[0].Digest = true
	inBubble(t, settings, func(t *testing.T, r *rig) {
		for _, day := range []string{"Sunday", "Monday", "Monday", "Sunday"} {
			r.Announce(day, day, "All is well.")
			r.restart()
		}
		reader.got(t, "digest Sunday", "digest Monday")
		pager.got(t)
	})
}

func TestTestGivesEachReceiversResult(t *testing.T) {
	healthy := &inbox{}
	inBubble(t, sendingTo(&inbox{refusal: errHang}, healthy, &inbox{refusal: errHang}), func(t *testing.T, r *rig) {
		start := time.Now()
		results := must(r.Test(t.Context(), ""))
		if results[0].Error == "" || results[1] != (alerts.TestResult{Receiver: "r1"}) || time.Since(start) != 15*time.Second {
			t.Errorf("after %s: %+v", time.Since(start), results)
		}
		if results = must(r.Test(t.Context(), "r1")); len(results) != 1 || len(r.Failed()) > 0 {
			t.Errorf("%+v; %+v", results, r.Failed())
		}
		healthy.got(t, "test Test from ingestguard", "test Test from ingestguard")
	})
}

func TestAlertsOutliveTheDisk(t *testing.T) {
	b := &inbox{}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		r.run(3, tight())
		r.disk.onWrite(func(alerts.State) error { return errors.New("disk full") })
		r.run(3, ample())
		r.run(1, fleet(1, 9))
		b.got(t, "HeadroomLow warning firing", "HeadroomLow warning recovered", "SiteSilent warning firing")
		if !r.Health().Unsaved {
			t.Error("the failure is not reported")
		}
		r.disk.onWrite(nil)
		r.run(1, fleet(1, 9))
		r.restart()
		if firing := r.run(5, fleet(1, 9)); len(firing) != 1 || r.Health().Unsaved {
			t.Errorf("%+v; %+v", firing, r.Health())
		}
		b.got(t)
	})
}

func TestSlowDiskHoldsBackItsMessageButNoOtherTarget(t *testing.T) {
	b := &inbox{}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		written := make(chan error)
		r.disk.onWrite(func(alerts.State) error { return <-written })
		go r.Evaluate(fleet(1, 9))
		b.got(t)
		other := ample()
		other.Name = "other"
		r.Evaluate(other)
		r.reload(r.settings.Receivers...) // This wakes the sender.
		b.got(t)
		close(written)
		b.got(t, "SiteSilent warning firing")
	})
}

func TestOnlyChangesAreWritten(t *testing.T) {
	inBubble(t, withoutFleetRule(sendingTo(&inbox{})), func(t *testing.T, r *rig) {
		var written []int
		r.disk.onWrite(func(changes alerts.State) error {
			written = append(written, len(changes.Alerts))
			return nil
		})
		for _, silent := range []int{0, 100, 100, 100, 101, 101} {
			r.run(1, fleet(silent, 1000))
		}
		// Each change is followed by the note of its delivery.
		if !slices.Equal(written, []int{100, 0, 1, 0}) {
			t.Errorf("wrote %v alerts", written)
		}
	})
}

// Whatever happens on the way, a receiver hears of an alert before anything else
// about it, and in the end of its close.
func TestEveryStoryIsToldInOrderAndToItsEnd(t *testing.T) {
	inboxes := []*inbox{{}, {}}
	settings := sendingTo(inboxes[0], inboxes[1])
	settings.Receivers[1].Severities = []model.Severity{model.SeverityCritical}
	inBubble(t, settings, func(t *testing.T, r *rig) {
		random := rand.New(rand.NewPCG(1, 2))
		matchers := []string{"alertname=*", "site=s-1*", "severity=critical"}
		for range 400 {
			switch b, match := inboxes[random.IntN(2)], where(matchers[random.IntN(3)]); random.IntN(8) {
			case 0:
				r.restart()
			case 1:
				b.answers(errors.New("down"))
			case 2, 3:
				b.answers(nil)
			case 4:
				must(r.Silence(alerts.SilenceRequest{Match: match, Until: time.Now().Add(10 * time.Minute)}))
			case 5:
				_, _ = r.Acknowledge(alerts.AckRequest{Match: match}, time.Now()) // It may match nothing.
			}
			snapshot := fleet(random.IntN(20), 20)
			snapshot.Headroom = using(0.5 + random.Float64()/2).Headroom
			r.run(1+random.IntN(12), snapshot)
		}
		calm := fleet(0, 20)
		calm.Headroom = ample().Headroom
		inboxes[0].answers(nil)
		inboxes[1].answers(nil)
		r.run(30, calm)
		kinds := map[alerts.Kind]bool{}
		for _, b := range inboxes {
			replayStory(t, b.unread(), kinds)
		}
		if len(kinds) != 6 {
			t.Errorf("the samples reached only %v", kinds)
		}
	})
}

func replayStory(t *testing.T, story []alerts.Notification, kinds map[alerts.Kind]bool) {
	groups, sizes, seen := map[rules.Key]string{}, map[string]int{}, map[string]bool{}
	for _, n := range story {
		if seen[n.ID] {
			continue
		}
		seen[n.ID], kinds[n.Kind] = true, true
		for _, a := range n.Alerts {
			switch group, open := groups[a.Key]; {
			case open == (n.Kind == alerts.Firing):
				t.Fatalf("%s of %+v is out of order", n.Kind, a.Key)
			case !open:
				groups[a.Key] = n.ID
				sizes[n.ID]++
			case n.Kind.Closes():
				delete(groups, a.Key)
				sizes[group]--
			}
		}
		for _, part := range n.Parts() {
			if size, known := sizes[part.Group]; !known || part.Remaining != size {
				t.Fatalf("%+v, but the receiver knows of %d", part, size)
			}
		}
	}
	if len(groups) > 0 {
		t.Errorf("never closed: %v", groups)
	}
}

func BenchmarkEvaluate(b *testing.B) {
	stopped, stop := context.WithCancel(b.Context())
	stop()
	for _, size := range []int{10_000, 100_000} {
		live, silent := fleet(0, size), fleet(size, size)
		for _, c := range []struct {
			name             string
			settings         alerts.Settings
			before, measured *model.Snapshot
		}{
			{"live", sendingTo(&inbox{}), nil, live},
			{"silent", sendingTo(&inbox{}), nil, silent},
			{"going-silent", sendingTo(&inbox{}), live, silent},
			{"coming-back", sendingTo(&inbox{}), silent, live},
			{"going-silent-uncovered", withoutFleetRule(sendingTo(&inbox{})), live, silent},
		} {
			b.Run(fmt.Sprint(size, "/", c.name), func(b *testing.B) {
				state := must(store.Open(b.TempDir()))
				defer state.Close()
				m := must(alerts.NewManager(c.settings, state, slog.New(slog.DiscardHandler)))
				m.Evaluate(c.measured)
				b.ReportAllocs()
				for b.Loop() {
					if c.before != nil {
						b.StopTimer()
						m.Evaluate(c.before)
						m.Evaluate(c.before) // FleetSilent takes two samples to end.
						// A Run that is told to stop first sends and saves what is left.
						if err := m.Run(stopped); err != nil {
							b.Fatal(err)
						}
						b.StartTimer()
					}
					m.Evaluate(c.measured)
				}
			})
		}
	}
}
