package queries

import _ "embed"

// Server reads the version, the role and what the agent may see.
//
//go:embed server.sql
var Server string

// Lineage reads the cluster's identity and timeline.
//
//go:embed lineage.sql
var Lineage string

// WAL reads the WAL position and the checkpoint settings.
//
//go:embed wal.sql
var WAL string

// WALFiles sums the WAL on disk.
//
//go:embed wal_files.sql
var WALFiles string

// Archiver reads the archiver's backlog and counters.
//
//go:embed archiver.sql
var Archiver string

// Checkpoints counts checkpoints from PostgreSQL 17 on.
//
//go:embed checkpoints.sql
var Checkpoints string

// CheckpointsBefore17 counts checkpoints on earlier versions.
//
//go:embed checkpoints_before_17.sql
var CheckpointsBefore17 string

// Replicas lists the standbys and subscribers.
//
//go:embed replicas.sql
var Replicas string

// WALHead reads the position that a primary's replicas chase.
//
//go:embed wal_head.sql
var WALHead string

// Upstream reads how far behind a standby is.
//
//go:embed upstream.sql
var Upstream string

// Slots lists the replication slots in use.
//
//go:embed slots.sql
var Slots string

// SlotCap reads how much WAL a slot may hold.
//
//go:embed slot_cap.sql
var SlotCap string

// TableParts reads the counters of a table and its chunks or partitions.
//
//go:embed table_parts.sql
var TableParts string

// TableContext reads when those counters were reset, and what is being vacuumed.
//
//go:embed table_context.sql
var TableContext string

// TableThresholds reads autovacuum's threshold for each part.
//
//go:embed table_thresholds.sql
var TableThresholds string

// TableAttached tells parts that were attached from parts that were created.
//
//go:embed table_attached.sql
var TableAttached string

// Vacuum finds what holds vacuum back.
//
//go:embed vacuum.sql
var Vacuum string

// Wraparound reads the greatest transaction and multixact ages.
//
//go:embed wraparound.sql
var Wraparound string

// ConnectionLimits reads the server's and the database's limits.
//
//go:embed connection_limits.sql
var ConnectionLimits string

// ConnectionSessions counts sessions by role and application.
//
//go:embed connection_sessions.sql
var ConnectionSessions string

// ConnectionRoles reads each role's limit and rights.
//
//go:embed connection_roles.sql
var ConnectionRoles string

// DatabaseSizes sums the size of all databases.
//
//go:embed database_sizes.sql
var DatabaseSizes string

// OwnBackend identifies the server process that answers.
//
//go:embed own_backend.sql
var OwnBackend string

// TimescaleJobs lists TimescaleDB's jobs and their last runs.
//
//go:embed timescale_jobs.sql
var TimescaleJobs string
