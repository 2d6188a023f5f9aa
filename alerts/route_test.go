package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/schedule"
)

func TestWhoeverWasToldHearsTheRest(t *testing.T) {
	chat, pager, elsewhere := &inbox{}, &inbox{}, &inbox{}
	settings := sendingTo(chat, pager, elsewhere)
	settings.Receivers[1].Severities = []model.Severity{model.SeverityCritical}
	settings.Receivers[2].Match = where("target=other")
	inBubble(t, settings, func(t *testing.T, r *rig) {
		r.run(3, tight())
		chat.got(t, "HeadroomLow warning firing")
		pager.got(t)
		id := r.run(3, dire())[0].ID
		r.restart()
		must(r.Acknowledge(alerts.AckRequest{IDs: []string{id}, By: "on-call"}, time.Now()))
		r.run(3, tight())
		r.run(3, ample())
		rest := []string{"HeadroomLow critical acknowledged", "HeadroomLow warning eased", "HeadroomLow critical recovered"}
		chat.got(t, append([]string{"HeadroomLow critical escalated"}, rest...)...)
		page := pager.got(t, append([]string{"HeadroomLow critical firing"}, rest...)...)
		for _, n := range page[1:] {
			if n.Group != page[0].ID || n.Thread != "thread of "+page[0].ID || (n.Remaining == 0) != n.Kind.Closes() {
				t.Errorf("%s does not follow %s: %+v", n.Kind, page[0].ID, n)
			}
		}
		if page[1].By != "on-call" {
			t.Errorf("acknowledged by %q", page[1].By)
		}
		r.run(3, tight())
		r.run(3, ample())
		pager.got(t)
		elsewhere.got(t)
		if left := must(r.disk.LoadAlerts()); len(left.Alerts)+len(left.Outbox) > 0 {
			t.Errorf("left behind: %+v", left)
		}
		r.run(1, ample())
		if left := must(r.disk.LoadAlerts()).Threads; len(left) > 0 {
			t.Errorf("threads left behind: %v", left)
		}
	})
}

func TestRepeatsUntilAcknowledgedAndAgainAfterEscalation(t *testing.T) {
	b := &inbox{}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		r.run(3+239, tight())
		b.got(t, "HeadroomLow warning firing")
		r.restart()
		r.run(1, tight())
		b.got(t, "HeadroomLow warning repeated")
		for range 2 {
			must(r.Acknowledge(alerts.AckRequest{Match: where("alertname=Head*"), By: "on-call"}, time.Now()))
		}
		r.restart()
		if firing := r.run(500, tight()); !firing[0].Acknowledged || r.List().Alerts[0].Acknowledged.By != "on-call" {
			t.Errorf("not acknowledged: %+v", firing)
		}
		b.got(t, "HeadroomLow warning acknowledged")
		r.run(3+60, dire())
		b.got(t, "HeadroomLow critical escalated", "HeadroomLow critical repeated", "HeadroomLow critical repeated")
		r.settings.RepeatCritical = math.MaxInt64
		r.restart()
		r.run(500, dire())
		b.got(t)
	})
}

func TestSitesThatFellSilentOneByOneAreRepeatedAndRecoverTogether(t *testing.T) {
	b := &inbox{}
	inBubble(t, withoutFleetRule(sendingTo(b)), func(t *testing.T, r *rig) {
		for silent := range 50 {
			r.run(1, fleet(2*silent+2, 100))
		}
		first := b.unread()
		r.run(300, fleet(100, 100))
		b.got(t, "SiteSilent warning repeated x100")

		r.run(1, fleet(97, 100))
		few := b.got(t, "SiteSilent warning recovered", "SiteSilent warning recovered x2")
		if few[0].Group != first[48].ID || few[0].Remaining != 1 || few[1].Group != first[49].ID || few[1].Remaining != 0 {
			t.Errorf("two groups: %+v", few)
		}
		r.run(1, fleet(0, 100))
		parts := b.got(t, "SiteSilent warning recovered x97")[0].Parts()
		for _, n := range first[:49] {
			if !slices.Contains(parts, alerts.Part{Group: n.ID, Thread: "thread of " + n.ID}) {
				t.Fatalf("group %s is not closed by %+v", n.ID, parts)
			}
		}
	})
}

