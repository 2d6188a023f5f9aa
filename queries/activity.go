package queries

import _ "embed"

// ActivityBusy lists the sessions that are at work, or have been lately.
//
//go:embed activity_busy.sql
var ActivityBusy string

// ActivityAccess says whether sessions can be seen at all.
//
//go:embed activity_access.sql
var ActivityAccess string

// ActivityBlocker finds the session at the head of the lock queue in which others wait.
//
//go:embed activity_blocker.sql
var ActivityBlocker string
