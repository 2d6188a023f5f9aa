package collector

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/procfs"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// startSlack allows for /proc, which gives the boot time in whole seconds.
const startSlack = 2.0

type backendRow struct {
	PID       int
	StartedAt time.Time
}

// process finds the backend among this machine's processes.
func (b backendRow) process() (process procfs.Proc, local bool) {
	process, err := procfs.NewProc(b.PID)
	if err != nil {
		return process, false
	}
	stat, err := process.Stat()
	if err != nil || stat.Comm != "postgres" && stat.Comm != "postmaster" {
		return process, false
	}
	started, err := stat.StartTime()
	return process, err == nil && math.Abs(started-float64(b.StartedAt.UnixMilli())/1000) <= startSlack
}

// runsIn reports whether the backend is a process of this machine that works in
// directory. The path alone proves nothing, nor does the system identifier: a
// standby on this machine shares both with its primary on another.
func (b backendRow) runsIn(directory string) bool {
	process, local := b.process()
	if !local {
		return false
	}
	data, err := os.Stat(directory)
	if err != nil {
		return false
	}
	if workplace, err := os.Stat(fmt.Sprintf("/proc/%d/cwd", b.PID)); err == nil {
		return os.SameFile(workplace, data)
	}
	// Another user's working directory is hidden, but a server must own its data.
	status, err := process.NewStatus()
	owner, ok := data.Sys().(*syscall.Stat_t)
	return err == nil && ok && uint64(owner.Uid) == status.UIDs[1]
}

type volumeResult struct {
	disk *model.Disk
	err  error
}

// volumeReader reads file systems without hanging on one that does. A call that is
// stuck cannot be cancelled, so no second one is made until it has returned.
type volumeReader struct{ pending chan volumeResult }

func (r *volumeReader) fullest(path string, timeout time.Duration) (*model.Disk, error) {
	if r.pending == nil || len(r.pending) > 0 {
		pending := make(chan volumeResult, 1)
		r.pending = pending
		go func() {
			disk, err := fullestVolume(path)
			pending <- volumeResult{disk, err}
		}()
	}
	select {
	case result := <-r.pending:
		r.pending = nil
		return result.disk, result.err
	case <-time.After(timeout):
		return nil, knownError{fmt.Sprintf("the file system of %s does not answer", path), "Check that volume and its mount."}
	}
}

// fullestVolume compares the volume of a directory with that of its pg_wal, if it has one in sight.
func fullestVolume(path string) (*model.Disk, error) {
	data, err := volume(path)
	if err != nil {
		return nil, knownError{fmt.Sprintf("the free space of %s cannot be read: %v", path, err), diskAdvice}
	}
	walPath := filepath.Join(path, "pg_wal")
	wal, err := volume(walPath)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR):
		return &data.Disk, nil
	case err != nil:
		return nil, knownError{fmt.Sprintf("the free space of %s cannot be read: %v", walPath, err), "Check that volume and its mount."}
	case wal.device != data.device && wal.freeShare() < data.freeShare():
		return &wal.Disk, nil
	default:
		return &data.Disk, nil
	}
}

type fileSystem struct {
	model.Disk
	device string
}

func (f fileSystem) freeShare() float64 { return float64(f.FreeBytes) / float64(f.TotalBytes) }

// volume counts as df does: blocks reserved for root are neither free nor part of the total.
func volume(path string) (fileSystem, error) {
	var file syscall.Stat_t
	if err := syscall.Stat(path, &file); err != nil {
		return fileSystem{}, err
	}
	var stat syscall.Statfs_t
	if err := syscall.Statfs(path, &stat); err != nil {
		return fileSystem{}, err
	}
	block := blockBytes(&stat)
	disk := model.Disk{TotalBytes: int64(stat.Blocks-stat.Bfree+stat.Bavail) * block, FreeBytes: int64(stat.Bavail) * block, Path: human.Name(path)}
	if disk.TotalBytes <= 0 {
		return fileSystem{}, errors.New("its file system reports no size")
	}
	return fileSystem{disk, fmt.Sprint(file.Dev)}, nil
}
