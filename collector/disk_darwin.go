package collector

import "syscall"

// blockBytes is the unit of the block counts.
func blockBytes(stat *syscall.Statfs_t) int64 { return int64(stat.Bsize) }