func TestFleetIsOnePageButReachesThoseWhoTakeOnlyTheirSites(t *testing.T) {
	all, own := &inbox{}, &inbox{}
	settings := sendingTo(all, own)
	settings.Receivers[1].Match = where("site=s-99*")
	inBubble(t, settings, func(t *testing.T, r *rig) {
		since := r.run(2, fleet(1000, 1000))[1].Since
		r.restart()
		if firing := r.run(3, fleet(1000, 1000)); len(firing) != 1001 || !firing[1].Since.Equal(since) {
			t.Errorf("a restart left %d alerts, one of them %+v", len(firing), firing[1])
		}
		all.got(t, "FleetSilent critical firing")
		own.got(t, "SiteSilent warning firing x11")
		if site := r.List().Alerts[1]; site.CoveredBy != rules.FleetSilent || len(site.Told) > 0 {
			t.Errorf("a site: %+v", site)
		}
		r.run(5, fleet(0, 1000))
		all.got(t, "FleetSilent critical recovered")
		own.got(t, "SiteSilent warning recovered x11")
	})
}

func TestSilenceHoldsBackAllButRecoveries(t *testing.T) {
	b := &inbox{}
	inBubble(t, withoutFleetRule(sendingTo(b)), func(t *testing.T, r *rig) {
		r.run(1, fleet(2, 9))
		b.got(t, "SiteSilent warning firing x2")
		silence := must(r.Silence(alerts.SilenceRequest{Match: where("site=s-*"), Until: time.Now().Add(10 * time.Hour), Reason: "rewiring"}))
		r.restart()
		firing, listing := r.run(300, fleet(4, 9)), r.List()
		if silence.Matches != 2 || !firing[3].Silenced || listing.Alerts[3].SilencedBy[0] != silence.ID || listing.Silences[0].Reason != "rewiring" {
			t.Errorf("%+v; %+v; %+v", silence, firing, listing)
		}
		r.run(1, fleet(1, 9))
		b.got(t, "SiteSilent warning recovered")
		r.run(298, fleet(3, 9))
		b.got(t)
		r.run(1, fleet(3, 9))
		b.got(t, "SiteSilent warning firing x2", "SiteSilent warning repeated")

		silence = must(r.Silence(alerts.SilenceRequest{Match: where("site=s-3"), Until: time.Now().Add(time.Hour)}))
		r.run(1, fleet(5, 9))
		b.got(t, "SiteSilent warning firing")
		must(r.Unsilence(strings.ToUpper(silence.ID)))
		b.got(t, "SiteSilent warning firing")
		if left := must(r.disk.LoadAlerts()).Silences; len(left) > 0 {
			t.Errorf("silences left behind: %v", left)
		}
	})
}

func TestEscalationDuringMaintenanceIsSentWhenItEnds(t *testing.T) {
	b := &inbox{}
	settings := sendingTo(b)
	// A bubble's clock starts at midnight.
	settings.Maintenance = []alerts.Maintenance{{Name: "nightly", Window: schedule.Window{Start: must(schedule.Parse("4 0 * * *")), For: 56 * time.Minute}}}
	inBubble(t, settings, func(t *testing.T, r *rig) {
		r.run(3, tight())
		r.run(56, dire())
		b.got(t, "HeadroomLow warning firing")
		if listing := r.List(); !slices.Equal(listing.Alerts[0].Maintenance, []string{"nightly"}) || len(listing.Maintenance) != 1 {
			t.Errorf("%+v", listing)
		}
		r.run(1, dire())
		b.got(t, "HeadroomLow critical escalated")
	})
}

func TestReloadTellsOnlyThoseWhoDoNotKnow(t *testing.T) {
	before, after, added := &inbox{}, &inbox{}, &inbox{}
	inBubble(t, sendingTo(before), func(t *testing.T, r *rig) {
		r.run(3, dire())
		if r.Reconfigure(alerts.Settings{Receivers: slices.Repeat(r.settings.Receivers, 2)}) == nil {
			t.Error("two receivers of one name were accepted")
		}
		r.reload(sendingTo(after, added).Receivers...)
		r.run(2, dire())
		before.got(t, "HeadroomLow critical firing")
		after.got(t)
		added.got(t, "HeadroomLow critical firing")

		r.settings.Targets = map[string]model.AlertPolicy{"other": {}}
		r.reload(r.settings.Receivers...)
		if late := r.run(3, dire()); len(late)+len(r.List().Alerts) > 0 {
			t.Errorf("a removed target has %+v", late)
		}
		after.got(t, "HeadroomLow critical ended")
		added.got(t, "HeadroomLow critical ended")
	})
}

