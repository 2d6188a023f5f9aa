package collector

import (
	"context"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

const (
	// The databases are measured every sizeEvery samples. They grow by about as much
	// as the WAL that is written, so once that is sizeStep of the free space they are
	// measured sooner, though never within sizeRest samples.
	sizeEvery = 15
	sizeRest  = 3
	sizeStep  = 0.02

	diskAdvice = "Set disk_path to a directory on the data volume or, if that is on another machine, ceilings.disk_size."
)

type diskState struct {
	// directory is the data directory, once proved to be on this machine in the epoch provedIn.
	directory string
	provedIn  epoch
	volumes   volumeReader
	size      databaseSize
}

// databaseSize is the last attempt to measure all databases.
type databaseSize struct {
	bytes int64
	err   error
	// age is in samples, and 0 before the first attempt.
	age         int
	walPosition int64
}

func (c *Collector) watchesDisk() bool {
	return c.opts.DiskPath != "" || c.opts.DiskBytes > 0 || c.disk.directory != ""
}

func (c *Collector) readDisk(ctx context.Context, p *pass) (err error) {
	path := c.opts.DiskPath
	if path == "" && c.opts.DiskBytes > 0 {
		p.Disk, err = c.diskFromSize(ctx, p.WALFiles)
		return err
	}
	if path == "" {
		if path, err = c.localDataDirectory(ctx); path == "" {
			return err
		}
	}
	p.Disk, err = c.disk.volumes.fullest(path, c.timeout)
	return err
}

func (c *Collector) diskFromSize(ctx context.Context, wal *model.WALFiles) (*model.Disk, error) {
	if wal == nil {
		return nil, knownError{"the space in use is not known without the size of the WAL", "Mend the wal_files problem."}
	}
	size := &c.disk.size
	free := func() int64 { return max(c.opts.DiskBytes-size.bytes-wal.Bytes, 0) }
	grown := float64(c.wal.value-size.walPosition) >= sizeStep*float64(free())
	if size.age == 0 || size.age >= sizeEvery || size.age >= sizeRest && (grown || size.err != nil) {
		row, err := pg.Row[struct{ Bytes int64 }](ctx, c.conn, 2*c.timeout, queries.DatabaseSizes)
		if pg.Unreachable(err) {
			return nil, err
		}
		*size = databaseSize{bytes: row.Bytes, err: err, walPosition: c.wal.value}
	}
	size.age++
	if size.err != nil {
		return nil, size.err
	}
	return &model.Disk{TotalBytes: c.opts.DiskBytes, FreeBytes: free()}, nil
}

// localDataDirectory is the server's data directory if it is on this machine, or else empty.
func (c *Collector) localDataDirectory(ctx context.Context) (string, error) {
	if c.disk.provedIn == c.server.epoch() {
		return c.disk.directory, nil
	}
	if directory := c.server.DataDirectory; directory != "" {
		backend, err := pg.Row[backendRow](ctx, c.conn, c.timeout, queries.OwnBackend)
		if err != nil {
			return "", err
		}
		if backend.runsIn(directory) {
			c.disk.directory, c.disk.provedIn = directory, c.server.epoch()
			return directory, nil
		}
	}
	if c.disk.directory != "" {
		return "", knownError{"the server's data directory can no longer be found on this machine", diskAdvice}
	}
	return "", nil
}
