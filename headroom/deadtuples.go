package headroom

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// Crossing autovacuum's threshold is routine; staying above it for this many naptimes is not.
	overdueNaptimes = 3
	// fewDeadTuples do no harm, whatever their share of a small table.
	fewDeadTuples = 10_000
	// The assumed ceiling is as many overdue dead tuples as live ones, but at least this many.
	leastDeadCeiling = 5_000_000
	// A snapshot counts as pinning vacuum after pinnedSamples, and warns after pinnedPatience.
	pinnedSamples  = 10
	pinnedPatience = 30
)

func (e *Estimator) measureDeadTuples(s model.Sample) finding {
	if s.Server != nil && s.Server.Standby {
		return finding{absent: true}
	}
	if s.Tables == nil || len(s.Tables.Tables) == 0 {
		return unread(s, model.SourceTables)
	}
	var f finding
	for _, table := range s.Tables.Tables {
		f = worst(f, e.weighDeadTuples(table, s.Vacuum))
	}
	if s.Problem(model.SourceTables) != nil {
		f = worst(f, unread(s, model.SourceTables))
	}
	if s.Vacuum == nil {
		f = worst(f, unread(s, model.SourceVacuum))
	}
	return f
}

func (e *Estimator) weighDeadTuples(table model.TableStats, vacuum *model.Vacuum) finding {
	dead, live := float64(table.DeadTuples), float64(table.LiveTuples)
	series := e.memory.Recent.add("dead", table.Name, dead)
	// A fall of a tenth is a vacuum's work; page pruning makes smaller ones.
	piling := table.OverdueDeadTuples > fewDeadTuples && series.change() > -dead/10
	_, overdueSeconds := e.memory.Recent.held("overdue", table.Name, piling)
	pinned, neglected := 0, piling && table.AutovacuumOff
	if vacuum != nil {
		neglected = neglected || overdueSeconds > overdueNaptimes*vacuum.NaptimeSeconds
		pinned = e.pinnedFor(table.Name, vacuum.Holder, piling)
	}

	f, growth := finding{measured: true, assumed: true}, 0.0
	if neglected || pinned >= pinnedSamples {
		growth = series.growth()
		f = e.weigh(stock{level: float64(table.OverdueDeadTuples), ceiling: max(live, leastDeadCeiling), growth: growth})
		f.ratio, f.assumed = max(f.ratio, fault(pinned, pinnedPatience)), true
	}
	share := dead / max(dead+live, 1)
	if ceiling := e.ceilings.DeadTupleRatio; ceiling > 0 {
		f = e.weigh(stock{level: dead, ceiling: max(live, 1) * ceiling / (1 - ceiling), growth: growth})
		f.ratio = max(f.ratio, share/ceiling, fault(pinned-pinnedSamples, pinnedPatience-pinnedSamples))
	}

	f.summary = fmt.Sprintf("%s has %s dead tuples (%s of its tuples), %s beyond autovacuum's threshold%s",
		table.Name, human.Count(dead), human.Percent(share), human.Count(table.OverdueDeadTuples), f.outlook())
	switch {
	case pinned >= pinnedSamples:
		f.advice = releaseAdvice(vacuum)
	case table.AutovacuumOff:
		f.advice = "Autovacuum is off for this table. Turn it on, or run VACUUM."
	default:
		f.advice = "If they keep growing, run VACUUM, and raise autovacuum_vacuum_cost_limit so that autovacuum keeps up."
	}
	return f
}

// pinnedFor counts the samples for which one snapshot has stood while dead tuples piled up.
func (e *Estimator) pinnedFor(table string, holder *model.VacuumHolder, piling bool) int {
	standing := false
	if holder != nil {
		// A snapshot that is replaced gets younger, or stays about as old as one transaction.
		aging := e.memory.Recent.add("holder age", table, float64(holder.Age)).change() >= 0
		standing = aging && (holder.Seconds == nil || *holder.Seconds >= e.interval)
	}
	samples, _ := e.memory.Recent.held("pinned", table, piling && standing)
	return samples
}

// releaseAdvice says how to let go of whatever holds vacuum back.
func releaseAdvice(vacuum *model.Vacuum) string {
	if vacuum == nil || vacuum.Holder == nil {
		return ""
	}
	holder := vacuum.Holder
	oldest := fmt.Sprintf("The oldest snapshot, %s transactions old, belongs to %s %s", human.Count(holder.Age), holder.Kind, holder.Name)
	if holder.Seconds != nil {
		oldest += ", open for " + human.Seconds(*holder.Seconds)
	}
	switch holder.Kind {
	case model.HolderSession:
		return fmt.Sprintf("%s. If it is stuck: SELECT pg_terminate_backend(%s);", oldest, holder.Name)
	case model.HolderPrepared:
		return fmt.Sprintf("%s. Commit it, or: ROLLBACK PREPARED %s;", oldest, human.SQLString(holder.Name))
	case model.HolderSlot:
		return oldest + ". Let its consumer catch up, end the long query on its replica, or drop the slot."
	default:
		return oldest + ". End the long query on that replica, or turn hot_standby_feedback off there."
	}
}
