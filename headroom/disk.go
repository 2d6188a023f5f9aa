package headroom

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// Freeing or adding disk takes longer than ending a session, so it counts sooner.
const (
	diskNear   = 0.7
	diskNotice = 60
)

func (e *Estimator) measureDisk(s model.Sample) finding {
	if s.Disk == nil {
		if s.Server != nil && s.Problem(model.SourceDisk) == nil {
			return finding{absent: true}
		}
		return unreadOptional(s, model.SourceDisk)
	}
	used := float64(s.Disk.TotalBytes - s.Disk.FreeBytes)
	f := e.weigh(stock{
		level: used, ceiling: float64(s.Disk.TotalBytes), growth: e.memory.Recent.add("disk", s.Disk.Path, used).growth(),
		configured: e.ceilings.DiskBytes > 0, near: diskNear, notice: diskNotice,
	})
	f.summary = fmt.Sprintf("%s of %s is free%s", human.Bytes(s.Disk.FreeBytes), human.Bytes(s.Disk.TotalBytes), f.outlook())
	f.advice = "Grow the volume, or drop or compress old data. Never delete files from pg_wal."
	return f
}
