package sqlrules

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// Runner keeps the newest answer of each rule. The queries run in the
// background, so that a slow one holds up no sample.
type Runner struct {
	conn     *pg.Conn
	interval time.Duration
	// round is closed when the queries that were last started have ended.
	round chan struct{}

	mu      sync.Mutex
	rules   []*ruleState
	yielded bool
}

type ruleState struct {
	model.SQLRule
	askedAt time.Time
	rows    []model.SQLRow
	problem *model.Problem
}

// NewRunner prepares to run rules on a connection that it may share.
func NewRunner(conn *pg.Conn, rules []model.SQLRule, interval time.Duration) *Runner {
	r := &Runner{conn: conn, interval: interval, round: make(chan struct{})}
	close(r.round)
	for _, rule := range rules {
		r.rules = append(r.rules, &ruleState{SQLRule: rule})
	}
	return r
}

// Start runs the rules that are due, one at a time, the longest unasked first.
// The channel is closed when they have all answered.
func (r *Runner) Start(ctx context.Context, now time.Time) <-chan struct{} {
	r.Yield()
	due := slices.DeleteFunc(slices.Clone(r.rules), func(rule *ruleState) bool {
		return rule.problem == nil && now.Sub(rule.askedAt) < rule.Every-r.interval/2
	})
	slices.SortStableFunc(due, func(a, b *ruleState) int { return a.askedAt.Compare(b.askedAt) })
	round := make(chan struct{})
	r.round, r.yielded = round, false
	go func() {
		defer close(round)
		for _, rule := range due {
			rows, problem := Query(ctx, r.conn, rule.SQLRule)
			r.mu.Lock()
			rule.askedAt, rule.rows, rule.problem = now, rows, problem
			yielded := r.yielded
			r.mu.Unlock()
			if yielded {
				return
			}
		}
	}()
	return round
}

// Yield returns once the query in progress has ended; the rest wait for the next Start.
func (r *Runner) Yield() {
	r.mu.Lock()
	r.yielded = true
	r.mu.Unlock()
	<-r.round
}

// Results returns each rule's newest answer. One that failed, or that is long
// overdue, is not known.
func (r *Runner) Results(now time.Time) (results []model.SQLResult, problems []model.Problem) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, rule := range r.rules {
		result := model.SQLResult{Name: rule.Name, Rows: []model.SQLRow{}}
		switch overdue := now.Sub(rule.askedAt) > rule.Every+3*r.interval+rule.Timeout; {
		case rule.problem != nil:
			problems = append(problems, *rule.problem)
		case overdue:
			problems = append(problems, model.Problem{
				Source: model.SourceSQLRule, Table: rule.Name, Unfinished: true, Cause: "it has no recent answer",
				Fix: "If this lasts, make the rules cheaper, or run them less often with the key every.",
			})
		default:
			result.Known, result.Rows = true, rule.rows
		}
		results = append(results, result)
	}
	return results, problems
}
