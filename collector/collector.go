// Package collector reads one database into a model.Sample. Each source is read
// in a short transaction of its own, so that one that fails costs only itself.
package collector

import (
	"context"
	"errors"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// Options holds what the server cannot tell. All of it is optional.
type Options struct {
	// DiskPath is a path, on this machine, on the volume that holds the data.
	DiskPath string
	// DiskBytes is the size of that volume, where this machine cannot see it.
	DiskBytes int64
	// IngestRoles are the roles whose connection limits count. They are inferred if empty.
	IngestRoles []string
	// ReplayRoles are never inferred to be ingest roles: their limit is meant to fill.
	ReplayRoles []string
	// Interval is the time between samples, which sets how long a source may take.
	Interval time.Duration
}

// Collector takes samples of one database, one at a time, and remembers what it
// needs to turn counters into rates.
type Collector struct {
	conn     *pg.Conn
	opts     Options
	timeout  time.Duration
	refusals refusals

	server      serverRow
	lineage     lineage
	cpus        cpus
	wal         counter
	archived    counter
	replication replicationState
	tables      map[string]*tableState
	disk        diskState
	jobsSeen    map[int]time.Time
}

// New prepares a collector. It does not connect.
func New(conn *pg.Conn, opts Options) *Collector {
	return &Collector{
		conn:     conn,
		opts:     opts,
		timeout:  min(max(opts.Interval/10, time.Second), 2*time.Second),
		refusals: refusals{},
	}
}

// pass is one sample in the making.
type pass struct {
	model.Sample
	began   time.Time
	watched []model.Table
	// found holds the watched tables that exist, by their configured names.
	found map[string]pg.Relation
}

// now is the caller's time plus what the pass has taken, so that a slow source
// does not bend the rates of those after it.
func (p *pass) now() time.Time { return p.At.Add(time.Since(p.began)) }

type source struct {
	name model.Source
	read func(context.Context, *pass) error
}

// sources are in the order in which they are read: connections and TimescaleDB
// need the tables, and the disk needs the WAL files.
func (c *Collector) sources() []source {
	return []source{
		{model.SourceWAL, c.readWAL},
		{model.SourceTables, c.readTables},
		{model.SourceReplication, c.readReplication},
		{model.SourceSlots, c.readSlots},
		{model.SourceConnections, c.readConnections},
		{model.SourceVacuum, c.readVacuum},
		{model.SourceWraparound, c.readWraparound},
		{model.SourceCheckpoints, c.readCheckpoints},
		{model.SourceWALFiles, c.readWALFiles},
		{model.SourceArchiver, c.readArchiver},
		{model.SourceTimescale, c.readTimescale},
		{model.SourceDisk, c.readDisk},
	}
}

// Sample reads every source but the writers and the sites. What cannot be read is
// left nil and explained in Problems. If ctx ends first, the sample says that the
// server is down, and should be thrown away.
func (c *Collector) Sample(ctx context.Context, now time.Time, tables []model.Table) model.Sample {
	p := &pass{Sample: model.Sample{At: now, Up: true}, began: time.Now(), watched: tables}
	if err := c.readServer(ctx, p); pg.Unreachable(err) || ctx.Err() != nil {
		return unanswered(now, errors.Join(err, ctx.Err()))
	} else if err != nil {
		return c.unidentified(now, err)
	}
	for _, source := range c.sources() {
		err := c.refusals.try(source.name, func() error { return source.read(ctx, p) })
		if err == nil {
			continue
		}
		if lost := c.confirmLost(ctx, err); lost != nil {
			return unanswered(now, lost)
		}
		p.Problems = append(p.Problems, c.explain(source.name, err))
	}
	return p.Sample
}

// confirmLost tells a server that has gone from a session that was merely ended.
func (c *Collector) confirmLost(ctx context.Context, err error) error {
	if !pg.Unreachable(err) {
		return ctx.Err()
	}
	return c.conn.Read(ctx, c.timeout, pg.Nothing)
}

func unanswered(now time.Time, err error) model.Sample {
	refused := pg.SlotRefused(err)
	return model.Sample{
		At: now, Up: refused, SlotRefused: refused, OwnLimit: pg.OwnLimit(err),
		Problems: []model.Problem{pg.Explain(model.SourceConnection, err)},
	}
}

// unidentified is the sample of a server that answers but did not say what it is.
// Each source gets the problem, lest its absence be taken for "does not apply".
func (c *Collector) unidentified(now time.Time, err error) model.Sample {
	sample := model.Sample{At: now, Up: true, Problems: []model.Problem{c.explain(model.SourceServer, err)}}
	for _, source := range c.sources() {
		if source.name != model.SourceDisk || c.watchesDisk() {
			sample.Problems = append(sample.Problems, c.explain(source.name, err))
		}
	}
	return sample
}
