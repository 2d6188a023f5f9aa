package metrics

import (
	"strconv"

	"github.com/ingestguard/ingestguard/internal/model"
)

func (w writer) wal(s model.Sample) {
	if s.WAL != nil {
		w.gauge("wal_bytes_per_second", "The rate at which WAL is written.").setKnown(s.WAL.BytesPerSecond)
	}
	if s.WALFiles != nil {
		w.gauge("wal_disk_bytes", "WAL on disk.").set(float64(s.WALFiles.Bytes))
	}
	if s.Archiver != nil && s.Archiver.Enabled {
		w.gauge("archiver_backlog_bytes", "WAL that waits to be archived.").set(float64(s.Archiver.BacklogBytes))
		w.gauge("archiver_failing", "1 if the last attempt to archive failed.").setFlag(s.Archiver.Failing)
	}
	if s.Checkpoints != nil {
		checkpoints := w.counter("checkpoints_total", "Checkpoints, by what started them.", "cause")
		checkpoints.set(float64(s.Checkpoints.Timed), "timed")
		checkpoints.set(float64(s.Checkpoints.Requested), "requested")
	}
}

func (w writer) replication(snapshot *model.Snapshot) {
	s := snapshot.Sample
	if s.Replication != nil {
		w.gauge("replicas_streaming", "Replicas that stream from this server.").set(float64(len(s.Replication.Replicas)))
		w.gauge("replicas_missing", "Replicas that have streamed before and do not now.").set(float64(len(snapshot.MissingReplicas)))
		bytes := w.gauge("replica_lag_bytes", "WAL that a replica has not replayed.", "replica")
		seconds := w.gauge("replica_lag_seconds", "The age of the oldest WAL that a replica has not replayed.", "replica")
		for _, replica := range s.Replication.Replicas {
			bytes.set(float64(replica.LagBytes), replica.Name)
			seconds.set(replica.LagSeconds, replica.Name)
		}
		if upstream := s.Replication.Upstream; upstream != nil {
			w.gauge("standby_streaming", "1 if this standby receives WAL.").setFlag(upstream.Streaming)
			if upstream.Streaming {
				w.gauge("standby_lag_seconds", "How far this standby is behind its primary.").set(upstream.LagSeconds)
			}
		}
	}
	if s.Slots != nil {
		retained := w.gauge("slot_retained_bytes", "WAL that a replication slot holds.", "slot")
		active := w.gauge("slot_active", "1 if a slot has a consumer.", "slot")
		lost := w.gauge("slot_lost", "1 if WAL that a slot needs has been removed.", "slot")
		for _, slot := range s.Slots.Slots {
			if !slot.Lost {
				retained.set(float64(slot.RetainedBytes), slot.Name)
			}
			active.setFlag(slot.Active, slot.Name)
			lost.setFlag(slot.Lost, slot.Name)
		}
	}
}

func (w writer) tables(s model.Sample) {
	w.gauge("rows_per_second", "Rows inserted or updated in the watched tables.").setKnown(s.RowsPerSecond())
	if s.DeadTuples() != nil {
		rows := w.gauge("table_rows_per_second", "Rows inserted or updated in a table and its chunks.", "table")
		live := w.gauge("table_live_tuples", "The server's estimate of a table's uncompressed rows.", "table")
		dead := w.gauge("table_dead_tuples", "Dead tuples in a table and its chunks.", "table")
		overdue := w.gauge("table_overdue_dead_tuples", "Dead tuples beyond autovacuum's threshold.", "table")
		for _, table := range s.Tables.Tables {
			rows.setKnown(table.RowsPerSecond, table.Name)
			live.set(float64(table.LiveTuples), table.Name)
			dead.set(float64(table.DeadTuples), table.Name)
			overdue.set(float64(table.OverdueDeadTuples), table.Name)
		}
	}
	if s.Vacuum != nil {
		age := 0.0
		if s.Vacuum.Holder != nil {
			age = float64(s.Vacuum.Holder.Age)
		}
		w.gauge("oldest_snapshot_age", "The age, in transactions, of the snapshot that holds vacuum back.").set(age)
	}
	if s.Timescale != nil {
		labels := []string{"job_id", "procedure", "table"}
		state := w.gauge("timescale_job_state", "Always 1; the label gives the job's state.", append(labels, "state")...)
		success := w.gauge("timescale_job_success_timestamp_seconds", "When a job last succeeded.", labels...)
		for _, job := range s.Timescale.Jobs {
			id := strconv.Itoa(job.ID)
			state.set(1, id, job.Procedure, job.Table, string(job.State))
			if job.LastSuccess != nil {
				success.setTime(*job.LastSuccess, id, job.Procedure, job.Table)
			}
		}
	}
}

func (w writer) server(s model.Sample) {
	if s.Server != nil {
		w.gauge("standby", "1 if the server is in recovery.").setFlag(s.Server.Standby)
	}
	if s.Writers != nil {
		w.gauge("writer_sessions", "Writers of live readings seen at work in the last three samples.").set(float64(s.Writers.Sessions))
		w.gauge("writers_busy", "The mean number of live writers at work.").setKnown(s.Writers.MeanBusy())
	}
	if s.Connections != nil {
		w.gauge("connections_used", "Sessions that count against the tightest connection limit.").set(float64(s.Connections.Used))
		w.gauge("connections_allowed", "The tightest connection limit that ingest faces.").set(float64(s.Connections.Limit))
	}
	if s.Wraparound != nil {
		age := w.gauge("wraparound_age", "The greatest age of an id over all databases.", "kind")
		age.set(float64(s.Wraparound.XIDAge), "transaction")
		age.set(float64(s.Wraparound.MultixactAge), "multixact")
	}
	if s.Disk != nil {
		w.gauge("disk_size_bytes", "The size of the database's fullest volume.").set(float64(s.Disk.TotalBytes))
		w.gauge("disk_free_bytes", "Free space on the database's fullest volume.").set(float64(s.Disk.FreeBytes))
	}
}
