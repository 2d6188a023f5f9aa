package sitescan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

// layout is the watched table as the catalog has it, and turns query templates into statements.
type layout struct {
	relation               pg.Relation
	site, device, received column
	doubted                bool
}

type column struct {
	Name      string
	Type      string
	Collate   string
	IsTime    bool
	RawBytes  bool
	Timescale bool
}

func (w *Watcher) resolve(ctx context.Context) error {
	relation, err := pg.ResolveTable(ctx, w.conn, w.table.Name)
	if err != nil {
		return err
	}
	if w.layout != nil && w.layout.relation == relation && !w.layout.doubted {
		return nil
	}
	columns, err := catalog[column](ctx, w, queries.SitesColumns, int64(relation.OID))
	if err != nil {
		return err
	}
	found := &layout{relation: relation}
	if found.site, err = findColumn(columns, "site_column", w.table.SiteColumn); err != nil {
		return err
	}
	if found.device, err = findTimeColumn(columns, "device_time_column", w.table.DeviceTimeColumn); err != nil {
		return err
	}
	if w.table.ReceivedTimeColumn != "" {
		if found.received, err = findTimeColumn(columns, "received_time_column", w.table.ReceivedTimeColumn); err != nil {
			return err
		}
	}
	if w.layout == nil || w.layout.relation != relation || w.layout.site != found.site {
		w.byOID, w.parts, w.previous = map[int64]*part{}, nil, 0
		clear(w.senders)
		clear(w.unseeded)
	}
	w.layout = found
	return nil
}

// findColumn takes a name as written or, failing that, as SQL would read it.
func findColumn(columns []column, key, name string) (column, error) {
	for _, spelling := range []string{name, strings.ToLower(name), strings.Trim(name, `"`)} {
		if i := slices.IndexFunc(columns, func(c column) bool { return c.Name == spelling }); i >= 0 {
			return columns[i], nil
		}
	}
	return column{}, refusal{
		fmt.Sprintf("the table has no column %s", name),
		fmt.Sprintf("Correct %s in the config; `ingestguard init` shows what the database has.", key),
	}
}

func findTimeColumn(columns []column, key, name string) (column, error) {
	found, err := findColumn(columns, key, name)
	if err == nil && !found.IsTime {
		err = refusal{
			fmt.Sprintf("column %s is of type %s, not timestamptz or timestamp", name, found.Type),
			fmt.Sprintf("Set %s to a column of one of those types.", key),
		}
	}
	return found, err
}

func (c column) sql() string { return pgx.Identifier{c.Name}.Sanitize() }

// columns is the select list that gives every part the same column names.
func (l *layout) columns() string {
	received := "NULL::timestamptz"
	if l.received.Name != "" {
		received = fmt.Sprintf("CASE WHEN isfinite(%[1]s) THEN %[1]s END", l.received.sql())
	}
	return fmt.Sprintf("%s AS site, %s AS device, %s AS received", l.site.sql(), l.device.sql(), received)
}

// encoding is the one that ids travel in. SQL_ASCII stores any bytes, and converting would refuse some.
func (l *layout) encoding() string {
	if l.site.RawBytes {
		return "SQL_ASCII"
	}
	return "UTF8"
}

// siteFrom is the site whose id in hex is the given expression. Under any
// collation but the column's own, comparing with it could not use the index.
func (l *layout) siteFrom(hex string) string {
	return fmt.Sprintf("(convert_from(decode(%s, 'hex'), '%s')::%s %s)", hex, l.encoding(), l.site.Type, l.site.Collate)
}

// statement fills in a template, in one pass so that no name is read as a placeholder.
func (l *layout) statement(template string, pairs ...string) string {
	return strings.NewReplacer(append(pairs,
		"{{id}}", fmt.Sprintf("encode(convert_to(site::text, '%s'), 'hex')", l.encoding()),
		"{{wanted}}", l.siteFrom("wanted.hex"),
	)...).Replace(template)
}

// index is a btree on (site, device time), read in the direction that meets each site's newest row first.
type index struct {
	order string
	// after is the operator that leads to the next site in that direction.
	after string
}

// newIndex takes the two columns' pg_index.indoption.
func newIndex(siteOption, timeOption int16) *index {
	const descending, nullsFirst = 1, 2
	if timeOption&descending == 0 {
		siteOption ^= descending | nullsFirst
		timeOption ^= descending | nullsFirst
	}
	directions := [...]string{"ASC NULLS LAST", "DESC NULLS LAST", "ASC NULLS FIRST", "DESC NULLS FIRST"}
	found := &index{order: fmt.Sprintf("site %s, device %s", directions[siteOption], directions[timeOption]), after: ">"}
	if siteOption&descending != 0 {
		found.after = "<"
	}
	return found
}
