package model

import "time"

// Table says which table to watch, and where its sites and times are. Names are
// as the user wrote them, not escaped.
type Table struct {
	// Name is "table" or "schema.table". A name that exists exactly as written is
	// taken as it is; otherwise it is read as SQL would read it.
	Name string
	// SiteColumn is empty for a table whose sites are not watched.
	SiteColumn       string
	DeviceTimeColumn string
	// ReceivedTimeColumn is empty when the table does not record arrival.
	ReceivedTimeColumn string
	// KnownSites is an optional query for the ids of the sites that should be sending.
	KnownSites string
	// SilentAfter is 0 when each site's threshold is learned from its usual gap.
	SilentAfter time.Duration
}

// Sessions tells ingest sessions from others where their statements do not.
// Application names are matched by prefix.
type Sessions struct {
	IngestRoles        []string
	IngestApplications []string
	ReplayRoles        []string
	ReplayApplications []string
}

// Ceilings are the limits that the user has set. Zero means "not set".
type Ceilings struct {
	// RowsPerSecond is a known sustained capacity.
	RowsPerSecond float64
	// CPUs is how many processors the server has.
	CPUs              float64
	WALBytesPerSecond int64
	// WALBytes is the budget for WAL on disk.
	WALBytes        int64
	ReplicaLag      time.Duration
	ReplicaLagBytes int64
	// DeadTupleRatio is dead ÷ (live + dead), from 0 to 1.
	DeadTupleRatio float64
	TransactionAge int64
	Connections    int
	// DiskBytes is the size of the volume, for a server whose disk the agent cannot see.
	DiskBytes int64
}
