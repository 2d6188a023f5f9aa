package collector

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

type replicaRow struct {
	PID         int
	Application string
	Address     string
	Slot        string
	Replayed    int64
	ReportedLag float64
}

type upstreamRow struct {
	Replayed  int64
	Head      int64
	Streaming bool
	Paused    bool
	// CommitAge is the age of the last replayed commit. It is lag only while behind.
	CommitAge float64
}

type replicationState struct {
	history walHistory
	// replayed holds each sender's last position, by pid.
	replayed map[int]counter
	// heardAt is when a standby last streamed or gained WAL, and heard how far that went.
	heardAt time.Time
	heard   int64
}

func (c *Collector) readReplication(ctx context.Context, p *pass) error {
	if !c.server.SeesStats {
		// The server would answer, with every position blank.
		return knownError{fmt.Sprintf("role %s may not see replication without pg_monitor", c.server.Role), c.grantMonitor()}
	}
	var replicas []replicaRow
	var upstream upstreamRow
	var primary struct{ Head int64 }
	err := c.conn.Read(ctx, c.timeout, func(batch *pgx.Batch) {
		// The head comes first, so that WAL written between the two is not taken for lag.
		if c.server.Standby {
			pg.QueueRow(batch, &upstream, queries.Upstream)
		} else {
			pg.QueueRow(batch, &primary, queries.WALHead)
		}
		pg.QueueRows(batch, &replicas, queries.Replicas)
	})
	if err != nil {
		return err
	}
	now, head := p.now(), max(primary.Head, upstream.Head)
	pinned := []int64{upstream.Replayed}
	for _, replica := range replicas {
		pinned = append(pinned, replica.Replayed)
	}
	c.replication.history.record(now, head, pinned)
	p.Replication = &model.Replication{Replicas: c.replication.replicas(now, head, replicas)}
	if c.server.Standby {
		p.Replication.Upstream = c.replication.upstream(now, upstream)
	}
	return nil
}

func (s *replicationState) replicas(now time.Time, head int64, rows []replicaRow) []model.Replica {
	var replicas []model.Replica
	replayed := make(map[int]counter, len(rows))
	for i, name := range replicaNames(rows) {
		row := rows[i]
		position := s.replayed[row.PID]
		replicas = append(replicas, model.Replica{
			Name:                 human.Name(name),
			Slot:                 human.Name(row.Slot),
			LagBytes:             max(head-row.Replayed, 0),
			LagSeconds:           s.history.age(now, row.Replayed, row.ReportedLag),
			ReplayBytesPerSecond: position.advance(counter{at: now, value: row.Replayed}),
		})
		replayed[row.PID] = position
	}
	s.replayed = replayed
	return replicas
}

// replicaNames names each replica by its slot or else its application_name, with
// its address where that is only the default, and a number where it is taken.
func replicaNames(rows []replicaRow) []string {
	names := make([]string, len(rows))
	taken := make(map[string]bool, len(rows))
	for i, row := range rows {
		names[i], taken[row.Slot] = row.Slot, true
	}
	for i, row := range rows {
		if row.Slot != "" {
			continue
		}
		base := row.Application
		if base == "" {
			base = "replica"
		}
		if (row.Application == "" || row.Application == "walreceiver") && row.Address != "" {
			base += "@" + row.Address
		}
		names[i] = base
		for n := 2; taken[names[i]]; n++ {
			names[i] = fmt.Sprintf("%s#%d", base, n)
		}
		taken[names[i]] = true
	}
	return names
}

func (s *replicationState) upstream(now time.Time, row upstreamRow) *model.Upstream {
	switch {
	case row.Streaming, !s.heardAt.IsZero() && row.Head > s.heard:
		s.heardAt = now
	case s.heardAt.IsZero():
		s.heardAt = now.Add(-time.Duration(row.CommitAge * float64(time.Second)))
	}
	s.heard = row.Head
	return &model.Upstream{
		Streaming: row.Streaming,
		Paused:    row.Paused,
		LagBytes:  max(row.Head-row.Replayed, 0),
		// A standby that receives nothing has replayed all it has, and is not caught up.
		LagSeconds: max(s.history.age(now, row.Replayed, row.CommitAge), now.Sub(s.heardAt).Seconds()),
	}
}
