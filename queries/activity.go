package queries

import _ "embed"

// ActivityBusy lists the sessions that are at work right now.
//
//go:embed activity_busy.sql
var ActivityBusy string

// ActivityIdle lists the idle sessions that have been at work lately.
//
//go:embed activity_idle.sql
var ActivityIdle string

// ActivityTotals reads the database's busy time, and whether sessions can be seen at all.
//
//go:embed activity_totals.sql
var ActivityTotals string

// ActivityBlocker finds the session at the head of the lock queue in which others wait.
//
//go:embed activity_blocker.sql
var ActivityBlocker string
