package store

import (
	"bytes"
	"errors"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/model"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, opener func(string) (*Store, error), dir string) *Store {
	t.Helper()
	s, err := opener(dir)
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func minute(n int) time.Time { return time.Date(2027, 1, 2, 3, n, 0, 0, time.UTC) }

func sample(target string, n int) *model.Snapshot {
	return &model.Snapshot{Name: target, Up: true, SampledAt: minute(n)}
}

func wantMinutes(t *testing.T, s *Store, target string, since time.Time, want ...int) {
	t.Helper()
	points, err := s.History(target, since)
	check(t, err)
	var got []int
	for _, point := range points {
		got = append(got, point.Time.Minute())
	}
	if !cmp.Equal(got, want) {
		t.Errorf("history has minutes %v, want %v", got, want)
	}
}

func TestHistoryKeepsUnknownAsNull(t *testing.T) {
	s := open(t, Open, t.TempDir())
	up := sample("plant", 0)
	up.RowsPerSecond, up.WALBytesPerSecond, up.DeadTuples = new(0.0), new(math.NaN()), new(int64(7))
	up.Sites = []model.Site{{State: model.SiteLive}, {State: model.SiteLive}}
	up.Headroom = model.Headroom{Percent: new(60.0), Binding: "wal", Limits: []model.Limit{
		{Name: "wal", State: model.LimitOK, UsedRatio: new(0.4)}, {Name: "disk", State: model.LimitStale, UsedRatio: new(0.1)},
	}}
	down := *up
	down.Up, down.Sites = false, nil
	check(t, s.AddSample(up), s.AddSample(&down))
	got, err := s.History("", time.Time{})
	check(t, err)
	want := []model.Point{{
		Time: minute(0), Target: "plant", Up: true, HeadroomPercent: new(60.0), Binding: "wal", RowsPerSecond: new(0.0), DeadTuples: new(int64(7)),
		UsedRatios: map[model.LimitName]*float64{"wal": new(0.4), "disk": nil}, Sites: map[model.SiteState]int{model.SiteLive: 2},
	}, {Time: minute(0), Target: "plant", UsedRatios: map[model.LimitName]*float64{"wal": nil, "disk": nil}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestHistoryIsBoundedByRowsAndAge(t *testing.T) {
	s := open(t, Open, t.TempDir())
	s.maxPoints = 4
	for n, target := range []string{"a", "b", "a", "b", "a", "b"} {
		check(t, s.AddSample(sample(target, n)))
	}
	wantMinutes(t, s, "", time.Time{}, 2, 3, 4, 5)
	wantMinutes(t, s, "a", minute(3), 4)
	check(t, s.Prune(minute(4)))
	wantMinutes(t, s, "", time.Time{}, 4, 5)
}

func TestOneAgentAndAnyReaders(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	if _, err := OpenReadOnly(dir); !errors.Is(err, ErrNoState) {
		t.Errorf("reading before any run: %v", err)
	}
	s := open(t, Open, dir)
	if _, err := OpenOrMemory(dir, slog.Default()); !errors.Is(err, ErrLocked) {
		t.Errorf("a second agent: %v", err)
	}
	reader := open(t, OpenReadOnly, dir)
	check(t, s.AddSample(sample("a", 1)))
	wantMinutes(t, reader, "a", time.Time{}, 1)
	if reader.AddSample(sample("a", 2)) == nil {
		t.Error("a reader could write")
	}
	check(t, reader.Close(), s.Close())
	if s.AddSample(sample("a", 2)) == nil {
		t.Error("a closed store could write")
	}
	wantMinutes(t, open(t, OpenReadOnly, dir), "a", time.Time{}, 1)
	for _, name := range []string{".", "lock", FileName, FileName + "-wal", FileName + "-shm"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v, %v", name, info, err)
		}
	}
	wantMinutes(t, open(t, Open, dir), "a", time.Time{}, 1)
}

func TestMemoryOutlastsARestart(t *testing.T) {
	dir := t.TempDir()
	s := open(t, Open, dir)
	check(t, s.SaveMemory("a", "k", []byte("old")), s.SaveMemory("a", "k", []byte("\x00\xff")), s.SaveMemory("b", "k", nil), s.Close())
	s = open(t, Open, dir)
	for target, want := range map[string]string{"a": "\x00\xff", "b": "", "c": ""} {
		if got, err := s.LoadMemory(target, "k"); err != nil || string(got) != want {
			t.Errorf("%s: %q, %v", target, got, err)
		}
	}
}

func TestNewerFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := open(t, Open, dir)
	check(t, s.conn.Exec("PRAGMA user_version = 99"), s.Close())
	_, writing := OpenOrMemory(dir, slog.Default())
	_, reading := OpenReadOnly(dir)
	if !errors.Is(writing, ErrNewer) || !errors.Is(reading, ErrNewer) {
		t.Errorf("%v; %v", writing, reading)
	}
}

func TestCorruptFileIsSetAside(t *testing.T) {
	for _, offset := range []int{0, 4096} {
		dir := t.TempDir()
		s := open(t, Open, dir)
		check(t, s.AddSample(sample("a", 1)), s.Close())
		path := filepath.Join(dir, FileName)
		content, err := os.ReadFile(path)
		copy(content[offset:], bytes.Repeat([]byte("junk"), 1024))
		check(t, err, os.WriteFile(path, content, 0o600))

		var log strings.Builder
		s, err = OpenOrMemory(dir, slog.New(slog.NewTextHandler(&log, nil)))
		check(t, err)
		check(t, s.AddSample(sample("a", 2)))
		wantMinutes(t, s, "", time.Time{}, 2)
		if kept, _ := os.ReadFile(path + ".corrupt"); !s.Durable() || !bytes.Equal(kept, content) || !strings.Contains(log.String(), "set_aside") {
			t.Errorf("junk at %d: kept %d bytes, and logged %q", offset, len(kept), &log)
		}
		check(t, s.Close())
	}
}

func TestUnusableDirectoryFallsBackToMemory(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o600))
	var log strings.Builder
	s, err := OpenOrMemory(file, slog.New(slog.NewTextHandler(&log, nil)))
	check(t, err)
	check(t, s.AddSample(sample("a", 1)))
	wantMinutes(t, s, "", time.Time{}, 1)
	if s.Durable() || !strings.Contains(log.String(), "level=ERROR") {
		t.Errorf("logged %q", &log)
	}
	check(t, s.Close())
}

func TestFullFileSavesNoHalfOfAnUpdate(t *testing.T) {
	s := open(t, Open, t.TempDir())
	big := &alerts.Entry{LastError: strings.Repeat("x", 1<<20)}
	update := alerts.State{Alerts: alerts.Table[alerts.AlertState]{"a": {}}, Outbox: alerts.Table[alerts.Entry]{"1": big}}
	check(t, s.conn.Exec("PRAGMA max_page_count = 40"))
	if s.SaveAlerts(update) == nil {
		t.Fatal("it fitted")
	}
	if state, err := s.LoadAlerts(); len(state.Alerts)+len(state.Outbox) > 0 || err != nil {
		t.Errorf("%d alerts, %d notifications, %v", len(state.Alerts), len(state.Outbox), err)
	}
	check(t, s.conn.Exec("PRAGMA max_page_count = 1000"), s.SaveAlerts(update))
}
