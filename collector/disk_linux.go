package collector

import "syscall"

// blockBytes is the unit of the block counts. On Linux, Bsize is only the best size for a transfer.
func blockBytes(stat *syscall.Statfs_t) int64 {
	return int64(stat.Frsize) //nolint:unconvert // It is an int32 on 32-bit machines.
}
