// Package starter inspects a database and drafts what a new user needs: a config
// file, and the SQL for a role with no more rights than the agent uses.
package starter

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/collector/schema"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/queries"
)

const timeout = 5 * time.Second

// Draft is what inspecting a database gives. It holds no secret.
type Draft struct {
	Target string  `json:"target"`
	Tables []Table `json:"tables"`
	// DSNVariable must be exported for the config to load. It is empty when the
	// DSN has no password, and so stands in the config itself.
	DSNVariable string   `json:"dsn_variable"`
	Role        string   `json:"role"`
	RoleSQL     []string `json:"role_sql"`
	// Config is the text of the config file.
	Config string `json:"-"`

	database string
}

// Table is a watched table as the config has it. What was not found is empty.
type Table struct {
	Name               string `json:"name"`
	SiteColumn         string `json:"site_column"`
	DeviceTimeColumn   string `json:"device_time_column"`
	ReceivedTimeColumn string `json:"received_time_column"`
	KnownSites         string `json:"known_sites"`
}

type serverFacts struct {
	RoleExists bool
	Database   string
}

// Inspect drafts a config for the database that dsn leads to, and the SQL for role.
func Inspect(ctx context.Context, dsn, role string) (*Draft, error) {
	if role == "" {
		return nil, errors.New("the role needs a name")
	}
	conn, err := pg.New(dsn)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	server, err := pg.Row[serverFacts](ctx, conn, timeout, queries.DoctorRole, role)
	if err != nil {
		return nil, cannotInspect(pg.Explain(model.SourceConnection, err))
	}
	layouts, problems := schema.Inspect(ctx, conn, nil)
	if len(problems) > 0 {
		return nil, cannotInspect(problems[0])
	}
	draft := &Draft{Target: human.Name(server.Database), Role: role, RoleSQL: roleSQL(role, server, layouts), database: server.Database}
	if hasSecret(dsn) {
		draft.DSNVariable = variableName(server.Database)
	}
	for _, layout := range layouts {
		draft.Tables = append(draft.Tables, describe(layout))
	}
	draft.Config, err = render(draft, dsn)
	return draft, err
}

func cannotInspect(problem model.Problem) error {
	return fmt.Errorf("cannot inspect the database: %s. %s", problem.Cause, problem.Fix)
}

// describe names the schema unless it is public, as the agent's role may have
// another search path than the one that inspects.
func describe(layout schema.Layout) Table {
	table := Table{
		Name: layout.Relation.Name, SiteColumn: layout.SiteColumn,
		DeviceTimeColumn: layout.DeviceTimeColumn, ReceivedTimeColumn: layout.ReceivedTimeColumn,
	}
	switch {
	case strings.Contains(layout.Relation.Schema+layout.Relation.Name, "."):
		table.Name = layout.Relation.SQL()
	case layout.Relation.Schema != "public":
		table.Name = layout.Relation.Schema + "." + layout.Relation.Name
	}
	if layout.Sites.OID != 0 {
		table.KnownSites = fmt.Sprintf("SELECT %s FROM %s", Identifier(layout.SiteColumn), Qualified(layout.Sites))
	}
	return table
}

var (
	secretWord = regexp.MustCompile(`(?i)pass|pwd|secret|token|%`)
	notInName  = regexp.MustCompile(`[^A-Z0-9]+`)
)

// hasSecret errs towards yes: a DSN is only ever copied when nothing in it could be one.
func hasSecret(dsn string) bool {
	parsed, err := pg.Parse(dsn)
	return dsn != "" && (err != nil || parsed.Password != "" || secretWord.MatchString(dsn))
}

func variableName(database string) string {
	name := strings.Trim(notInName.ReplaceAllString(strings.ToUpper(database), "_"), "_")
	if name = strings.TrimLeft(name, "0123456789_"); name == "" {
		name = "DATABASE"
	}
	return name + "_DSN"
}

// Save writes the config where only its owner can read it.
func (d *Draft) Save(path string, overwrite bool) error {
	if !overwrite {
		err := create(path, d.Config)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s already exists: name another file with --output, or overwrite it with --force", human.Name(path))
		}
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file: name one with --output", human.Name(path))
	}
	// A rename leaves the old config whole if the write fails, and drops its mode.
	draft := filepath.Join(filepath.Dir(path), "."+rand.Text())
	if err := create(draft, d.Config); err != nil {
		return err
	}
	defer os.Remove(draft)
	return os.Rename(draft, path)
}

func create(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
