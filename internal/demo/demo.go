// Package demo runs the real agent against throwaway servers, and tells what happens.
package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/ingestguard/ingestguard/alerts/rules"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/simulate"
)

// Loads are shares of what this machine took in a burst, so the story is the same on any.
const (
	calmLoad   = 0.1
	replayLoad = 0.15
	// Each line of the climb adds loadStep, and a share of the load so far.
	loadStep   = 0.1
	loadGrowth = 1.1

	lostSite = "s-017"
)

// Run tells the story, and leaves nothing behind. An interrupt is no failure.
func Run(ctx context.Context, out io.Writer, version string) error {
	s := &stage{out: out, firing: map[string]bool{}}
	defer s.close()
	if err := s.tell(ctx, version); err != nil && ctx.Err() == nil {
		return err
	}
	s.say("Cleaning up. To watch your own database: ingestguard check --dsn DSN")
	return nil
}

func (s *stage) tell(ctx context.Context, version string) error {
	s.say("Starting a throwaway primary and replica, and a fleet of 10,000 devices at 20 sites.")
	if err := s.startServers(ctx); err != nil {
		return err
	}
	if err := s.startFleet(ctx); err != nil {
		return err
	}
	burst, err := s.fleet.Try(ctx, simulate.Unlimited, 2*time.Second)
	if err != nil {
		return err
	}
	capacity := burst.Written
	s.fleet.SetRate(calmLoad * capacity)
	fmt.Fprintf(s.out, "Flat out, in small batches, this machine takes about %s rows/s. The agent is not told.\n", human.Count(capacity))
	if err := s.startAgent(ctx, version); err != nil {
		return err
	}

	s.say("All is well. The agent samples every second here, and every minute by default.")
	lines := 0
	if err := s.watch(ctx, "the first samples", func() bool { return lines >= 3 }, func() { lines++ }); err != nil {
		return err
	}
	if err := s.showStatus(ctx); err != nil {
		return err
	}

	s.say("Site " + lostSite + " loses its uplink.")
	if err := s.fleet.Inject(simulate.Event{Kind: simulate.Outage, Site: lostSite, RowsPerSecond: replayLoad * capacity}); err != nil {
		return err
	}
	if err := s.watch(ctx, rules.SiteSilent, func() bool { return s.firing[rules.SiteSilent] }, func() {}); err != nil {
		return err
	}

	s.say("Load climbs.")
	load := calmLoad
	climb := func() {
		load = load*loadGrowth + loadStep
		s.fleet.SetRate(load * capacity)
	}
	climb()
	if err := s.watch(ctx, rules.HeadroomLow, func() bool { return s.firing[rules.HeadroomLow] }, climb); err != nil {
		return err
	}
	if err := s.showStatus(ctx); err != nil {
		return err
	}

	s.say("The extra load is shed. " + lostSite + " comes back, and replays what it buffered.")
	s.fleet.SetRate(calmLoad * capacity)
	s.fleet.DropBacklog()
	if err := s.fleet.Inject(simulate.Event{Kind: simulate.Reconnect, Site: lostSite}); err != nil {
		return err
	}
	recovered := func() bool { return !s.firing[rules.HeadroomLow] && !s.firing[rules.SiteSilent] && s.replayed() }
	if err := s.watch(ctx, "the alerts to resolve", recovered, func() {}); err != nil {
		return err
	}
	return s.showStatus(ctx)
}
