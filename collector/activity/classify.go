package activity

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ingestguard/ingestguard/internal/model"
)

// session is one row of pg_stat_activity.
type session struct {
	PID         int
	Role        string
	Application string
	Statement   string
	// Subscriber is true for a logical replication worker.
	Subscriber bool
	Active     bool
	WaitType   string
	XID        string
	// Seconds is how long it has been in its present state.
	Seconds float64
}

type class int

const (
	other class = iota
	live
	replay
)

// A session that writes through a function shows no INSERT. It is taken for a
// writer once it has been seen in this many writing transactions, and only while
// no plain writer is known, since maintenance calls look the same.
const indirectEvidence = 3

// classifier tells writers from other sessions. It remembers what each session
// has done, since between its statements a writer shows only BEGIN or COMMIT.
type classifier struct {
	rules  model.Sessions
	tables []string

	write, replayWrite, read, call, commit *regexp.Regexp

	known map[sessionKey]*history
	// clients holds the role and application of the known plain writers.
	clients map[client]bool
}

type client struct{ role, application string }

type sessionKey struct {
	pid int
	client
}

type history struct {
	class        class
	lastXID      string
	transactions int
	seen         bool
}

func newClassifier(rules model.Sessions) *classifier {
	const start = `(?is)^(\s|/\*.*?\*/|--[^\n]*\n)*`
	if len(rules.ReplayRoles) == 0 {
		rules.ReplayRoles = []string{"replay"}
	}
	c := &classifier{
		rules:       rules,
		replayWrite: regexp.MustCompile(`(?i)\binsert\s+into\s+(\S+\.)?"?backfill_log\b`),
		read:        regexp.MustCompile(start + `(\(|select|with|table|values|explain|show|fetch|declare|vacuum|analyze|create|alter|reindex|refresh|lock|delete|copy\s*\(|copy\b.*\bto\s+(stdout|program|'))`),
		call:        regexp.MustCompile(start + `(select|call|execute|with)\b`),
		commit:      regexp.MustCompile(start + `(commit|end)\b`),
		known:       map[sessionKey]*history{},
		clients:     map[client]bool{},
	}
	c.write = writePattern(nil)
	return c
}

func (c *classifier) watch(tables []model.Table) {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = table.Name
	}
	if !slices.Equal(names, c.tables) {
		c.tables, c.write = names, writePattern(names)
	}
}

// writePattern matches a statement that writes to one of the tables or to a
// partition named after it; with no tables, to any.
func writePattern(tables []string) *regexp.Regexp {
	name := `[^\s(]+`
	if len(tables) > 0 {
		var spellings []string
		for _, table := range tables {
			unqualified := table[strings.LastIndex(table, ".")+1:]
			for _, spelling := range []string{table, strings.Trim(unqualified, `"`)} {
				spellings = append(spellings, regexp.QuoteMeta(strings.ToValidUTF8(spelling, "\ufffd")))
			}
		}
		name = `([^\s(]+\.)?"?(` + strings.Join(spellings, "|") + `)(_[a-z]?\d\w*|_default)?"?`
	}
	return regexp.MustCompile(`(?i)\b((insert\s+into|merge\s+into|update(\s+only)?)\s+` + name + `[\s(]` +
		`|copy\s+` + name + `(\s*\([^)]*\)\s*|\s+)from\b|copy\s+` + name + `\s*\([^)]*$)`)
}

func (c *classifier) classify(s session) class {
	key := sessionKey{s.PID, client{s.Role, s.Application}}
	h := c.known[key]
	if h == nil {
		h = &history{}
		c.known[key] = h
	}
	h.seen = true

	switch {
	case matches(s, c.rules.ReplayRoles, c.rules.ReplayApplications):
		return replay
	case matches(s, c.rules.IngestRoles, c.rules.IngestApplications) || s.Subscriber:
		return live
	case h.class == replay || (len(c.tables) > 0 && c.replayWrite.MatchString(s.Statement)):
		h.class = replay
		return replay
	case len(c.rules.IngestRoles)+len(c.rules.IngestApplications) > 0:
		return other
	case c.write.MatchString(s.Statement):
		h.class, c.clients[key.client] = live, true
		return live
	case len(c.clients) == 0 && c.call.MatchString(s.Statement):
		if s.XID != "" && s.XID != h.lastXID {
			h.lastXID = s.XID
			h.transactions++
		}
		if h.transactions >= indirectEvidence {
			return live
		}
		return other
	case c.read.MatchString(s.Statement):
		// A pooled session serves dashboards too.
		return other
	case c.clients[key.client] && c.commit.MatchString(s.Statement):
		// One of a fleet of writers, caught only at the end of its transaction.
		return live
	default:
		return h.class
	}
}

func matches(s session, roles, applications []string) bool {
	return slices.Contains(roles, s.Role) || slices.ContainsFunc(applications, func(prefix string) bool {
		return strings.HasPrefix(s.Application, prefix)
	})
}

// sweep forgets the sessions that have not been seen since the last sweep.
func (c *classifier) sweep() {
	maps.DeleteFunc(c.known, func(_ sessionKey, h *history) bool { return !h.seen })
	clear(c.clients)
	for key, h := range c.known {
		h.seen = false
		if h.class == live {
			c.clients[key.client] = true
		}
	}
}
