package headroom

import (
	"maps"
	"slices"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Memory is what an estimator has learned and should outlive a restart of the agent.
type Memory struct {
	Lineage string `json:"lineage"`
	// Ratios holds each limit's last figure, for when it cannot be measured.
	Ratios map[model.LimitName]float64 `json:"ratios"`
	// Replicas are all that have streamed and have not been forgotten.
	Replicas []KnownReplica `json:"replicas,omitempty"`
	// Drain is the slowest consumer of WAL that has been seen working flat out.
	Drain   *Drain         `json:"drain,omitempty"`
	Writers WriterBaseline `json:"writers"`
	Recent  Recent         `json:"recent"`
}

// KnownReplica is a replica that is expected to stream.
type KnownReplica struct {
	// Name is its permanent slot, if HasSlot.
	Name    string `json:"name"`
	HasSlot bool   `json:"has_slot,omitempty"`
	Missing bool   `json:"missing,omitempty"`
}

// Memory returns a copy of what has been learned.
func (e *Estimator) Memory() Memory { return e.memory.clone() }

func (m Memory) clone() Memory {
	ratios := map[model.LimitName]float64{}
	maps.Copy(ratios, m.Ratios)
	m.Ratios, m.Replicas, m.Recent = ratios, slices.Clone(m.Replicas), m.Recent.clone()
	return m
}

// MissingReplicas names the replicas that have streamed before and did not when last seen.
func (e *Estimator) MissingReplicas() []string {
	names := []string{}
	for _, replica := range e.memory.Replicas {
		if replica.Missing {
			names = append(names, replica.Name)
		}
	}
	return names
}

// ForgetReplica stops expecting a missing replica.
func (e *Estimator) ForgetReplica(name string) {
	i := slices.IndexFunc(e.memory.Replicas, func(r KnownReplica) bool { return r.Missing && r.Name == name })
	if i >= 0 {
		e.memory.Replicas = slices.Delete(e.memory.Replicas, i, i+1)
	}
}

// rememberReplicas matches the streaming replicas to the known ones. One with a
// slot is only ever itself; the place of one without goes to any newcomer.
func (m *Memory) rememberReplicas(replication *model.Replication) {
	if replication == nil {
		return
	}
	for i := range m.Replicas {
		m.Replicas[i].Missing = true
	}
	var newcomers []KnownReplica
	for _, replica := range replication.Replicas {
		seen := KnownReplica{Name: replica.Name}
		if replica.Slot != "" {
			seen = KnownReplica{Name: replica.Slot, HasSlot: true}
		}
		if i := slices.Index(m.Replicas, KnownReplica{Name: seen.Name, HasSlot: seen.HasSlot, Missing: true}); i >= 0 {
			m.Replicas[i] = seen
		} else {
			newcomers = append(newcomers, seen)
		}
	}
	for _, seen := range newcomers {
		if i := slices.IndexFunc(m.Replicas, func(r KnownReplica) bool { return r.Missing && !r.HasSlot }); i >= 0 {
			m.Replicas[i] = seen
		} else {
			m.Replicas = append(m.Replicas, seen)
		}
	}
}
