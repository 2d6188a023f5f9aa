package activity

import (
	"maps"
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
	State      string
	WaitType   string
	XID        string
	// Seconds is how long it has been in its present state.
	Seconds float64
}

func (s session) waitsForClient() bool {
	return s.State == "idle in transaction" || s.State == "active" && s.WaitType == "Client"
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

// A session counts as replay for this many samples after it was seen to log a
// batch. It may well go on to send live readings.
const replaySamples = 5

// classifier tells writers from other sessions. It remembers what each session
// has done, since between its statements a writer shows only BEGIN or COMMIT.
type classifier struct {
	rules  model.Sessions
	tables []string

	patterns patterns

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
	class class
	// The kind of the last statement is kept, since writers repeat themselves.
	statement string
	kind      kind
	// replayFor is how many more samples it counts as replay.
	replayFor    int
	lastXID      string
	transactions int
	seen         bool
}

func newClassifier(rules model.Sessions) *classifier {
	if len(rules.ReplayRoles) == 0 {
		rules.ReplayRoles = []string{"replay"}
	}
	return &classifier{rules: rules, patterns: newPatterns(nil), known: map[sessionKey]*history{}, clients: map[client]bool{}}
}

func (c *classifier) watch(tables []model.Table) {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = table.Name
	}
	if !slices.Equal(names, c.tables) {
		c.tables, c.patterns = names, newPatterns(names)
		clear(c.known)
	}
}

func (c *classifier) classify(s session) class {
	key := sessionKey{s.PID, client{s.Role, s.Application}}
	h := c.known[key]
	if h == nil {
		h = &history{}
		c.known[key] = h
	}
	if h.seen = true; h.statement != s.Statement {
		h.statement, h.kind = s.Statement, c.patterns.kind(s.Statement)
	}

	switch {
	case matches(s, c.rules.ReplayRoles, c.rules.ReplayApplications):
		return replay
	case matches(s, c.rules.IngestRoles, c.rules.IngestApplications) || s.Subscriber:
		return live
	case h.kind == logsBackfill:
		h.replayFor = replaySamples
		return replay
	case h.replayFor > 0:
		return replay
	case len(c.rules.IngestRoles)+len(c.rules.IngestApplications) > 0:
		return other
	case h.kind == writes:
		h.class, c.clients[key.client] = live, true
		return live
	case len(c.clients) == 0 && h.kind == calls:
		if s.XID != "" && s.XID != h.lastXID {
			h.lastXID = s.XID
			h.transactions++
		}
		if h.transactions >= indirectEvidence {
			return live
		}
		return other
	case h.kind == calls || h.kind == reads:
		// A pooled session serves dashboards too.
		return other
	case c.clients[key.client] && h.kind == commits:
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
		h.seen, h.replayFor = false, max(0, h.replayFor-1)
		if h.class == live {
			c.clients[key.client] = true
		}
	}
}
