package headroom

import (
	"fmt"
	"strings"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// assumedLagSamples is the assumed ceiling on lag: an hour at the default interval.
	assumedLagSamples = 60
	// missingPatience leaves a replica time to restart before headroom warns.
	missingPatience = 10
)

func (e *Estimator) measureReplicaLag(s model.Sample) finding {
	if s.Replication == nil {
		return unreadOptional(s, model.SourceReplication)
	}
	upstream := s.Replication.Upstream
	if upstream == nil && len(e.memory.Replicas) == 0 {
		return finding{absent: true}
	}
	var f finding
	for _, replica := range s.Replication.Replicas {
		f = worst(f, e.weighLag("Replica "+replica.Name, replica.LagBytes, replica.LagSeconds))
	}
	var lost *gap
	if upstream != nil {
		f = worst(f, e.weighLag("This standby", upstream.LagBytes, upstream.LagSeconds))
		if !upstream.Streaming {
			lost = &gap{
				summary: "This standby receives no WAL, so it may be further behind than it can tell.",
				advice:  "Check its link to the primary, and its log.",
			}
		}
	}
	if missing := e.MissingReplicas(); len(missing) > 0 {
		lost = &gap{
			summary: "No longer streaming: " + strings.Join(missing, ", ") + ".",
			advice:  "Bring it back or, if it is gone for good, run: ingestguard forget --replica " + human.ShellWord(missing[0]),
		}
	}
	if samples, _ := e.memory.Recent.held("replica missing", "", lost != nil); lost != nil {
		f.measured, f.ratio, f.gap, f.advice = true, max(f.ratio, fault(samples, missingPatience)), lost, ""
	}
	return f
}

func (e *Estimator) weighLag(who string, bytes int64, seconds float64) finding {
	level := stock{level: seconds, ceiling: e.ceilings.ReplicaLag.Seconds(), configured: e.ceilings.ReplicaLag > 0}
	level.growth = e.memory.Recent.add("lag seconds", who, seconds).growth()
	if !level.configured {
		level.ceiling = assumedLagSamples * e.interval
	}
	f := e.weigh(level)
	if f.assumed = !level.configured; f.assumed && level.growth == 0 {
		// It may be a replica that is delayed on purpose: nobody is paged on a guess.
		f.ratio = min(f.ratio, faultRatio)
	}
	ceiling := human.Seconds(level.ceiling)

	if limit := e.ceilings.ReplicaLagBytes; limit > 0 {
		growth := e.memory.Recent.add("lag bytes", who, float64(bytes)).growth()
		byBytes := e.weigh(stock{level: float64(bytes), ceiling: float64(limit), growth: growth, configured: true})
		switch {
		case f.assumed:
			f, ceiling = byBytes, human.Bytes(limit)
		default:
			f, ceiling = worst(f, byBytes), ceiling+" or "+human.Bytes(limit)
		}
	}
	f.summary = fmt.Sprintf("%s is %s and %s behind, of %s allowed%s", who, human.Seconds(seconds), human.Bytes(bytes), ceiling, f.outlook())
	f.advice = "On the replica, check pg_is_wal_replay_paused(), long queries, its disk and its link. If it is delayed on purpose, set ceilings.replica_lag."
	return f
}
