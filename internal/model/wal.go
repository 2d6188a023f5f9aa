package model

// WAL is the flow of write-ahead log.
type WAL struct {
	// BytesPerSecond follows the LSN (the replay position on a standby), which is
	// what the disk, the archiver, slots and replicas have to carry.
	BytesPerSecond *float64 `json:"bytes_per_second,omitempty"`
	SegmentBytes   int64    `json:"segment_bytes"`
	MaxWALBytes    int64    `json:"max_wal_bytes"`
	// CheckpointBytesPerSecond is the rate above which WAL volume forces
	// checkpoints. It is tuning advice, not a ceiling.
	CheckpointBytesPerSecond float64 `json:"checkpoint_bytes_per_second"`
}

// WALFiles is the WAL on disk.
type WALFiles struct {
	Bytes int64 `json:"bytes"`
}

// Archiver is the state of WAL archiving.
type Archiver struct {
	// Enabled is false when this server, in its present role, archives nothing.
	Enabled      bool  `json:"enabled"`
	BacklogBytes int64 `json:"backlog_bytes"`
	// Failing is true when the newest attempt failed.
	Failing        bool     `json:"failing"`
	BytesPerSecond *float64 `json:"bytes_per_second,omitempty"`
}

// Checkpoints counts checkpoints since the server's statistics were reset.
type Checkpoints struct {
	Timed     int64 `json:"timed"`
	Requested int64 `json:"requested"`
}

// Replication lists the replicas that stream from this server. Backup senders are left out.
type Replication struct {
	Replicas []Replica `json:"replicas,omitempty"`
	// Upstream is set when this server is itself a standby.
	Upstream *Upstream `json:"upstream,omitempty"`
}

// Replica is one physical standby or logical subscriber.
type Replica struct {
	// Name is unique in a sample and stable between samples where it can be.
	Name string `json:"name"`
	// Slot is its permanent slot, if it has one.
	Slot     string `json:"slot,omitempty"`
	LagBytes int64  `json:"lag_bytes"`
	// LagSeconds is the age of the oldest WAL that it has not replayed, and 0 once caught up.
	LagSeconds           float64  `json:"lag_seconds"`
	ReplayBytesPerSecond *float64 `json:"replay_bytes_per_second,omitempty"`
}

// Upstream is a standby's own view of how far behind it is.
type Upstream struct {
	// Streaming is false when nothing is being received; the lag is then only a floor.
	Streaming  bool    `json:"streaming"`
	Paused     bool    `json:"paused"`
	LagBytes   int64   `json:"lag_bytes"`
	LagSeconds float64 `json:"lag_seconds"`
}

// Slots lists the replication slots that hold WAL or have lost it. Never-used slots are left out.
type Slots struct {
	Slots []Slot `json:"slots,omitempty"`
	// CapBytes is max_slot_wal_keep_size, and 0 when there is none.
	CapBytes int64 `json:"cap_bytes,omitempty"`
}

// Slot is one replication slot.
type Slot struct {
	Name      string `json:"name"`
	Active    bool   `json:"active"`
	Temporary bool   `json:"temporary,omitempty"`
	// Lost is true once WAL that the slot needs has been removed.
	Lost          bool  `json:"lost,omitempty"`
	RetainedBytes int64 `json:"retained_bytes"`
	// SafeBytes is how much more WAL may be written before the slot is lost. It can
	// be negative, and is nil when there is no cap.
	SafeBytes *int64 `json:"safe_bytes,omitempty"`
}
