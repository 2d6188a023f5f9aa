package collector

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/pgtest"
	"github.com/ingestguard/ingestguard/queries"
)

func TestDisk(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG18, "log_statement=all")

	t.Run("found by itself", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("needs /proc")
		}
		w := watch(t, dsn, Options{})
		if disk := w.clean().Disk; disk == nil || disk.Path != s.DataDir() || disk.FreeBytes <= 0 || disk.FreeBytes > disk.TotalBytes {
			t.Fatalf("the disk is %+v", disk)
		}
		backend, err := pg.Row[backendRow](t.Context(), w.conn, time.Minute, queries.OwnBackend)
		if err != nil {
			t.Fatal(err)
		}
		want(t, "proof for the right directory", backend.runsIn(s.DataDir()), true)
		want(t, "proof for another directory", backend.runsIn("/"), false)
		want(t, "proof for the same pid on another machine", backendRow{backend.PID, backend.StartedAt.Add(time.Minute)}.runsIn(s.DataDir()), false)
	})

	t.Run("by path", func(t *testing.T) {
		path := t.TempDir()
		w := watch(t, dsn, Options{DiskPath: path})
		want(t, "the path", w.clean().Disk.Path, path)
		w.opts.DiskPath = filepath.Join(path, "missing")
		sample := w.any()
		wantProblem(t, sample, model.SourceDisk, "no such file")
		want(t, "the disk", sample.Disk, nil)
	})

	t.Run("by size", func(t *testing.T) {
		w := watch(t, dsn, Options{DiskBytes: 1 << 40})
		first := w.clean()
		used := pgtest.Value[int64](t, s, `SELECT sum(pg_database_size(datname))::bigint FROM pg_database`) + first.WALFiles.Bytes
		if off := first.Disk.TotalBytes - first.Disk.FreeBytes - used; off < -1<<20 || off > 1<<20 {
			t.Errorf("the disk is %+v with %d bytes in use", first.Disk, used)
		}
		for range sizeEvery {
			w.clean()
		}
		want(t, "measurements", strings.Count(s.Log(t), "pg_database_size(oid)"), 2)

		w = watch(t, dsn, Options{DiskBytes: used + 40<<20})
		before := w.clean().Disk.FreeBytes
		s.Exec(t, `CREATE TABLE filler AS SELECT generate_series(1, 50000)`)
		for range sizeRest - 1 {
			w.clean()
		}
		if sample := w.clean(); before-sample.Disk.FreeBytes-(sample.WALFiles.Bytes-first.WALFiles.Bytes) < 1<<20 {
			t.Errorf("a small disk that is filling went from %d to %d bytes free", before, sample.Disk.FreeBytes)
		}
	})
}

func TestWALOnAnotherVolume(t *testing.T) {
	one := t.TempDir()
	other, err := os.MkdirTemp("/dev/shm", "wal")
	if err != nil {
		t.Skipf("needs a second file system: %v", err)
	}
	defer os.RemoveAll(other)
	fuller, _ := volume(one)
	emptier, _ := volume(other)
	if fuller.freeShare() > emptier.freeShare() {
		fuller, emptier = emptier, fuller
	}
	if emptier.freeShare()-fuller.freeShare() < 0.01 {
		t.Skip("needs two file systems that are not equally full")
	}
	link := filepath.Join(emptier.Path, "pg_wal")
	if err := os.Symlink(fuller.Path, link); err != nil {
		t.Fatal(err)
	}
	if disk, err := fullestVolume(emptier.Path); err != nil || disk.Path != link {
		t.Errorf("the fullest volume is %+v, error %v; want %s", disk, err, link)
	}
}

// This changes the user of the whole process, so it must not be parallel.
func TestDiskOfAnotherUsersServer(t *testing.T) {
	if os.Geteuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("needs root on Linux, to act as a second user")
	}
	s, dsn := start(t, pgtest.PG18)
	w := watch(t, dsn, Options{})
	if err := os.Chmod(filepath.Dir(s.DataDir()), 0o711); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Seteuid(54321); err != nil {
		t.Skipf("cannot act as a second user: %v", err)
	}
	defer func() { want(t, "the error on becoming root again", syscall.Seteuid(0), nil) }()
	if _, err := os.ReadDir(s.DataDir()); err == nil {
		t.Fatal("the data directory is not private")
	}
	if disk := w.clean().Disk; disk == nil || disk.Path != s.DataDir() {
		t.Errorf("the disk is %+v", disk)
	}
}
