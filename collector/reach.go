package collector

import (
	"context"
	"slices"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// Reach makes sure that there is a connection. If there is none it returns the
// sample that says so, and the caller need not wait for each of its own reads to fail.
func (c *Collector) Reach(ctx context.Context, now time.Time) (failed model.Sample, reached bool) {
	if err := c.conn.Read(ctx, c.timeout, pg.Nothing); pg.Unreachable(err) {
		failed = unanswered(now, err)
		failed.LoginRefused = slices.Contains([]string{pg.InvalidAuth, pg.InvalidPassword, pg.UnknownDatabase}, pg.Code(err))
		return failed, false
	}
	return model.Sample{}, true
}
