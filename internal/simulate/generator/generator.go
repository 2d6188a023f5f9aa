// Package generator decides what a simulated fleet sends, and when. It does no
// I/O and reads no clock: times are passed in, and count from the start of the run.
package generator

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Shape is the make-up of a fleet.
type Shape struct {
	Seed                      uint64
	Sites, Devices, BatchRows int
	// Lanes is how many queues batches wait in: one for a shared pool, or else one
	// for each gateway, of which every site has at least one.
	Lanes int
}

// Generator holds the batches that have fallen due. It is not safe for concurrent use.
type Generator struct {
	shape    Shape
	arrivals arrivals
	sites    []site
	lanes    []lane
	nextLane int
	outages  []*Backlog
	offered  int64
}

type site struct {
	id      string
	batches int64
	events  []Event
	outages []*Backlog
}

type lane struct {
	queue
	turn    int
	lastDue time.Duration
}

// Backlog is what one site buffers during one outage.
type Backlog struct {
	queue
	outage  Event
	site    int
	lastDue time.Duration
}

// RowsPerSecond is the rate at which the backlog is to be replayed.
func (b *Backlog) RowsPerSecond() float64 { return b.outage.RowsPerSecond }

// New makes a fleet that offers rowsPerSecond until an event says otherwise.
func New(shape Shape, rowsPerSecond float64, events []Event) *Generator {
	random := rand.New(rand.NewPCG(shape.Seed, 0))
	g := &Generator{shape: shape, sites: make([]site, shape.Sites), lanes: make([]lane, shape.Lanes)}
	g.arrivals = arrivals{random: random, batchRows: float64(shape.BatchRows), gap: random.ExpFloat64()}
	g.arrivals.add(Event{Kind: Ramp, RowsPerSecond: rowsPerSecond})
	for i := range g.sites {
		g.sites[i].id = SiteID(i)
	}
	// A reconnect ends the outages that are known by then, wherever it was listed.
	for _, reconnects := range []bool{false, true} {
		for _, e := range events {
			if (e.Kind == Reconnect) == reconnects {
				g.add(e)
			}
		}
	}
	return g
}

// Inject adds an event whose At counts from now.
func (g *Generator) Inject(now time.Duration, e Event) {
	g.Advance(now)
	g.arrivals.idleUntil(now)
	e.At += now
	g.add(e)
}

func (g *Generator) add(e Event) {
	if e.Kind == Ramp || e.Kind == Burst {
		g.arrivals.add(e)
		return
	}
	for i := range g.sites {
		switch s := &g.sites[i]; {
		case !e.reaches(s.id):
		case e.Kind == Outage:
			backlog := &Backlog{outage: e, site: i}
			s.outages, g.outages = append(s.outages, backlog), append(g.outages, backlog)
		case e.Kind == Reconnect:
			for _, backlog := range s.outages {
				if backlog.outage.covers(e.At) {
					backlog.outage.For = max(e.At-backlog.outage.At, 1)
				}
			}
		case e.Kind != DyingDevice || (g.firstDevice(i) <= e.Device && e.Device < g.firstDevice(i+1)):
			s.events = append(s.events, e)
		}
	}
}

func (g *Generator) firstDevice(site int) int { return 1 + site*g.shape.Devices/g.shape.Sites }

// Advance queues the batches that are due by now, and returns when to call it again.
func (g *Generator) Advance(now time.Duration) time.Duration {
	return g.arrivals.advance(now, func(due time.Duration, batches int64) {
		g.lanes[g.nextLane].push(due, batches)
		g.nextLane = (g.nextLane + 1) % len(g.lanes)
		g.offered += batches
	})
}

// Rate is the rate being offered.
func (g *Generator) Rate() float64 { return g.arrivals.rate() }

// Offered counts the rows that have fallen due.
func (g *Generator) Offered() int64 { return g.offered * int64(g.shape.BatchRows) }

// Ready reports whether a lane has a batch waiting.
func (g *Generator) Ready(lane int) bool { return g.lanes[lane].batches > 0 || g.Rate() == Unlimited }

// Take returns a lane's oldest batch. Those of sites that are offline go to their backlogs.
func (g *Generator) Take(index int, now time.Duration) (Batch, bool) {
	l := &g.lanes[index]
	// Bounded, so that a long queue of offline sites' batches does not hold up the caller.
	for range len(g.sites) {
		if l.batches == 0 && g.Rate() != Unlimited {
			break
		}
		site := index % len(g.sites)
		if len(g.lanes) == 1 {
			site, l.turn = l.turn, (l.turn+1)%len(g.sites)
		}
		queued, due := l.batches > 0, now
		if queued {
			due = l.pop()
		}
		outages := g.sites[site].outages
		offline := slices.IndexFunc(outages, func(b *Backlog) bool { return b.outage.covers(due) })
		switch {
		case offline < 0:
			if !queued {
				g.offered++
			}
			return g.batch(site, due, g.stamp(&l.lastDue, due, index/len(g.sites))), true
		case queued:
			outages[offline].push(due, 1)
		}
	}
	return Batch{}, false
}

// stamp gives a time that no other batch of the site has, so that no two readings
// share an identity. Each of a site's gateways keeps to its own microseconds.
func (g *Generator) stamp(last *time.Duration, due time.Duration, gateway int) time.Duration {
	step := time.Duration(g.gatewaysPerSite()+1) * time.Microsecond
	*last = max(due.Truncate(step), *last+step)
	return *last + time.Duration(gateway)*time.Microsecond
}

func (g *Generator) gatewaysPerSite() int { return (len(g.lanes) + len(g.sites) - 1) / len(g.sites) }

func (g *Generator) batch(index int, due, deviceTime time.Duration) Batch {
	s := &g.sites[index]
	for _, e := range s.events {
		if e.Kind == ClockSkew && e.covers(due) {
			deviceTime += e.Skew
		}
	}
	s.batches++
	return Batch{
		Site: s.id, Due: due, DeviceTime: deviceTime,
		seed: g.shape.Seed, number: s.batches - 1, rows: g.shape.BatchRows, events: s.events,
		firstDevice: g.firstDevice(index), devices: g.firstDevice(index+1) - g.firstDevice(index),
	}
}

// Oldest is the due time of the oldest live batch that waits, or now if none does.
func (g *Generator) Oldest(now time.Duration) time.Duration {
	for i := range g.lanes {
		now = min(now, g.lanes[i].oldest())
	}
	return now
}

// Drop discards the live batches that wait, and returns their rows.
func (g *Generator) Drop() (rows int64) {
	for i := range g.lanes {
		rows += g.lanes[i].batches * int64(g.shape.BatchRows)
		g.lanes[i].queue = queue{}
	}
	return rows
}

// Reconnected hands over, once each, the backlogs that are complete.
func (g *Generator) Reconnected(now time.Duration) (complete []*Backlog) {
	if len(g.outages) == 0 {
		return nil
	}
	oldest := g.Oldest(now)
	over := func(b *Backlog) bool { return b.outage.end() <= oldest }
	for _, b := range g.outages {
		if over(b) {
			complete = append(complete, b)
		}
	}
	g.outages = slices.DeleteFunc(g.outages, over)
	for _, b := range complete {
		g.sites[b.site].outages = slices.DeleteFunc(g.sites[b.site].outages, over)
	}
	return complete
}

// Replay returns a backlog's oldest batch.
func (g *Generator) Replay(b *Backlog) (Batch, bool) {
	if b.batches == 0 {
		return Batch{}, false
	}
	due := b.pop()
	return g.batch(b.site, due, g.stamp(&b.lastDue, due, g.gatewaysPerSite())), true
}
