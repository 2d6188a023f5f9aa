package collector

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

func caughtUp(s model.Sample) bool {
	replicas := s.Replication.Replicas
	return len(replicas) == 1 && replicas[0].LagBytes == 0
}

func TestReplicaFromBothEnds(t *testing.T) {
	t.Parallel()
	pgtest.Each(t, func(t *testing.T, f pgtest.Flavor) {
		t.Parallel()
		primary, dsn := start(t, f, "wal_retrieve_retry_interval=50ms", "wal_receiver_status_interval=1s")
		link := primary.Proxy(t)
		replica := link.Replica(t, "standby")
		replica.Exec(t, `SELECT pg_create_physical_replication_slot('cascade', true)`)
		above, below := watch(t, dsn, Options{}, "readings"), watch(t, replica.DSNAs(pgtest.MonitorRole), Options{}, "readings")
		const change = `INSERT INTO sites VALUES (gen_random_uuid())`

		primary.Exec(t, change)
		idle := above.until("the replica to catch up", caughtUp).Replication.Replicas[0]
		if idle.Name != "standby" || idle.Slot != "standby" || idle.LagSeconds != 0 {
			t.Errorf("an idle replica is %+v", idle)
		}
		standby := below.until("no lag on an idle standby", func(s model.Sample) bool {
			return *s.Replication.Upstream == model.Upstream{Streaming: true}
		})
		want(t, "the standby's own slots", len(standby.Slots.Slots), 1)
		want(t, "the row rate on a standby", below.clean().RowsPerSecond(), nil)

		replica.Exec(t, `SELECT pg_wal_replay_pause()`)
		pgtest.Eventually(t, "the pause", func() bool {
			return pgtest.Value[string](t, replica, `SELECT pg_get_wal_replay_pause_state()`) == "paused"
		})
		primary.Exec(t, change)
		above.clean()
		below.until("WAL to arrive", func(s model.Sample) bool { return s.Replication.Upstream.LagBytes > 0 })
		for n := 1.0; n <= 2; n++ {
			seen, own := above.clean().Replication.Replicas[0], below.clean().Replication.Upstream
			for _, lag := range []float64{seen.LagSeconds, own.LagSeconds} {
				// Within the sample in which replay stopped, the moment is an estimate.
				if samples := lag / step.Seconds(); samples < n-0.001 || samples > n+1.001 {
					t.Errorf("%v samples after a pause the lag is %v samples", n, samples)
				}
			}
			want(t, "paused and behind", own.Paused && seen.LagBytes > 0, true)
		}
		replica.Exec(t, `SELECT pg_wal_replay_resume()`)
		want(t, "the lag after resuming", above.until("the replica to catch up", caughtUp).Replication.Replicas[0].LagSeconds, 0)

		link.Cut()
		primary.Exec(t, change)
		gone := above.until("the replica to vanish", func(s model.Sample) bool {
			return len(s.Replication.Replicas) == 0 && !s.Slots.Slots[0].Active
		})
		want(t, "its slot holds WAL", gone.Slots.Slots[0].RetainedBytes > 0, true)
		cutOff := below.until("the standby to notice", func(s model.Sample) bool { return !s.Replication.Upstream.Streaming })
		want(t, "a standby that is cut off lags", cutOff.Replication.Upstream.LagSeconds > step.Seconds()/2, true)

		replica.Promote(t)
		promoted := below.clean()
		if promoted.Server.Standby || promoted.Replication.Upstream != nil || promoted.WAL.BytesPerSecond != nil || promoted.RowsPerSecond() != nil {
			t.Errorf("after promotion: %+v, %+v, %+v", promoted.Server, promoted.Replication, promoted.WAL)
		}
		if lineage := promoted.Server.Lineage; lineage == standby.Server.Lineage || lineage == gone.Server.Lineage {
			t.Errorf("the lineage is still %s", lineage)
		}
		insertReadings(t, replica, 10, 0)
		below.wantRows("on the new primary", 10)
		wantQuietLog(t, primary)
		wantQuietLog(t, replica)
	})
}

func TestOnlyReplicasCount(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG18)
	s.Replica(t, "", "hot_standby_feedback=on", "wal_receiver_status_interval=1s")
	backup := pgtest.Connect(t, s.DSN()+"&replication=true").PgConn()
	position := pgtest.Value[string](t, s, `SELECT pg_current_wal_flush_lsn()::text`)
	backup.Exec(t.Context(), "START_REPLICATION "+position)
	pgtest.Eventually(t, "two senders", func() bool {
		return pgtest.Value[int](t, s, `SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'`) == 2
	})
	w := watch(t, dsn, Options{})
	want(t, "the replica's slot", w.until("just the replica", caughtUp).Replication.Replicas[0].Slot, "")
	w.until("its feedback to hold vacuum back", func(s model.Sample) bool {
		return s.Vacuum.Holder != nil && s.Vacuum.Holder.Kind == model.HolderReplica
	})
}

