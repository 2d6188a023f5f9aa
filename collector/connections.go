package collector

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

type limitsRow struct {
	MaxConnections int
	ForSuperusers  int
	ForPrivileged  int
	Database       string
	DatabaseLimit  int
}

type sessionsRow struct {
	Role        string
	Application string
	// Sessions counts all databases, and Here the watched one.
	Sessions, Here int
}

type roleRow struct {
	Name            string
	Superuser       bool
	ConnectionLimit int
	// Privileged roles may use reserved_connections.
	Privileged   bool
	Inserts      bool
	LogsBackfill bool
}

// census is who is connected, and what limits them.
type census struct {
	limits   limitsRow
	sessions []sessionsRow
	roles    []roleRow
}

func (c *Collector) readConnections(ctx context.Context, p *pass) error {
	tables := make([]uint32, 0, len(p.found))
	for _, relation := range p.found {
		tables = append(tables, relation.OID)
	}
	var all census
	err := c.conn.Read(ctx, c.timeout, func(batch *pgx.Batch) {
		pg.QueueRow(batch, &all.limits, queries.ConnectionLimits)
		pg.QueueRows(batch, &all.sessions, queries.ConnectionSessions)
		pg.QueueRows(batch, &all.roles, queries.ConnectionRoles, tables, c.opts.IngestRoles)
	})
	if err != nil {
		return err
	}
	p.Connections = new(all.tightest(all.ingestRoles(c.opts, c.server.Role)))
	for _, name := range c.opts.IngestRoles {
		if !slices.ContainsFunc(all.roles, func(role roleRow) bool { return role.Name == name }) {
			return knownError{fmt.Sprintf("the ingest role %s does not exist, so its connection limit is not watched", name), "Correct sessions.ingest_roles in the config."}
		}
	}
	return nil
}

// ingestRoles are the configured ones, or else those that may write to a watched
// table, or else whoever is connected.
func (c census) ingestRoles(opts Options, agent string) []roleRow {
	if len(opts.IngestRoles) > 0 {
		return filter(c.roles, func(role roleRow) bool { return slices.Contains(opts.IngestRoles, role.Name) })
	}
	candidates := filter(c.roles, func(role roleRow) bool {
		// A limit of 0 is how a role is retired.
		return !role.Superuser && role.Name != agent && role.ConnectionLimit != 0 && !role.replays(opts)
	})
	if writers := filter(candidates, func(role roleRow) bool { return role.Inserts }); len(writers) > 0 {
		return writers
	}
	connected := c.sessionsByRole()
	return filter(candidates, func(role roleRow) bool { return connected[role.Name] > 0 })
}

// replays reports whether a role's limit is there to make backlogs queue. Under any
// name, the usual replay role writes to backfill_log and admits two sites at most.
func (r roleRow) replays(opts Options) bool {
	name := strings.ToLower(r.Name)
	return slices.Contains(opts.ReplayRoles, r.Name) || strings.Contains(name, "replay") || strings.Contains(name, "backfill") ||
		r.LogsBackfill && r.ConnectionLimit > 0 && r.ConnectionLimit <= 2
}

func filter(roles []roleRow, keep func(roleRow) bool) []roleRow {
	return slices.DeleteFunc(slices.Clone(roles), func(role roleRow) bool { return !keep(role) })
}

func (c census) sessionsByRole() map[string]int {
	counts := make(map[string]int)
	for _, row := range c.sessions {
		counts[row.Role] += row.Sessions
	}
	return counts
}

// tightest is the fullest of the limits that any of the roles faces.
func (c census) tightest(roles []roleRow) model.Connections {
	if len(roles) == 0 {
		roles = []roleRow{{ConnectionLimit: -1}}
	}
	reserved, ordinary := 0, false
	for _, role := range roles {
		switch {
		case role.Superuser:
		case role.Privileged:
			reserved, ordinary = max(reserved, c.limits.ForSuperusers), true
		default:
			reserved, ordinary = c.limits.ForSuperusers+c.limits.ForPrivileged, true
		}
	}
	tightest := c.usage("max_connections", c.limits.MaxConnections-reserved, func(row sessionsRow) int { return row.Sessions })
	if ordinary && c.limits.DatabaseLimit >= 0 {
		database := c.usage("database "+c.limits.Database, c.limits.DatabaseLimit, func(row sessionsRow) int { return row.Here })
		if share(database.Used, database.Limit) > share(tightest.Used, tightest.Limit) {
			tightest = database
		}
	}
	connected := c.sessionsByRole()
	for _, role := range roles {
		if role.Superuser || role.ConnectionLimit < 0 || share(connected[role.Name], role.ConnectionLimit) <= share(tightest.Used, tightest.Limit) {
			continue
		}
		tightest = c.usage("role "+role.Name, role.ConnectionLimit, func(row sessionsRow) int {
			if row.Role != role.Name {
				return 0
			}
			return row.Sessions
		})
	}
	return tightest
}

func share(used, limit int) float64 {
	if limit <= 0 {
		return math.Inf(1)
	}
	return float64(used) / float64(limit)
}

// usage counts the sessions within one scope, and finds who holds most of them.
func (c census) usage(scope string, limit int, within func(sessionsRow) int) model.Connections {
	usage := model.Connections{Scope: human.Name(scope), Limit: limit}
	for _, row := range c.sessions {
		count := within(row)
		usage.Used += count
		if count > usage.TopCount {
			usage.TopCount, usage.TopUser = count, human.Name(row.Role)
			if row.Application != "" {
				usage.TopUser += " (" + human.Name(row.Application) + ")"
			}
		}
	}
	return usage
}
