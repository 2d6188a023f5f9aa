package store

import (
	"cmp"
	"math"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// evidence is the part of a snapshot that alert rules judge. A rule that reads
// anything more needs it added here, or a backtest cannot see it.
type evidence struct {
	Interval float64           `json:"interval"`
	Up       bool              `json:"up,omitempty"`
	Refused  bool              `json:"slot_refused,omitempty"`
	OwnLimit bool              `json:"own_limit,omitempty"`
	Problems []model.Problem   `json:"problems,omitempty"`
	Limits   []limitEvidence   `json:"limits,omitempty"`
	Missing  []string          `json:"missing,omitempty"`
	Tables   []*tableEvidence  `json:"tables,omitempty"`
	SQL      []model.SQLResult `json:"sql,omitempty"`
	// Each of these is nil when it could not be read.
	Replicas []replicaEvidence `json:"replicas,omitzero"`
	Lost     []string          `json:"lost,omitzero"`
	Jobs     []jobEvidence     `json:"jobs,omitzero"`
}

type limitEvidence struct {
	Name model.LimitName `json:"n"`
	// Doubt is the limit's state, unless that is ok.
	Doubt model.LimitState `json:"s,omitempty"`
	Used  *float64         `json:"u,omitempty"`
	Left  *float64         `json:"l,omitempty"`
}

type replicaEvidence struct {
	Name string `json:"n"`
	Slot string `json:"s,omitempty"`
}

type jobEvidence struct {
	ID       int            `json:"id"`
	State    model.JobState `json:"s"`
	Failures int64          `json:"f,omitempty"`
	// Succeeded is in seconds since 1970, and 0 if the job has never failed or never succeeded.
	Succeeded int64 `json:"ok,omitempty"`
}

func condense(s *model.Snapshot) evidence {
	e := evidence{
		Interval: s.IntervalSeconds, Up: s.Up, Refused: s.Sample.SlotRefused, OwnLimit: s.Sample.OwnLimit,
		Missing: s.MissingReplicas, Tables: condenseSites(s.Sites, s.IntervalSeconds),
	}
	for _, p := range s.Problems {
		e.Problems = append(e.Problems, model.Problem{Source: p.Source, Table: p.Table})
	}
	for _, l := range s.Headroom.Limits {
		limit := limitEvidence{Name: l.Name, Used: finite(l.UsedRatio), Left: finite(l.ExhaustedInSeconds)}
		if l.State != model.LimitOK {
			limit.Doubt = l.State
		}
		e.Limits = append(e.Limits, limit)
	}
	for _, result := range s.SQLResults {
		kept := model.SQLResult{Name: result.Name, Known: result.Known}
		for _, row := range result.Rows {
			kept.Rows = append(kept.Rows, model.SQLRow{Labels: row.Labels, Value: finite(row.Value)})
		}
		e.SQL = append(e.SQL, kept)
	}
	e.condenseServer(s.Sample)
	return e
}

func (e *evidence) condenseServer(sample model.Sample) {
	if sample.Replication != nil {
		e.Replicas = []replicaEvidence{}
		for _, r := range sample.Replication.Replicas {
			e.Replicas = append(e.Replicas, replicaEvidence{r.Name, r.Slot})
		}
	}
	if sample.Slots != nil {
		e.Lost = []string{}
		for _, slot := range sample.Slots.Slots {
			if slot.Lost {
				e.Lost = append(e.Lost, slot.Name)
			}
		}
	}
	if sample.Timescale != nil {
		e.Jobs = []jobEvidence{}
		for _, j := range sample.Timescale.Jobs {
			job := jobEvidence{ID: j.ID, State: j.State, Failures: j.Failures}
			if j.LastSuccess != nil && j.Failures > 0 {
				job.Succeeded = j.LastSuccess.Unix()
			}
			e.Jobs = append(e.Jobs, job)
		}
	}
}

func (e *evidence) expand(sites *roll) *model.Snapshot {
	s := &model.Snapshot{
		IntervalSeconds: e.Interval, Up: e.Up, Problems: e.Problems, MissingReplicas: e.Missing, SQLResults: e.SQL,
		Sites: sites.expand(e.Tables), Sample: model.Sample{Up: e.Up, SlotRefused: e.Refused, OwnLimit: e.OwnLimit},
	}
	for _, l := range e.Limits {
		s.Headroom.Limits = append(s.Headroom.Limits,
			model.Limit{Name: l.Name, State: cmp.Or(l.Doubt, model.LimitOK), UsedRatio: l.Used, ExhaustedInSeconds: l.Left})
	}
	if e.Replicas != nil {
		s.Sample.Replication = &model.Replication{}
		for _, r := range e.Replicas {
			s.Sample.Replication.Replicas = append(s.Sample.Replication.Replicas, model.Replica{Name: r.Name, Slot: r.Slot})
		}
	}
	if e.Lost != nil {
		s.Sample.Slots = &model.Slots{}
		for _, name := range e.Lost {
			s.Sample.Slots.Slots = append(s.Sample.Slots.Slots, model.Slot{Name: name, Lost: true})
		}
	}
	if e.Jobs != nil {
		s.Sample.Timescale = &model.Timescale{}
		for _, j := range e.Jobs {
			job := model.Job{ID: j.ID, State: j.State, Failures: j.Failures}
			if j.Succeeded != 0 {
				job.LastSuccess = new(time.Unix(j.Succeeded, 0))
			}
			s.Sample.Timescale.Jobs = append(s.Sample.Timescale.Jobs, job)
		}
	}
	return s
}

// finite makes a figure fit for JSON. An infinite one stays beyond every threshold.
func finite(value *float64) *float64 {
	if value == nil || math.IsNaN(*value) {
		return nil
	}
	return new(min(max(*value, -math.MaxFloat64), math.MaxFloat64))
}
