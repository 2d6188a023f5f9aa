package model

import "time"

// Tables holds the watched tables that could be read.
type Tables struct {
	Tables []TableStats `json:"tables,omitempty"`
}

// TableStats is one watched table, with its chunks or partitions rolled up.
type TableStats struct {
	Name string `json:"name"`
	// Parts is the number of chunks or partitions, and 1 for a plain table.
	Parts int `json:"parts"`
	// RowsPerSecond counts inserted and updated rows. It is nil on a standby.
	RowsPerSecond *float64 `json:"rows_per_second,omitempty"`
	LiveTuples    int64    `json:"live_tuples"`
	DeadTuples    int64    `json:"dead_tuples"`
	// OverdueDeadTuples sums, over the parts, the dead tuples beyond each part's
	// own autovacuum threshold.
	OverdueDeadTuples int64 `json:"overdue_dead_tuples"`
	// AutovacuumOff is true when autovacuum is off for a part that is overdue.
	AutovacuumOff bool `json:"autovacuum_off,omitempty"`
	// Vacuuming is true while a vacuum runs on any part.
	Vacuuming bool `json:"vacuuming,omitempty"`
}

// RowsPerSecond is the sum over all watched tables, or nil if any rate is unknown.
func (s Sample) RowsPerSecond() *float64 {
	if s.Tables == nil || len(s.Tables.Tables) == 0 || s.Problem(SourceTables) != nil {
		return nil
	}
	var sum float64
	for _, table := range s.Tables.Tables {
		if table.RowsPerSecond == nil {
			return nil
		}
		sum += *table.RowsPerSecond
	}
	return &sum
}

// Vacuum describes what decides when dead tuples can be cleared.
type Vacuum struct {
	NaptimeSeconds float64 `json:"naptime_seconds"`
	// Holder is whatever has the oldest snapshot, if anything has one.
	Holder *VacuumHolder `json:"holder,omitempty"`
}

// HolderKind says what sort of thing holds vacuum back.
type HolderKind string

// The things that can hold vacuum back.
const (
	HolderSession  HolderKind = "session"
	HolderPrepared HolderKind = "prepared transaction"
	HolderSlot     HolderKind = "slot"
	HolderReplica  HolderKind = "replica"
)

// VacuumHolder keeps vacuum from removing tuples that died after its snapshot.
type VacuumHolder struct {
	Kind HolderKind `json:"kind"`
	// Name is the session's pid, the transaction's gid, or the slot's or replica's name.
	Name string `json:"name"`
	// Age is in transactions.
	Age int64 `json:"age"`
	// Seconds is how long the transaction has been open, where the server says.
	Seconds *float64 `json:"seconds,omitempty"`
}

// Wraparound holds the greatest ages over all databases.
type Wraparound struct {
	XIDAge            int64  `json:"xid_age"`
	XIDDatabase       string `json:"xid_database"`
	MultixactAge      int64  `json:"multixact_age"`
	MultixactDatabase string `json:"multixact_database"`
	// The ages at which autovacuum freezes of its own accord; reaching them is routine.
	XIDFreezeAge       int64 `json:"xid_freeze_age"`
	MultixactFreezeAge int64 `json:"multixact_freeze_age"`
}

// Timescale describes the TimescaleDB extension and its background jobs.
type Timescale struct {
	Version string `json:"version"`
	Jobs    []Job  `json:"jobs,omitempty"`
}

// JobState is a job's health, judged by its last success.
type JobState string

// The states of a job.
const (
	JobOK      JobState = "ok"
	JobFailing JobState = "failing"
	JobStuck   JobState = "stuck"
	JobPaused  JobState = "paused"
)

// Job is one TimescaleDB policy or user job.
type Job struct {
	ID int `json:"id"`
	// Procedure is what it runs, such as policy_retention.
	Procedure string   `json:"procedure"`
	Table     string   `json:"table,omitempty"`
	State     JobState `json:"state"`
	// AfterSeconds is a retention or columnstore policy's age limit, where it is a time.
	AfterSeconds    *float64   `json:"after_seconds,omitempty"`
	ScheduleSeconds float64    `json:"schedule_seconds"`
	LastSuccess     *time.Time `json:"last_success,omitempty"`
	Failures        int64      `json:"failures"`
}
