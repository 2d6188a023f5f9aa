package starter

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/collector/schema"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// Identifier quotes a name for SQL that a person will paste. Characters that a
// terminal would act on, or hide, become Unicode escapes.
func Identifier(name string) string {
	quoted := pgx.Identifier{name}.Sanitize()
	if !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return quoted
	}
	var out strings.Builder
	for _, r := range quoted {
		if unicode.IsPrint(r) && r != '\\' {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\+%06X`, r)
		}
	}
	return "U&" + out.String()
}

// Qualified is Identifier for a table and its schema.
func Qualified(table pg.Relation) string {
	return Identifier(table.Schema) + "." + Identifier(table.Name)
}

// GrantMonitor lets a role read the server's statistics.
func GrantMonitor(role string) string {
	return fmt.Sprintf("GRANT pg_monitor TO %s;", Identifier(role))
}

// GrantUsage lets a role into a table's schema.
func GrantUsage(table pg.Relation, role string) string {
	return fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s;", Identifier(table.Schema), Identifier(role))
}

// GrantSelect lets a role read a table. That covers chunks, to which TimescaleDB
// passes it on, and partitions, which are read through their parent.
func GrantSelect(table pg.Relation, role string) string {
	return fmt.Sprintf("GRANT SELECT ON %s TO %s;", Qualified(table), Identifier(role))
}

// GrantConnect lets a role into a database.
func GrantConnect(database, role string) string {
	return fmt.Sprintf("GRANT CONNECT ON DATABASE %s TO %s;", Identifier(database), Identifier(role))
}

// roleSQL grants no SELECT on a table without sites, as only its statistics are read.
func roleSQL(role string, server serverFacts, layouts []schema.Layout) []string {
	var statements []string
	add := func(more ...string) {
		for _, statement := range more {
			if !slices.Contains(statements, statement) {
				statements = append(statements, statement)
			}
		}
	}
	if !server.RoleExists {
		add(fmt.Sprintf("CREATE ROLE %s LOGIN;", Identifier(role)))
	}
	add(GrantMonitor(role), GrantConnect(server.Database, role))
	for _, layout := range layouts {
		add(GrantUsage(layout.Relation, role))
		if layout.SiteColumn != "" {
			add(GrantSelect(layout.Relation, role))
		}
		if layout.Sites.OID != 0 {
			add(GrantUsage(layout.Sites, role), GrantSelect(layout.Sites, role))
		}
	}
	return statements
}
