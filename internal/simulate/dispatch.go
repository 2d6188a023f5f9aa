package simulate

import (
	"cmp"
	"context"
	"time"

	"github.com/ingestguard/ingestguard/internal/simulate/generator"
)

// maxReplays is how many sites replay at once; the others wait their turn.
const maxReplays = 16

// dispatch lets batches fall due, whatever the writers are doing.
func (f *Fleet) dispatch(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-timer.C:
		case <-f.changed:
		case <-f.done:
			f.mu.Lock()
			f.stoppedAt = f.now()
			f.mu.Unlock()
			return
		}
		f.mu.Lock()
		now := f.now()
		timer.Reset(f.generator.Advance(now) - now)
		for lane, ready := range f.ready {
			if f.generator.Ready(lane) {
				signal(ready)
			}
		}
		for _, backlog := range f.generator.Reconnected(now) {
			f.running.Go(func() { f.replay(ctx, backlog) })
		}
		f.mu.Unlock()
	}
}

// serve writes a lane's batches. A channel wakes its receivers in the order in
// which they began to wait, which is what rotates a pool.
func (f *Fleet) serve(ctx context.Context, w *writer, lane int) {
	defer w.close()
	for !f.stopping() {
		if batch, ok := f.take(w, lane); ok {
			w.write(ctx, batch)
			continue
		}
		select {
		case <-f.ready[lane]:
		case <-f.done:
		}
	}
}

func (f *Fleet) take(w *writer, lane int) (generator.Batch, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.inFlight, w)
	batch, ok := f.generator.Take(lane, f.now())
	if ok {
		f.inFlight[w] = batch.Due
	}
	// Flat out with its sites offline, a lane is ready yet yields nothing, and must not spin.
	if f.generator.Ready(lane) && (ok || f.generator.Rate() != Unlimited) {
		signal(f.ready[lane])
	}
	return batch, ok
}

// replay sends a site's backlog over a connection of its own, no faster than its rate.
func (f *Fleet) replay(ctx context.Context, backlog *generator.Backlog) {
	select {
	case f.replays <- struct{}{}:
		defer func() { <-f.replays }()
	case <-f.done:
		return
	}
	w := &writer{fleet: f, method: replay}
	defer w.close()
	gap := time.Duration(float64(f.options.BatchRows) / cmp.Or(backlog.RowsPerSecond(), DefaultReplayRate) * float64(time.Second))
	for next := time.Now(); f.sleep(time.Until(next)); next = next.Add(gap) {
		f.mu.Lock()
		batch, ok := f.generator.Replay(backlog)
		f.mu.Unlock()
		if !ok {
			return
		}
		w.write(ctx, batch)
		// Time lost to a stall is not made up.
		if earliest := time.Now().Add(-gap); next.Before(earliest) {
			next = earliest
		}
	}
}

// sleep reports whether the fleet is still running afterwards.
func (f *Fleet) sleep(d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-f.done:
	}
	return !f.stopping()
}

func (f *Fleet) stopping() bool {
	select {
	case <-f.done:
		return true
	default:
		return false
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