func TestSubscriberAndFeedbackThroughASlot(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG15, "wal_level=logical")
	s.Exec(t, `CREATE PUBLICATION everything FOR ALL TABLES`)
	s.Exec(t, `SELECT pg_create_logical_replication_slot('feed', 'pgoutput')`)
	subscriber := pgtest.Connect(t, s.DSN()+"&replication=database").PgConn()
	subscriber.Exec(t.Context(), `START_REPLICATION SLOT feed LOGICAL 0/0 (proto_version '1', publication_names 'everything')`)
	insertReadings(t, s, 1000, 0)
	w := watch(t, dsn, Options{})
	feed := w.until("the subscriber", func(s model.Sample) bool { return len(s.Replication.Replicas) == 1 }).Replication.Replicas[0]
	if feed.Slot != "feed" || feed.LagBytes < 50_000 {
		t.Errorf("a subscriber that confirms nothing is %+v", feed)
	}
	s.Replica(t, "standby", "hot_standby_feedback=on", "wal_receiver_status_interval=1s")
	w.until("the standby's slot to hold vacuum back", func(s model.Sample) bool {
		return s.Vacuum.Holder != nil && s.Vacuum.Holder.Kind == model.HolderSlot && s.Vacuum.Holder.Name == "standby"
	})
}

func TestSlotIsLostAndArchiverFails(t *testing.T) {
	t.Parallel()
	s, dsn := start(t, pgtest.PG14, "max_slot_wal_keep_size=32MB", "archive_mode=on", "archive_command=exit 1")
	s.Exec(t, `SELECT pg_create_physical_replication_slot('abandoned', true), pg_create_physical_replication_slot('never_used')`)
	w := watch(t, dsn, Options{})
	for range 5 {
		s.Exec(t, `INSERT INTO sites VALUES (gen_random_uuid()); SELECT pg_switch_wal()`)
	}
	sample := w.until("the archiver to fail", func(s model.Sample) bool { return s.Archiver.Failing })
	want(t, "the archiver's backlog", sample.Archiver.BacklogBytes, 5*16<<20)
	want(t, "the cap", sample.Slots.CapBytes, 32<<20)
	if slots := sample.Slots.Slots; len(slots) != 1 || slots[0].Lost || slots[0].RetainedBytes < 64<<20 || *slots[0].SafeBytes >= 0 {
		t.Errorf("past the cap the slots are %+v", slots)
	}
	s.Exec(t, `CHECKPOINT`)
	want(t, "the slot", w.clean().Slots.Slots[0], model.Slot{Name: "abandoned", Lost: true})

	s.Exec(t, `ALTER SYSTEM SET archive_command = 'exit 0'`)
	s.Exec(t, `SELECT pg_reload_conf(), pg_switch_wal()`)
	var archived float64
	w.until("the backlog to drain", func(s model.Sample) bool {
		archived += *s.Archiver.BytesPerSecond * step.Seconds()
		return !s.Archiver.Failing && s.Archiver.BacklogBytes == 0 && archived > 4.9*(16<<20)
	})
}

func TestReplicaNames(t *testing.T) {
	names := replicaNames([]replicaRow{
		{Application: "walreceiver", Address: "192.0.2.1"}, {Application: "walreceiver", Address: "192.0.2.1"},
		{Application: "east"}, {Application: "b", Slot: "east"}, {Application: "west", Address: "192.0.2.2"}, {},
	})
	if !slices.Equal(names, strings.Fields("walreceiver@192.0.2.1 walreceiver@192.0.2.1#2 east#2 east west replica")) {
		t.Errorf("the names are %q", names)
	}
}

func TestLagFromHistory(t *testing.T) {
	const perSecond, delay = 1000, 3000.5
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	var history walHistory
	const stalled = 100*perSecond + 500
	for second := int64(1); second < 20*maxMarks; second++ {
		delayed := int64((float64(second) - delay) * perSecond)
		history.record(at(second), second*perSecond, []int64{stalled, delayed})
		if got := history.age(at(second), stalled, 0.0002); second > 101 && math.Abs(got-(float64(second)-100.5)) > 0.01 {
			t.Fatalf("at %d s a replica that stalled at 100.5 s lags %v s", second, got)
		}
		if got := history.age(at(second), delayed, 0); delayed > perSecond && math.Abs(got-delay) > 0.01 {
			t.Fatalf("at %d s a replica delayed by %v s lags %v s", second, delay, got)
		}
		if len(history.marks) > maxMarks {
			t.Fatalf("%d marks", len(history.marks))
		}
	}

	history = walHistory{}
	history.record(at(0), 100, nil)
	history.record(at(3600), 100, nil)
	want(t, "the lag when caught up, whatever the server says", history.age(at(3600), 100, 21), 0)
	history.record(at(3660), 200, nil)
	want(t, "the lag at the first write after an idle hour", history.age(at(3660), 100, 0), 0)
	want(t, "the lag that the server reports", history.age(at(3660), 100, 7), 7)
	want(t, "a reported lag that cannot be true", history.age(at(3660), 100, 3000), 60)
	want(t, "a reported lag from before the history", history.age(at(3660), 50, 9000), 9000)
}
