// Package simulate writes a seeded fleet's readings to a disposable database, at
// a rate that does not slow when the server does.
package simulate

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/simulate/generator"
)

// stopGrace is how long batches in flight may take to finish, and so be counted, after Stop.
const stopGrace = 2 * time.Second

// Fleet is a running simulation. Its methods are safe for concurrent use.
type Fleet struct {
	options Options
	config  *pgx.ConnConfig
	started time.Time
	done    <-chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
	// ready wakes one writer of each lane, and changed the dispatcher.
	ready   []chan struct{}
	changed chan struct{}
	replays chan struct{}

	written, rejected, lost atomic.Int64

	mu        sync.Mutex
	generator *generator.Generator
	inFlight  map[*writer]time.Duration
	retries   int64
	problem   string
	err       error
	stoppedAt time.Duration
}

// Stats counts rows since the start. Offered rows that are not written, rejected
// or lost are still waiting, for a writer or for their site to replay them.
type Stats struct {
	Offered, Written, Rejected int64
	// Lost rows were never sent: dropped frames, a dead device's, or a dropped backlog's.
	Lost int64
	// Behind is how late the oldest live batch is that is due and not yet committed.
	Behind  time.Duration
	Elapsed time.Duration
	// RowsPerSecond is the rate being offered now.
	RowsPerSecond float64
	// Retries counts the sends that failed and were tried again, and Problem says why the last one did.
	Retries int64
	Problem string
}

// Start connects every writer to a database that Prepare has set up. The fleet
// then runs until Stop is called or the context ends.
func Start(ctx context.Context, dsn string, options Options) (*Fleet, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	config, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	o := options.WithDefaults()
	shape := generator.Shape{Seed: o.Seed, Sites: o.Sites, Devices: o.Devices, BatchRows: o.BatchRows, Lanes: 1}
	if o.PerGateway {
		shape.Lanes = o.Writers
	}
	f := &Fleet{
		options: o, config: config, generator: generator.New(shape, o.RowsPerSecond, o.Scenario),
		changed: make(chan struct{}, 1), replays: make(chan struct{}, maxReplays), inFlight: map[*writer]time.Duration{},
	}
	for range shape.Lanes {
		f.ready = append(f.ready, make(chan struct{}, 1))
	}
	writers, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	ctx, f.stop = context.WithCancel(ctx)
	f.done, f.started = ctx.Done(), time.Now()
	sending, abandon := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, abandon) })
	f.running.Go(func() { f.dispatch(sending) })
	for i, w := range writers {
		f.running.Go(func() { f.serve(sending, w, i%shape.Lanes) })
	}
	return f, nil
}

// connect opens the writers' connections and lists the fleet's sites in the database.
func (f *Fleet) connect(ctx context.Context) ([]*writer, error) {
	writers := make([]*writer, f.options.Writers)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i := range writers {
		writers[i] = &writer{fleet: f, method: f.options.Method}
		group.Go(func() error { return writers[i].open(groupCtx) })
	}
	err := group.Wait()
	if err == nil {
		ids := make([]string, f.options.Sites)
		for i := range ids {
			ids[i] = generator.SiteID(i)
		}
		_, err = writers[0].conn.Exec(ctx, `INSERT INTO sites (site_id) SELECT unnest($1::text[]) ON CONFLICT DO NOTHING`, ids)
	}
	if err != nil {
		for _, w := range writers {
			w.close()
		}
	}
	return writers, explain("start the writers", err)
}

// SetRate changes the offered rate at once, and ends any ramp. Batches that are
// already due stay due. A rate outside the limits becomes the nearest within them.
func (f *Fleet) SetRate(rowsPerSecond float64) {
	switch {
	case rowsPerSecond >= Unlimited:
		rowsPerSecond = Unlimited
	case rowsPerSecond > 0:
		rowsPerSecond = min(rowsPerSecond, maxRate)
	default:
		rowsPerSecond = 0
	}
	f.inject(Event{Kind: Ramp, RowsPerSecond: rowsPerSecond})
}

// Inject adds an event whose At counts from now.
func (f *Fleet) Inject(e Event) error {
	err := f.options.checkEvent(e)
	if err == nil {
		f.inject(e)
	}
	return err
}

func (f *Fleet) inject(e Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.generator.Inject(f.now(), e)
	signal(f.changed)
}

// DropBacklog discards the live batches that are due and not yet being sent.
func (f *Fleet) DropBacklog() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.generator.Advance(f.now())
	f.lost.Add(f.generator.Drop())
	clear(f.inFlight)
}

// Stats is cheap enough to poll.
func (f *Fleet) Stats() Stats {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.now()
	oldest := f.generator.Oldest(now)
	for _, due := range f.inFlight {
		oldest = min(oldest, due)
	}
	return Stats{
		Offered: f.generator.Offered(), Written: f.written.Load(), Rejected: f.rejected.Load(), Lost: f.lost.Load(),
		Behind: now - oldest, Elapsed: now, RowsPerSecond: f.generator.Rate(), Retries: f.retries, Problem: f.problem,
	}
}

// Stop ends the run and closes its connections. Stats then stays as it is.
func (f *Fleet) Stop() {
	f.stop()
	f.running.Wait()
}

// Done is closed once the fleet is stopping, for whatever reason.
func (f *Fleet) Done() <-chan struct{} { return f.done }

// Err is why the fleet stopped by itself: it reconnected to a database that is not marked.
func (f *Fleet) Err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}

// note records a failed send.
func (f *Fleet) note(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if unmarked(err) {
		f.err = err
		f.stop()
		return
	}
	f.retries++
	f.problem = pg.Explain("", err).Cause
}

// now needs the lock.
func (f *Fleet) now() time.Duration { return cmp.Or(f.stoppedAt, time.Since(f.started)) }
