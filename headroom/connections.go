package headroom

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

func (e *Estimator) measureConnections(s model.Sample) finding {
	const advice = "Find the client that is not closing its connections (pg_stat_activity), or put a pooler in front of the server."
	if s.SlotRefused {
		f := finding{
			measured: true, ratio: 1, secondsLeft: new(0.0),
			summary: "The server has no connection slot left, and refuses new sessions.", advice: advice,
		}
		if s.OwnLimit {
			f.summary = "The agent's own role is at its connection limit, so nothing can be measured. Writers with other roles may still get in."
			f.advice = "Give the agent a role of its own, with a CONNECTION LIMIT of 4 or more."
		}
		return f
	}
	c := s.Connections
	if c == nil {
		return unread(s, model.SourceConnections)
	}
	level := stock{level: float64(c.Used), ceiling: float64(c.Limit)}
	level.growth = e.memory.Recent.add("connections", c.Scope, level.level).growth()
	f, scope := e.weigh(level), c.Scope
	if e.ceilings.Connections > 0 {
		own := level
		own.ceiling, own.configured = float64(e.ceilings.Connections), true
		if configured := e.weigh(own); configured.ratio >= f.ratio {
			f, level, scope = configured, own, "configured"
		}
	}
	f.summary = fmt.Sprintf("%s of %s connections are in use (%s)%s", human.Count(c.Used), human.Count(level.ceiling), scope, f.outlook())
	f.advice = advice
	if c.TopCount > 1 {
		f.advice = sentences(fmt.Sprintf("%s holds %s.", c.TopUser, human.Count(c.TopCount)), advice)
	}
	return f
}
