package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/starter"
	"github.com/ingestguard/ingestguard/queries"
)

const (
	timeout                  = 5 * time.Second
	oldestMajor, newestMajor = 14, 18
	asAdministrator          = "As an administrator, run:"
	reload                   = "SELECT pg_reload_conf();"
)

// exam gathers the findings on one database.
type exam struct {
	conn     *pg.Conn
	target   config.Target
	interval time.Duration
	server   server
	findings []Finding
}

type server struct {
	Version           int
	Standby, Inherits bool
	Role, Database    string
	// Member is true also when the role does not inherit pg_monitor's rights.
	Superuser, Member, Monitor bool
}

func examine(ctx context.Context, target config.Target, interval time.Duration) []Finding {
	e := &exam{target: target, interval: interval}
	var err error
	if e.conn, err = pg.New(string(target.DSN)); err == nil {
		defer e.conn.Close()
		e.server, err = pg.Row[server](ctx, e.conn, timeout, queries.DoctorServer)
	}
	switch {
	case pg.Code(err) == pg.NoPrivilege && pg.Unreachable(err):
		e.add(Broken, "connection", pg.Explain(model.SourceConnection, err).Cause,
			asAdministrator, starter.GrantConnect(e.conn.Database(), e.conn.User()))
	case err != nil:
		e.failed("connection", err)
	case e.checkVersion():
		e.checkRole()
		e.checkSwitches(ctx)
		e.checkSample(ctx, e.checkTables(ctx))
	}
	return e.findings
}

func (e *exam) add(level Level, check, cause, fix string, sql ...string) {
	e.findings = append(e.findings, Finding{Level: level, Target: e.target.Name, Check: check, Cause: cause, Fix: fix, SQL: sql})
}

func (e *exam) ok(check, cause string) { e.add(OK, check, cause, "") }

// failed notes a check that could not be made, which is never taken as a pass.
func (e *exam) failed(check string, err error) {
	problem := pg.Explain(model.Source(check), err)
	e.add(Broken, check, problem.Cause, problem.Fix)
}

func (e *exam) checkVersion() (supported bool) {
	major := e.server.Version / 10000
	e.ok("connection", fmt.Sprintf("PostgreSQL %d.%d, database %s, as %s",
		major, e.server.Version%10000, human.Name(e.server.Database), human.Name(e.server.Role)))
	switch {
	case major < oldestMajor:
		e.add(Broken, "version", fmt.Sprintf("PostgreSQL %d is too old", major), fmt.Sprintf("Upgrade to %d or later.", oldestMajor))
		return false
	case major > newestMajor:
		e.add(Advice, "version", fmt.Sprintf("PostgreSQL %d is newer than this build was tested on", major), "Update ingestguard.")
	}
	if e.server.Standby {
		e.add(Warning, "standby", "this server is a standby, which cannot see the primary's writers, insert rate or dead tuples",
			"Watch the primary as well, or list both hosts in the DSN with target_session_attrs=primary.")
	}
	return true
}

func (e *exam) checkRole() {
	const lost = ", so writers, replicas and WAL on disk cannot be seen"
	const inheritsPerGrant = 160000
	name, role := human.Name(e.server.Role), starter.Identifier(e.server.Role)
	switch {
	case e.server.Superuser:
		e.add(Advice, "grants", name+" is a superuser, which the agent does not need", "`ingestguard init` prints the SQL for a role that can only read.")
	case e.server.Monitor:
		e.ok("grants", name+" has pg_monitor")
	default:
		cause, sql := name+" lacks pg_monitor", []string{starter.GrantMonitor(e.server.Role)}
		if e.server.Member {
			cause = name + " is a member of pg_monitor but does not inherit its rights"
		}
		if e.server.Version >= inheritsPerGrant {
			sql = []string{fmt.Sprintf("GRANT pg_monitor TO %s WITH INHERIT TRUE;", role)}
		} else if !e.server.Inherits {
			sql = append(sql, fmt.Sprintf("ALTER ROLE %s INHERIT;", role))
		}
		e.add(Broken, "grants", cause+lost, asAdministrator, sql...)
	}
}

func (e *exam) checkSwitches(ctx context.Context) {
	type harm struct {
		level  Level
		effect string
	}
	harms := map[string]harm{
		"track_counts":     {Broken, "inserts and dead tuples are not counted, and autovacuum cannot work"},
		"track_activities": {Broken, "busy writers cannot be told from idle ones"},
		"autovacuum":       {Warning, "dead tuples stay until someone runs VACUUM"},
		"fsync":            {Warning, "a power cut can corrupt the database, and headroom reads higher than it would with safe writes"},
	}
	names := slices.Sorted(maps.Keys(harms))
	off, err := pg.Rows[struct{ Name, Source string }](ctx, e.conn, timeout, queries.DoctorSwitches, names)
	if err != nil {
		e.failed("settings", err)
	} else if len(off) == 0 {
		e.ok("settings", strings.Join(names, ", ")+" are on")
	}
	role, database := starter.Identifier(e.server.Role), starter.Identifier(e.server.Database)
	for _, setting := range off {
		fix, sql := asAdministrator, []string{fmt.Sprintf("ALTER SYSTEM SET %s = on;", setting.Name), reload}
		// Each of these would win over ALTER SYSTEM.
		switch setting.Source {
		case "database":
			sql = []string{fmt.Sprintf("ALTER DATABASE %s RESET %s;", database, setting.Name)}
		case "user":
			sql = []string{fmt.Sprintf("ALTER ROLE %s RESET %s;", role, setting.Name)}
		case "database user":
			sql = []string{fmt.Sprintf("ALTER ROLE %s IN DATABASE %s RESET %s;", role, database, setting.Name)}
		case "command line":
			fix, sql = "Take it off the server's command line, and restart the server.", nil
		}
		e.add(harms[setting.Name].level, setting.Name, setting.Name+" is off: "+harms[setting.Name].effect, fix, sql...)
	}
}
