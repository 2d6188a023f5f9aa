package collector

import (
	"context"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

// jobGrace allows for a run's own length, and for a wait for a free worker.
const jobGrace = 10 * time.Minute

type jobRow struct {
	ID              int
	Procedure       string
	Schema, Table   string
	Scheduled       bool
	ScheduleSeconds float64
	AfterSeconds    *float64
	// Now is by the server's clock, like the other times.
	Now                               time.Time
	NextStart, LastStart, LastSuccess *time.Time
	// LastStatus is empty while a run is unfinished, whether it goes on or has died.
	LastStatus string
	Failures   int64
}

func (c *Collector) readTimescale(ctx context.Context, p *pass) error {
	if c.server.Timescale == "" {
		return nil
	}
	rows, err := pg.Rows[jobRow](ctx, c.conn, c.timeout, queries.TimescaleJobs)
	if err != nil {
		return err
	}
	p.Timescale = &model.Timescale{Version: human.Name(c.server.Timescale)}
	seen := make(map[int]time.Time, len(rows))
	for _, row := range rows {
		if _, repeated := seen[row.ID]; repeated {
			// The statistics view has a row for each process that bears the job's name.
			continue
		}
		firstSeen, known := c.jobsSeen[row.ID]
		if !known {
			firstSeen = row.Now
		}
		seen[row.ID] = firstSeen
		p.Timescale.Jobs = append(p.Timescale.Jobs, model.Job{
			ID:              row.ID,
			Procedure:       human.Name(row.Procedure),
			Table:           human.Name(p.tableName(row.Schema, row.Table)),
			State:           row.state(firstSeen),
			AfterSeconds:    row.AfterSeconds,
			ScheduleSeconds: row.ScheduleSeconds,
			LastSuccess:     row.LastSuccess,
			Failures:        row.Failures,
		})
	}
	c.jobsSeen = seen
	return nil
}

// tableName calls a watched table what the config calls it, so that its jobs can be matched to it.
func (p *pass) tableName(schema, name string) string {
	for _, table := range p.watched {
		if found, ok := p.found[table.Name]; ok && found.Schema == schema && found.Name == name {
			return table.Name
		}
	}
	if name == "" {
		return ""
	}
	return schema + "." + name
}

// state judges a job by its last success, because a job that a failover
// interrupted can look as if it were running for ever.
func (j jobRow) state(firstSeen time.Time) model.JobState {
	since := firstSeen
	for _, known := range []*time.Time{j.NextStart, j.LastStart, j.LastSuccess} {
		if known != nil {
			since = *known
		}
	}
	overdue := j.Now.Sub(since).Seconds() > 2*j.ScheduleSeconds+jobGrace.Seconds()
	postponed := j.LastStatus == "Success" && j.NextStart != nil && j.NextStart.After(j.Now)
	switch {
	case !j.Scheduled:
		return model.JobPaused
	case j.LastStatus == "Failed":
		return model.JobFailing
	case overdue && !postponed:
		return model.JobStuck
	case j.Failures > 0 && j.LastSuccess == nil:
		// A retry is under way, of a job that has never worked.
		return model.JobFailing
	default:
		return model.JobOK
	}
}
