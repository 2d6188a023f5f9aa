package model

import (
	"math"
	"time"
)

// Point is what history keeps of one snapshot. A figure that was not measured
// in that very sample is nil.
type Point struct {
	Time              time.Time `json:"time"`
	Target            string    `json:"target"`
	Up                bool      `json:"up"`
	HeadroomPercent   *float64  `json:"headroom_percent"`
	Binding           LimitName `json:"binding"`
	Complete          bool      `json:"complete"`
	RowsPerSecond     *float64  `json:"rows_per_second"`
	WALBytesPerSecond *float64  `json:"wal_bytes_per_second"`
	DeadTuples        *int64    `json:"dead_tuples"`
	// UsedRatios has an entry for each limit that applies.
	UsedRatios map[LimitName]*float64 `json:"used_ratios"`
	// Sites counts the sites in each state, and is nil when none is known.
	Sites map[SiteState]int `json:"sites"`
}

// Point reduces a snapshot to what history keeps.
func (s *Snapshot) Point() Point {
	point := Point{Time: s.SampledAt.UTC(), Target: s.Name, Up: s.Up, UsedRatios: map[LimitName]*float64{}}
	if s.Up {
		point.HeadroomPercent = finite(s.Headroom.Percent)
		point.Binding = s.Headroom.Binding
		point.Complete = s.Headroom.Complete
		point.RowsPerSecond = finite(s.RowsPerSecond)
		point.WALBytesPerSecond = finite(s.WALBytesPerSecond)
		point.DeadTuples = s.DeadTuples
	}
	for _, limit := range s.Headroom.Limits {
		point.UsedRatios[limit.Name] = nil
		if s.Up && limit.State == LimitOK {
			point.UsedRatios[limit.Name] = finite(limit.UsedRatio)
		}
	}
	if len(s.Sites) > 0 {
		point.Sites = map[SiteState]int{}
	}
	for i := range s.Sites {
		point.Sites[s.Sites[i].State]++
	}
	return point
}

func finite(value *float64) *float64 {
	if value == nil || math.IsNaN(*value) || math.IsInf(*value, 0) {
		return nil
	}
	return value
}
