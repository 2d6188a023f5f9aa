package agent

import (
	"context"
	"slices"
	"time"
)

// beat pings the heartbeat each time that every target has been evaluated anew,
// unless no alert could get out. A database that is down has its own alert, and
// does not stop the pings.
func (a *Agent) beat(ctx context.Context) {
	var pinged map[*loop]time.Time
	failing := false
	for {
		select {
		case <-a.evaluated:
		case <-ctx.Done():
			return
		}
		current := a.current.Load()
		behind := slices.ContainsFunc(current.loops, func(l *loop) bool {
			snapshot := l.snapshot.Load()
			return snapshot == nil || snapshot.SampledAt.Equal(pinged[l])
		})
		if current.heartbeat == nil || behind || a.alerts.Health().Stuck {
			continue
		}
		pinged = map[*loop]time.Time{}
		for _, l := range current.loops {
			pinged[l] = l.snapshot.Load().SampledAt
		}
		err := current.heartbeat.Ping(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			a.logger.Warn("the heartbeat is not getting through", "error", err)
		}
		failing = err != nil
	}
}