func TestTargetRemovedWhileStoppedIsEnded(t *testing.T) {
	b := &inbox{}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		r.run(3, dire())
		r.settings.Targets = map[string]model.AlertPolicy{}
		r.restart()
		b.got(t, "HeadroomLow critical firing", "HeadroomLow critical ended")
	})
}

// stateful is a Syncer, which shows each sync as an accepted notification.
type stateful struct{ inbox }

func (s *stateful) Sync(ctx context.Context, firing []rules.Alert, _ alerts.Links, _ time.Duration) error {
	title := "of nothing"
	if len(firing) > 0 {
		title = fmt.Sprint("of ", len(firing), " ", firing[0].Severity)
	}
	_, err := s.Send(ctx, alerts.Notification{Kind: "sync", Text: alerts.Text{Title: title}})
	return err
}

func TestSyncFollowsTheQueueAndOutlastsASilence(t *testing.T) {
	s := &stateful{}
	inBubble(t, sendingTo(s), func(t *testing.T, r *rig) {
		s.got(t, "sync of nothing")
		s.answers(errors.New("down"))
		r.run(4, tight())
		s.answers(nil)
		r.reload(r.settings.Receivers...)
		s.got(t, "HeadroomLow warning firing", "sync of 1 warning")
		must(r.Silence(alerts.SilenceRequest{Match: where("alertname=*"), Until: time.Now().Add(time.Hour)}))
		r.run(5, dire())
		s.got(t, slices.Repeat([]string{"sync of 1 warning"}, 5)...)
	})
}

func TestBadRequestsChangeNothing(t *testing.T) {
	b := &inbox{}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		id, now, all := r.run(3, dire())[0].ID, time.Now(), where("alertname=*")
		errorOf := func(_ any, err error) error { return err }
		for i, err := range []error{
			errorOf(r.Acknowledge(alerts.AckRequest{}, now)),
			errorOf(r.Acknowledge(alerts.AckRequest{IDs: []string{""}}, now)),
			errorOf(r.Acknowledge(alerts.AckRequest{IDs: []string{id, "no-such-id"}}, now)),
			errorOf(r.Acknowledge(alerts.AckRequest{Match: where("site=s-1")}, now)),
			errorOf(r.Silence(alerts.SilenceRequest{Until: now.Add(time.Hour)})),
			errorOf(r.Silence(alerts.SilenceRequest{Match: all, Until: now})),
			errorOf(r.Silence(alerts.SilenceRequest{Match: all, Until: now.Add(time.Hour), Reason: strings.Repeat("x", 1001)})),
			errorOf(r.Unsilence("no-such-id")),
			errorOf(r.Retry(alerts.RetryRequest{})),
			errorOf(r.Retry(alerts.RetryRequest{IDs: []string{"no-such-id"}})),
			errorOf(r.Test(t.Context(), "nobody")),
		} {
			if !errors.Is(err, alerts.ErrBadRequest) {
				t.Errorf("request %d: %v", i, err)
			}
		}
		b.got(t, "HeadroomLow critical firing")
		if listing := r.List(); listing.Alerts[0].Acknowledged != nil || len(listing.Silences) > 0 {
			t.Errorf("%+v", listing)
		}
	})
}

func TestAMissingReplicaDoesNotHideThePageForALaggingOne(t *testing.T) {
	b := &inbox{}
	inBubble(t, sendingTo(b), func(t *testing.T, r *rig) {
		s := ample()
		s.Headroom.Limits = append(s.Headroom.Limits, model.Limit{Name: model.LimitReplicaLag, State: model.LimitStale, UsedRatio: new(0.9)})
		r.run(5, s)
		b.got(t)
		s.Headroom.Limits[1].ExhaustedInSeconds = new(600.0)
		r.run(3, s)
		b.got(t, "HeadroomLow critical firing")
		s.Headroom.Limits[1].ExhaustedInSeconds = nil
		r.run(5, s)
		b.got(t)
	})
}

func TestNoRunbookSectionIsPromisedForASQLRule(t *testing.T) {
	if own, builtIn := (alerts.Links{}).RunbookFor("StockShort"), (alerts.Links{}).RunbookFor("SiteSilent"); strings.Contains(own, "section") || !strings.Contains(builtIn, "section") {
		t.Errorf("%q and %q", own, builtIn)
	}
}
