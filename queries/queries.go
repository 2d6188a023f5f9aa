// Package queries holds the statements that are sent to a monitored database.
// Each is a .sql file that a person can read, and run in psql once its
// parameters are filled in.
package queries

import _ "embed"

// ResolveTable finds the table that a configured name stands for.
//
//go:embed resolve_table.sql
var ResolveTable string
