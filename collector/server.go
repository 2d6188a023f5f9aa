package collector

import (
	"context"
	"fmt"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

const oldestVersion = 140000

type serverRow struct {
	Version       int
	Standby       bool
	StartedAt     time.Time
	RecoveredAt   string
	Role          string
	Monitor       bool
	SeesStats     bool
	TracksCounts  bool
	ArchiveMode   string
	SegmentBytes  int64
	DataDirectory string
	Timescale     string
}

// epoch is a stretch with no restart, crash or promotion. No rate spans two.
type epoch struct {
	startedAt   int64
	recoveredAt string
	standby     bool
}

func (s serverRow) epoch() epoch { return epoch{s.StartedAt.UnixMicro(), s.RecoveredAt, s.Standby} }

// lineage can change only with the epoch, so it is read once in each.
type lineage struct {
	name   string
	readIn epoch
}

func (c *Collector) readServer(ctx context.Context, p *pass) error {
	server, err := pg.Row[serverRow](ctx, c.conn, c.timeout, queries.Server)
	if err != nil {
		return err
	}
	if server.Version < oldestVersion {
		return knownError{fmt.Sprintf("PostgreSQL %d is not supported", server.Version/10000), "Upgrade to PostgreSQL 14 or later."}
	}
	if server.epoch() != c.server.epoch() {
		c.wal, c.archived, c.tables, c.replication.replayed = counter{}, counter{}, nil, nil
		clear(c.refusals)
	}
	if server.Monitor != c.server.Monitor {
		clear(c.refusals)
	}
	c.server = server
	if err := c.readLineage(ctx); err != nil {
		return err
	}
	if err := c.readCPUs(ctx); err != nil {
		return err
	}
	p.Server = &model.Server{
		Version: server.Version, Standby: server.Standby, StartedAt: server.StartedAt, Lineage: c.lineage.name, CPUs: c.cpus.count,
	}
	return nil
}

func (c *Collector) readLineage(ctx context.Context) error {
	if c.lineage.readIn == c.server.epoch() {
		return nil
	}
	row, err := pg.Row[struct{ Lineage string }](ctx, c.conn, c.timeout, queries.Lineage)
	switch {
	case err == nil:
	case pg.Unreachable(err) || pg.Code(err) == "" || pg.Code(err) == pg.QueryCanceled:
		return err
	case c.server.Standby:
		// Hosts that hide the control file or the WAL still show a promotion.
		row.Lineage = "standby"
	default:
		row.Lineage = "primary"
	}
	if row.Lineage != c.lineage.name {
		c.replication, c.disk, c.jobsSeen = replicationState{}, diskState{}, nil
	}
	c.lineage = lineage{row.Lineage, c.server.epoch()}
	return nil
}
