package headroom

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// wraparoundAge is the age at which PostgreSQL refuses to assign new ids.
const wraparoundAge = 2_144_483_647

// wraparoundNotice is a day at the default interval: freezing a large table takes hours.
const wraparoundNotice = 1440

func (e *Estimator) measureWraparound(s model.Sample) finding {
	w := s.Wraparound
	if w == nil {
		return unread(s, model.SourceWraparound)
	}
	f := worst(
		e.weighAge("transaction", w.XIDDatabase, w.XIDAge, w.XIDFreezeAge),
		e.weighAge("multixact", w.MultixactDatabase, w.MultixactAge, w.MultixactFreezeAge))
	f.advice = sentences(releaseAdvice(s.Vacuum), "Run VACUUM (FREEZE) on the tables with the oldest relfrozenxid or relminmxid.")
	return f
}

func (e *Estimator) weighAge(kind, database string, age, freezeAge int64) finding {
	level := stock{level: float64(age), ceiling: wraparoundAge, notice: wraparoundNotice}
	level.near = float64(freezeAge) / wraparoundAge
	if e.ceilings.TransactionAge > 0 {
		level.ceiling, level.configured = float64(min(e.ceilings.TransactionAge, wraparoundAge)), true
	}
	// Up to the freeze age every server's age grows, and autovacuum then resets it.
	if growth := e.memory.Recent.add("age", kind, level.level).growth(); age > freezeAge {
		level.growth = growth
	}
	f := e.weigh(level)
	f.summary = fmt.Sprintf("The oldest %s id, in database %s, has age %s of %s%s",
		kind, database, human.Count(age), human.Count(level.ceiling), f.outlook())
	return f
}
