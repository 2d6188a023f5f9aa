package sites

import "github.com/ingestguard/ingestguard/internal/model"

// Claim is something that the rows shown so far suggest, and that rows not yet
// read could overturn. A claim with no Arrival says that the site never sent.
type Claim struct {
	Site string
	// Arrival is when the site was last heard, and Newest its newest reading.
	Arrival, Newest Millis
	// Due is when the site became silent; 0 for the claim that it is replaying.
	Due Millis
	// From is the oldest arrival that bears on the claim.
	From Millis
}

// Overdue lists the sites that have run past their threshold and are not yet called silent.
func (t *Tracker) Overdue() []Claim {
	var claims []Claim
	for _, s := range t.all {
		if s.seen() && !s.silent && s.forgottenAt == 0 && t.now > t.due(s) {
			claims = append(claims, t.claim(s, t.due(s)))
		}
	}
	return claims
}

func (t *Tracker) due(s *site) Millis { return s.arrival + t.threshold(s) }

func (t *Tracker) claim(s *site, due Millis) Claim {
	claim := Claim{Site: s.id, Arrival: s.arrival, Newest: s.newest, Due: due, From: s.arrival}
	if silence := t.now - s.arrival; s.cadence.usual == 0 && silence < LongestLimit && t.silentAfter == 0 {
		// Older rows may yet show that such a pause is usual.
		claim.From -= silentGaps * max(silence, t.ShortestLimit())
	}
	return claim
}

// Report ends a pass with every site's state, sorted by id. A site is unknown
// unless certain backs the claim that it is silent, replaying or never seen.
func (t *Tracker) Report(certain func(Claim) bool) []model.Site {
	return t.list(func(s *site, out *model.Site) {
		switch {
		case !s.seen():
			if !t.listFailed && certain(Claim{Site: s.id}) {
				out.State = model.SiteNeverSeen
			}
		case t.now <= t.due(s):
			t.describeSending(s, out, certain)
		case !s.silent && s.future > t.now && t.now-s.futureAt <= t.threshold(s):
			// Nothing says when its future-dated rows came; it has one threshold to add to them.
			out.State, out.ClockAheadSeconds = model.SiteClockSkew, new((s.future - s.futureAt).Seconds())
		case !t.mayReconnect(s) && certain(t.claim(s, t.due(s))):
			s.silent = true
			out.State = model.SiteSilent
			t.measure(s, out)
		}
	})
}

// Unknown lists every site as unknown, for a pass that failed.
func (t *Tracker) Unknown() []model.Site { return t.list(func(*site, *model.Site) {}) }

func (t *Tracker) list(describe func(*site, *model.Site)) []model.Site {
	out := make([]model.Site, 0, len(t.all))
	for _, s := range t.inOrder() {
		if s.forgottenAt == 0 {
			out = append(out, model.Site{
				ID: s.id, Table: t.table, State: model.SiteUnknown, SilentAfterSeconds: t.threshold(s).Seconds(),
			})
			describe(s, &out[len(out)-1])
		}
	}
	return out
}

// mayReconnect is true for one threshold after the database came back, unless
// the site had already run out of time while others were still being heard.
func (t *Tracker) mayReconnect(s *site) bool {
	return !s.silent && t.due(s) >= t.lastBeforeBack && t.now-t.backAt <= t.threshold(s)
}

func (t *Tracker) describeSending(s *site, out *model.Site, certain func(Claim) bool) {
	s.silent = false
	late := s.lag > t.limit(s)
	lateBehindLive := s.lateLag > t.limit(s) && t.now-s.lateArrival <= replayHoldSamples*t.interval
	switch {
	case s.lag < -t.Tolerance():
		out.State, out.ClockAheadSeconds = model.SiteClockSkew, new((-s.lag).Seconds())
	case !late && !lateBehindLive:
		out.State = model.SiteLive
	case certain(t.claim(s, 0)):
		out.State = model.SiteReplaying
	default:
		return
	}
	t.measure(s, out)
	if out.State == model.SiteReplaying && !late {
		out.ReplayLagSeconds = new(s.lateLag.Seconds())
	}
}

func (t *Tracker) measure(s *site, out *model.Site) {
	heard := s.arrival
	if heard == 0 {
		heard = s.futureAt
	}
	out.SilenceSeconds = new(max(t.now-heard, 0).Seconds())
	if s.lagKnown {
		out.ReplayLagSeconds = new(max(s.lag, 0).Seconds())
	}
}
