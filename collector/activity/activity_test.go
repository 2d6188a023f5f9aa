package activity_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/collector/activity"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

const insert = "INSERT INTO readings VALUES ('s', 1, 1, clock_timestamp(), 1)"

func take(t *testing.T, dsn string) func() (*model.Writers, *model.Problem) {
	w := activity.New(pgtest.Open(t, dsn), model.Sessions{}, time.Minute)
	return func() (*model.Writers, *model.Problem) {
		w.Look(t.Context())
		return w.Take(t.Context(), []model.Table{{Name: "readings"}})
	}
}

func TestSeesWritersAndWhoBlocksThem(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, flavor pgtest.Flavor) {
		server := pgtest.Start(t, flavor)
		server.CreateReadings(t)
		next := take(t, server.CreateMonitor(t))
		idle, blocked, holder, dashboard := server.Connect(t), server.Connect(t), server.Connect(t), server.Connect(t)
		server.Connect(t) // never writes
		if _, err := idle.Exec(t.Context(), insert); err != nil {
			t.Fatal(err)
		}
		if _, err := holder.Exec(t.Context(), "BEGIN; LOCK readings"); err != nil {
			t.Fatal(err)
		}
		done := make(chan error)
		go func() { _, err := blocked.Exec(t.Context(), insert); done <- err }()
		go func() { _, err := dashboard.Exec(t.Context(), "SELECT count(*) FROM readings"); done <- err }()

		var w *model.Writers
		pgtest.Eventually(t, "a blocker", func() bool {
			var problem *model.Problem
			if w, problem = next(); problem != nil {
				t.Fatal(problem)
			}
			return w.Blocker != nil && w.Looks[0].Other == 1
		})
		if want := (model.Look{Busy: 1, Blocked: 1, Other: 1}); w.Looks[0] != want || w.Sessions != 1 {
			t.Errorf("got %+v, want 1 session and %+v", w, want)
		}
		if w.Blocker.PID != int(holder.PgConn().PID()) || w.Blocker.Role != "postgres" {
			t.Errorf("blamed %+v", w.Blocker)
		}
		if _, err := holder.Exec(t.Context(), "COMMIT"); err != nil || <-done != nil || <-done != nil {
			t.Fatal("the lock was not released", err)
		}
	})
}

func TestWithoutTheGrantWritersAreUnknownNotIdle(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.Exec(t, "CREATE ROLE plain LOGIN")
	if w, problem := take(t, server.DSNAs("plain"))(); w != nil || problem == nil || !strings.Contains(problem.Fix, "pg_monitor") {
		t.Errorf("got %+v, %+v", w, problem)
	}
}

func TestAWriterThatHasDisconnectedAddsNoCapacity(t *testing.T) {
	server := pgtest.Start(t, pgtest.PG18)
	server.CreateReadings(t)
	next := take(t, server.CreateMonitor(t))
	sessions := func(want int) func() bool {
		return func() bool { w, _ := next(); return w != nil && w.Sessions == want }
	}
	var writing sync.WaitGroup
	for range 3 {
		conn := server.Connect(t)
		writing.Go(func() {
			_, _ = conn.Exec(t.Context(), "INSERT INTO readings SELECT 's', 1, 1, now(), 1 FROM pg_sleep(600)")
		})
	}
	pgtest.Eventually(t, "three writers", sessions(3))
	server.Exec(t, "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
	if writing.Wait(); !sessions(0)() {
		t.Error("ended sessions still count")
	}
}
