package doctor

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/ingestguard/ingestguard/collector/schema"
	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/collector/sitescan"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/starter"
	"github.com/ingestguard/ingestguard/queries"
)

const scanTime = 10 * time.Second

var readsSitesTable = regexp.MustCompile(`(?i)[\s."]sites\b`)

// checkTables returns the tables that exist.
func (e *exam) checkTables(ctx context.Context) (found []model.Table) {
	layouts, problems := schema.Inspect(ctx, e.conn, e.target.Tables)
	for _, problem := range problems {
		e.report(Broken, problem)
	}
	if len(problems) > 0 {
		return nil
	}
	for _, layout := range layouts {
		name := human.Name(layout.Name)
		if layout.Relation.OID == 0 {
			e.add(Broken, "tables", "there is no table called "+name+" (a view does not count)",
				"Correct the name, or write it as schema.table; `ingestguard init` shows what the database has.")
			continue
		}
		found = append(found, layout.Table)
		if layout.SiteColumn == "" {
			e.add(Advice, "sites", name+" is watched without sites",
				"To hear of silent sites, set the table's site_column and device_time_column.")
			continue
		}
		e.checkSites(ctx, layout)
	}
	return found
}

func (e *exam) checkSites(ctx context.Context, layout schema.Layout) {
	readable := e.checkAccess(ctx, layout.Relation, Broken, "its sites cannot be watched")
	switch {
	case layout.Sites.OID == 0:
	case layout.KnownSites == "":
		e.checkAccess(ctx, layout.Sites, Warning, "a site that has never sent goes unnoticed")
	case readsSitesTable.MatchString(layout.KnownSites):
		readable = e.checkAccess(ctx, layout.Sites, Broken, "known_sites cannot list every site") && readable
	}
	if !readable {
		return
	}
	if !e.scanSites(ctx, layout) {
		return
	}
	if layout.ReceivedTimeColumn == "" {
		e.add(Advice, "sites", human.Name(layout.Name)+" does not record when rows arrive, so replay lag is not known",
			"If it has a column for that, such as one with DEFAULT now(), set received_time_column.")
	}
	e.checkIndex(ctx, layout)
}

// scanSites makes the agent's first pass, and reports whether the columns are fit for it.
func (e *exam) scanSites(ctx context.Context, layout schema.Layout) bool {
	ctx, cancel := context.WithTimeout(ctx, scanTime)
	defer cancel()
	seen, problems := sitescan.New(e.conn, layout.Table, e.interval, sites.Memory{}).Scan(ctx, time.Now())
	if len(problems) == 0 {
		e.ok("sites", fmt.Sprintf("%s: %s, by %s and %s", human.Name(layout.Name), human.Plural(len(seen), "site"),
			human.Name(layout.SiteColumn), human.Name(layout.DeviceTimeColumn)))
	}
	return e.reportScan(problems)
}

func (e *exam) reportScan(problems []model.Problem) (fit bool) {
	fit = true
	for _, problem := range problems {
		switch {
		case problem.Unfinished:
			// The agent spreads the first pass of a large table over several samples.
			e.report(Advice, problem)
		case hasCode(problem, pg.NoPrivilege):
			e.reportDenied(problem)
		default:
			e.report(Broken, problem)
			fit = fit && hasCode(problem, pg.QueryCanceled)
		}
	}
	return fit
}

// checkAccess reports whether the role sees all of a table's rows.
func (e *exam) checkAccess(ctx context.Context, table pg.Relation, level Level, effect string) bool {
	access, err := pg.Row[struct{ Usage, Readable, Filtered, Restricted bool }](ctx, e.conn, timeout, queries.DoctorAccess, table.OID)
	if err != nil {
		e.failed("grants", err)
		return false
	}
	name, role := human.Name(table.Schema+"."+table.Name), starter.Identifier(e.server.Role)
	var grants []string
	if !access.Usage {
		grants = append(grants, starter.GrantUsage(table, e.server.Role))
	}
	if !access.Readable {
		grants = append(grants, starter.GrantSelect(table, e.server.Role))
	}
	if len(grants) > 0 {
		e.add(level, "grants", fmt.Sprintf("%s may not read %s, so %s", human.Name(e.server.Role), name, effect), asAdministrator, grants...)
	}
	if access.Filtered || access.Restricted {
		sql := fmt.Sprintf("CREATE POLICY %s ON %s FOR SELECT TO %[1]s USING (true);", role, starter.Qualified(table))
		if access.Restricted {
			sql = fmt.Sprintf("ALTER ROLE %s BYPASSRLS;", role)
		}
		e.add(level, "row_security", fmt.Sprintf("row-level security can hide rows of %s, so %s", name, effect), asAdministrator, sql)
	}
	return len(grants) == 0 && !access.Filtered && !access.Restricted
}

func (e *exam) checkIndex(ctx context.Context, layout schema.Layout) {
	site, deviceTime := layout.Spelling(layout.SiteColumn), layout.Spelling(layout.DeviceTimeColumn)
	index, err := pg.Row[struct {
		Lacking                int
		Partitioned, Timescale bool
	}](ctx, e.conn, timeout, queries.DoctorIndex, layout.Relation.OID, site, deviceTime)
	type dimension struct{ Kind, First, Second string }
	var dimensions []dimension
	if err == nil && index.Timescale {
		dimensions, err = pg.Rows[dimension](ctx, e.conn, timeout, queries.SchemaDimension, layout.Relation.Schema, layout.Relation.Name)
	}
	if err != nil {
		e.failed("index", err)
		return
	}
	name := human.Name(layout.Name)
	columns := human.Name(fmt.Sprintf("(%s, %s)", site, deviceTime))
	if index.Lacking == 0 {
		e.ok("index", name+" has an index that starts with "+columns)
		return
	}
	on := fmt.Sprintf("ON %s (%s, %s)", starter.Qualified(layout.Relation), starter.Identifier(site), starter.Identifier(deviceTime))
	fix, sql := "As the table's owner, run this, which lets writes go on:", "CREATE INDEX CONCURRENTLY "+on+";"
	switch {
	case len(dimensions) > 0:
		fix, sql = "As the table's owner, run this, which blocks writes to one chunk at a time:", "CREATE INDEX "+on+" WITH (timescaledb.transaction_per_chunk);"
	case index.Partitioned:
		fix, sql = "This blocks writes while it builds. To avoid that, first create the same index CONCURRENTLY on each partition:", "CREATE INDEX "+on+";"
	}
	e.add(Warning, "index", name+" has no index that starts with "+columns+", so sites cannot be looked up cheaply", fix, sql)
}
