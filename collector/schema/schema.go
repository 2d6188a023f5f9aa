// Package schema works out which tables to watch, and which of their columns
// hold sites and times. It reads only the catalog, and locks no user's table.
package schema

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

// None is what a user writes as the site column, the received-time column or the
// query for known sites, so that none is guessed.
const None = "none"

const (
	timeout        = 2 * time.Second
	referenceTable = "readings"
	// mostTables is how many tables are watched when none is configured.
	mostTables = 3
)

// Layout is a table to watch, with what the catalog says of it.
type Layout struct {
	model.Table
	// Relation is zero when there is no such table.
	Relation pg.Relation
	// Sites is the table called "sites" that has the site column, if there is one.
	// It is set even when this role may not read it, which leaves KnownSites empty.
	Sites pg.Relation

	columns []column
}

// column is one column of a table. Its name is raw, not escaped.
type column struct {
	Name string
	// Quoted is the name as SQL needs it.
	Quoted                 string
	Type                   string
	Default                *string
	SitesOID               *uint32
	SitesSchema, SitesName *string
	SitesReadable          bool
}

// Tables leaves out what the catalog says.
func Tables(layouts []Layout) []model.Table {
	tables := make([]model.Table, len(layouts))
	for i, layout := range layouts {
		tables[i] = layout.Table
	}
	return tables
}

// Inspect fills in what the configured tables leave empty or, with none
// configured, finds tables to watch. Names that were given stay as they are,
// whether or not they exist.
func Inspect(ctx context.Context, conn *pg.Conn, configured []model.Table) ([]Layout, []model.Problem) {
	layouts, err := inspect(ctx, conn, configured)
	var problems []model.Problem
	switch {
	case err != nil:
		layouts, problems = nil, []model.Problem{pg.Explain(model.SourceTables, err)}
		for _, table := range configured {
			layouts = append(layouts, Layout{Table: table})
		}
	case len(layouts) == 0:
		problems = []model.Problem{{
			Source: model.SourceTables,
			Cause:  "this database has no table to watch",
			Fix:    "Check that the DSN names the database that takes the readings. A table created later is found by itself.",
		}}
	}
	for i := range layouts {
		layouts[i].dropNone()
	}
	return layouts, problems
}

func inspect(ctx context.Context, conn *pg.Conn, tables []model.Table) ([]Layout, error) {
	if len(tables) == 0 {
		reference, err := describe(ctx, conn, model.Table{Name: referenceTable})
		if err != nil || reference.Relation.OID != 0 {
			return []Layout{reference}, err
		}
		if tables, err = busiest(ctx, conn); err != nil {
			return nil, err
		}
	}
	layouts := make([]Layout, len(tables))
	for i, table := range tables {
		var err error
		if layouts[i], err = describe(ctx, conn, table); err != nil {
			return nil, err
		}
	}
	return layouts, nil
}

// busiest picks the tables called readings in any schema or, failing that, those
// within about a hundredth of the one that has taken the most rows.
func busiest(ctx context.Context, conn *pg.Conn) ([]model.Table, error) {
	type candidate struct {
		Name      string
		Reference bool
		Magnitude int
	}
	ranked, err := pg.Rows[candidate](ctx, conn, timeout, queries.SchemaBusiest, mostTables)
	var tables []model.Table
	for _, table := range ranked {
		if table.Reference == ranked[0].Reference && table.Magnitude >= ranked[0].Magnitude-2 {
			tables = append(tables, model.Table{Name: table.Name})
		}
	}
	return tables, err
}

func describe(ctx context.Context, conn *pg.Conn, table model.Table) (layout Layout, err error) {
	layout.Table = table
	if layout.Relation, err = pg.ResolveTable(ctx, conn, table.Name); err != nil {
		if pg.Code(err) == pg.UndefinedTable {
			err = nil
		}
		return layout, err
	}
	if table.SiteColumn == None {
		return layout, nil
	}
	if layout.columns, err = pg.Rows[column](ctx, conn, timeout, queries.SchemaColumns, layout.Relation.OID); err != nil {
		return layout, err
	}
	layout.takeReferenceNames()
	var keys []key
	if layout.SiteColumn == "" || layout.DeviceTimeColumn == "" {
		if keys, err = readKeys(ctx, conn, layout.Relation); err != nil {
			return layout, err
		}
	}
	layout.guess(keys)
	if table.SiteColumn == "" && layout.DeviceTimeColumn == "" {
		// Without a time, nothing can be said of a site.
		layout.Table, layout.Sites = table, pg.Relation{}
	}
	return layout, nil
}

func readKeys(ctx context.Context, conn *pg.Conn, table pg.Relation) ([]key, error) {
	keys, err := pg.Rows[key](ctx, conn, timeout, queries.SchemaKeys, table.OID)
	if err != nil || !slices.Contains(keys, key{Kind: "timescale"}) {
		return keys, err
	}
	dimensions, err := pg.Rows[key](ctx, conn, timeout, queries.SchemaDimension, table.Schema, table.Name)
	return append(keys, dimensions...), err
}

// Spelling is the catalog's name for a configured column, which may be written
// in quotes or in another letter case. It is empty when there is no such column.
func (l *Layout) Spelling(name string) string {
	for _, spelling := range []string{name, strings.ToLower(name), strings.Trim(name, `"`)} {
		if slices.ContainsFunc(l.columns, func(c column) bool { return c.Name == spelling }) {
			return spelling
		}
	}
	return ""
}

func (l *Layout) dropNone() {
	for _, field := range []*string{&l.SiteColumn, &l.ReceivedTimeColumn, &l.KnownSites} {
		if *field == None {
			*field = ""
		}
	}
}
