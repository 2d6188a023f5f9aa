// Package model holds the plain values that pass between packages.
//
// Two rules hold for every type here. A nil pointer means "not known", never
// zero. Every name that came from a database has been through human.Name, so it
// is printable UTF-8 and distinct from every other name.
package model

import "time"

// Sample is one reading of one database. A part is nil when its source could
// not be read, and Problems then says why. Rates cover the time since the
// previous sample, and are nil in the first one and across a reset or failover.
type Sample struct {
	At time.Time `json:"at"`
	// Up is true when the server answered, even if only to refuse a connection slot.
	Up bool `json:"up"`
	// LoginRefused is true when a server is there, but does not let the agent in.
	LoginRefused bool `json:"login_refused,omitempty"`
	// SlotRefused is true when the server had no connection slot left for the agent.
	SlotRefused bool `json:"slot_refused,omitempty"`
	// OwnLimit is true when that was only the limit of the agent's own role, which
	// says nothing of the slots left for ingest.
	OwnLimit bool      `json:"own_limit,omitempty"`
	Problems []Problem `json:"problems,omitempty"`

	Server      *Server      `json:"server,omitempty"`
	Writers     *Writers     `json:"writers,omitempty"`
	WAL         *WAL         `json:"wal,omitempty"`
	WALFiles    *WALFiles    `json:"wal_files,omitempty"`
	Archiver    *Archiver    `json:"archiver,omitempty"`
	Checkpoints *Checkpoints `json:"checkpoints,omitempty"`
	Replication *Replication `json:"replication,omitempty"`
	Slots       *Slots       `json:"slots,omitempty"`
	Tables      *Tables      `json:"tables,omitempty"`
	Vacuum      *Vacuum      `json:"vacuum,omitempty"`
	Wraparound  *Wraparound  `json:"wraparound,omitempty"`
	Connections *Connections `json:"connections,omitempty"`
	// Disk is also nil, with no problem, where free space is neither configured nor readable.
	Disk *Disk `json:"disk,omitempty"`
	// Timescale is also nil, with no problem, where the extension is absent.
	Timescale *Timescale `json:"timescale,omitempty"`
}

// Source names one thing that is read, and can fail, on its own.
type Source string

// The sources of a sample.
const (
	SourceConnection  Source = "connection"
	SourceServer      Source = "server"
	SourceWriters     Source = "writers"
	SourceWAL         Source = "wal"
	SourceWALFiles    Source = "wal_files"
	SourceArchiver    Source = "archiver"
	SourceCheckpoints Source = "checkpoints"
	SourceReplication Source = "replication"
	SourceSlots       Source = "slots"
	SourceTables      Source = "tables"
	SourceVacuum      Source = "vacuum"
	SourceWraparound  Source = "wraparound"
	SourceConnections Source = "connections"
	SourceDisk        Source = "disk"
	SourceTimescale   Source = "timescale"
	SourceSites       Source = "sites"
)

// Problem says why a source could not be read, and how to mend that.
type Problem struct {
	Source Source `json:"source"`
	// Table is set when only one watched table is affected.
	Table string `json:"table,omitempty"`
	Cause string `json:"cause"`
	Fix   string `json:"fix,omitempty"`
	// Unfinished is true when nothing failed: the work goes on in the next sample.
	Unfinished bool `json:"unfinished,omitempty"`
}

// Problem returns the first problem of a source, or nil.
func (s Sample) Problem(source Source) *Problem {
	for i := range s.Problems {
		if s.Problems[i].Source == source {
			return &s.Problems[i]
		}
	}
	return nil
}

// Server identifies the server that answered, and its role at that moment.
type Server struct {
	// Version is server_version_num, such as 180006.
	Version   int       `json:"version"`
	Standby   bool      `json:"standby"`
	StartedAt time.Time `json:"started_at"`
	// Lineage changes when a standby is promoted or another cluster answers, and
	// not on a restart. What was learned under one lineage says nothing of the next.
	Lineage string `json:"lineage"`
	// CPUs is how many processors it may use, and 0 unless it runs on the agent's machine.
	CPUs float64 `json:"cpus,omitempty"`
}

// Writers describes the sessions that write to the watched tables.
type Writers struct {
	// Sessions is how many writers of live readings were seen at work in the last few samples.
	Sessions int `json:"sessions"`
	// Looks are the glances at pg_stat_activity taken through the interval.
	Looks []Look `json:"looks"`
	// Blocker is what keeps live writers waiting on a lock right now, if anything.
	Blocker *Blocker `json:"blocker,omitempty"`
}

// Look counts the sessions of the watched database at one instant.
type Look struct {
	// Busy is how many live writers are active or inside a transaction.
	Busy int `json:"busy,omitempty"`
	// Running is how many busy ones wait for nothing but a processor.
	Running int `json:"running,omitempty"`
	// Client is how many busy ones wait for their client.
	Client int `json:"client,omitempty"`
	// Blocked is how many busy ones wait for a heavyweight lock.
	Blocked int `json:"blocked,omitempty"`
	// Between is how many idle writers have only just finished a statement, and may
	// well be waiting for no more than their client's next one.
	Between int `json:"between,omitempty"`
	// Replay and Other are the busy sessions that replay a backlog or do anything else.
	Replay int `json:"replay,omitempty"`
	Other  int `json:"other,omitempty"`
}

// Blocker is the session at the head of a lock queue in which writers wait.
type Blocker struct {
	PID  int    `json:"pid"`
	Role string `json:"role"`
	// Waiting is how many live writers wait, and WaitSeconds the longest of their waits.
	Waiting     int     `json:"waiting"`
	WaitSeconds float64 `json:"wait_seconds"`
}

// Connections compares open sessions with the tightest limit that ingest faces.
type Connections struct {
	Used  int `json:"used"`
	Limit int `json:"limit"`
	// Scope names that limit: "max_connections", "role NAME" or "database NAME".
	Scope string `json:"scope"`
	// TopUser is the role and application that hold the most sessions, TopCount how many.
	TopUser  string `json:"top_user,omitempty"`
	TopCount int    `json:"top_count,omitempty"`
}

// Disk is the fullest of the file systems that hold the data and the WAL.
type Disk struct {
	TotalBytes int64 `json:"total_bytes"`
	FreeBytes  int64 `json:"free_bytes"`
	// Path is where that was read; empty when it comes from a configured size.
	Path string `json:"path,omitempty"`
}
