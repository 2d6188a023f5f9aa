package collector

import (
	"context"
	"fmt"
	"os"
	"path"

	"github.com/prometheus/procfs"

	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

// cpus is read once in each epoch. SQL does not tell it, so it is known only for
// a server on this machine.
type cpus struct {
	count  float64
	readIn epoch
}

func (c *Collector) readCPUs(ctx context.Context) error {
	if c.cpus.readIn == c.server.epoch() {
		return nil
	}
	backend, err := pg.Row[backendRow](ctx, c.conn, c.timeout, queries.OwnBackend)
	if pg.Unreachable(err) {
		return err
	}
	c.cpus = cpus{readIn: c.server.epoch()}
	if process, local := backend.process(); err == nil && local {
		c.cpus.count = allowedCPUs(process)
	}
	return nil
}

// allowedCPUs is the size of a process's affinity mask, or its tightest cgroup quota.
func allowedCPUs(process procfs.Proc) float64 {
	status, err := process.NewStatus()
	if err != nil {
		return 0
	}
	count := float64(len(status.CpusAllowedList))
	groups, _ := process.Cgroups()
	for _, group := range groups {
		for dir := path.Join("/", group.Path); group.HierarchyID == 0; dir = path.Dir(dir) {
			// A group with no quota has no such file, or says "max".
			text, _ := os.ReadFile(path.Join("/sys/fs/cgroup", dir, "cpu.max"))
			var quota, period float64
			if _, err := fmt.Sscan(string(text), &quota, &period); err == nil && period > 0 {
				count = min(count, quota/period)
			}
			if dir == "/" {
				break
			}
		}
	}
	return count
}
