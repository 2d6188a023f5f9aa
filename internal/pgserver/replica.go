package pgserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// ReplicaOptions shape a new replica.
type ReplicaOptions struct {
	// Slot, if set, names a physical replication slot to create and stream from.
	Slot string
	// Settings are "name=value" pairs that override those inherited from the upstream server.
	Settings []string
	// UpstreamPort, if set, is a loopback port that relays to the upstream server.
	UpstreamPort int
}

// StartReplica clones the cluster and returns once the clone is streaming from it.
func (c *Cluster) StartReplica(ctx context.Context, options ReplicaOptions) (*Cluster, error) {
	var cloned time.Time
	replica, err := create(ctx, c.installation, options.Settings, func(replica *Cluster) error {
		args := []string{
			replica.pgdataFlag(), "--dbname=" + DSN(cmp.Or(options.UpstreamPort, c.port), Superuser),
			"--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest",
		}
		if options.Slot != "" {
			args = append(args, "--create-slot", "--slot="+options.Slot)
		}
		_, err := c.installation.run(ctx, "pg_basebackup", args...)
		cloned = time.Now()
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := c.waitForStreaming(ctx, replica, cloned); err != nil {
		return nil, errors.Join(err, replica.Close())
	}
	return replica, nil
}

// waitForStreaming asks the upstream server, because that is where callers look next.
func (c *Cluster) waitForStreaming(ctx context.Context, replica *Cluster, since time.Time) error {
	conn, err := pgx.Connect(ctx, c.DSN())
	if err != nil {
		return fmt.Errorf("check on the replica: %w", err)
	}
	defer conn.Close(ctx)
	var queryErr error
	waitErr := replica.postmaster.waitUntil(ctx, "the replica streams", func() (streaming bool) {
		queryErr = conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_stat_replication
			WHERE state = 'streaming' AND replay_lsn IS NOT NULL AND backend_start >= $1)`, since).Scan(&streaming)
		return streaming || queryErr != nil
	})
	if queryErr != nil {
		return fmt.Errorf("check on the replica: %w; its log:\n%s", queryErr, replica.Log())
	}
	return waitErr
}

// Promote turns a replica into a primary and returns once it takes writes.
func (c *Cluster) Promote(ctx context.Context) error {
	_, err := c.installation.run(ctx, "pg_ctl", "promote", "--wait", c.pgdataFlag())
	return err
}
