package headroom

import (
	"maps"
	"math"
	"slices"
	"time"
)

// A level counts as growing once it has risen this many times in a row. One
// step, such as a pool opening its connections, is then no trend, and noise
// passes for one about once in 720 samples.
const risesInTrend = 5

// widestStride lets slow or stepwise growth show: it is also looked for in
// every third and every ninth sample.
const widestStride = 9

const pointsKept = risesInTrend*widestStride + 1

// Recent keeps the last few values of named series, and drops the series of a
// slot or replica that has gone. It outlives a restart of the agent, which would
// otherwise make every growing level look steady, and its alert recover.
type Recent struct {
	Series map[string]*Series `json:"series"`

	// Both are in seconds, the first since 1970.
	now, interval float64
}

// Series is the recent past of one level, or of one condition.
type Series struct {
	// Times and Values are the level's points.
	Times  []float64 `json:"times,omitempty"`
	Values []float64 `json:"values,omitempty"`
	// Stride is the step at which the level was last seen to grow, and 0 while it does not.
	Stride int `json:"stride,omitempty"`
	// Streak is how many samples in a row the condition has held, and Since when.
	Streak int     `json:"streak,omitempty"`
	Since  float64 `json:"since,omitempty"`
	Used   float64 `json:"used"`
}

func (r Recent) clone() Recent {
	series := make(map[string]*Series, len(r.Series))
	for key, s := range r.Series {
		copied := *s
		copied.Times, copied.Values = slices.Clone(s.Times), slices.Clone(s.Values)
		series[key] = &copied
	}
	return Recent{Series: series}
}

func (r *Recent) advance(now time.Time, interval float64) {
	r.now, r.interval = float64(now.UnixMilli())/1000, interval
	maps.DeleteFunc(r.Series, func(_ string, s *Series) bool { return math.Abs(r.now-s.Used) > pointsKept*interval })
}

func (r *Recent) get(kind, name string) *Series {
	key := kind + ":" + name
	if r.Series[key] == nil {
		r.Series[key] = &Series{}
	}
	r.Series[key].Used = r.now
	return r.Series[key]
}

// add appends this sample's value to a series.
func (r *Recent) add(kind, name string, value float64) *Series {
	s := r.get(kind, name)
	from, to := max(0, len(s.Times)-pointsKept+1), len(s.Times)
	if to > 0 && r.now-s.Times[to-1] < r.interval/4 {
		// So soon after the last, as after a restart, a growing level may not have moved.
		to--
	}
	s.Times, s.Values = append(s.Times[from:to], r.now), append(s.Values[from:to], value)
	return s
}

// held returns for how many samples in a row, and how many seconds, a condition has been true.
func (r *Recent) held(kind, name string, condition bool) (samples int, seconds float64) {
	s := r.get(kind, name)
	if !condition {
		s.Streak = 0
		return 0, 0
	}
	if s.Streak == 0 {
		s.Since = r.now
	}
	s.Streak++
	return s.Streak, r.now - s.Since
}

// change is the difference between the two newest values.
func (s *Series) change() float64 {
	if len(s.Values) < 2 {
		return 0
	}
	return s.Values[len(s.Values)-1] - s.Values[len(s.Values)-2]
}

// growth is the series' sustained rise per second, or 0 if it has none.
func (s *Series) growth() float64 {
	for stride := 1; stride <= widestStride; stride *= 3 {
		if rate := s.growthEvery(stride); rate > 0 {
			s.Stride = stride
			return rate
		}
	}
	// Growth that has been established goes on through one stride that is flat.
	newest := len(s.Values) - 1
	if from := newest - risesInTrend*s.Stride; s.Stride > 0 && from >= 0 && s.Values[newest] > s.Values[newest-2*s.Stride] {
		if rise, seconds := s.Values[newest]-s.Values[from], s.Times[newest]-s.Times[from]; rise > 0 && seconds > 0 {
			return rise / seconds
		}
	}
	s.Stride = 0
	return 0
}

func (s *Series) growthEvery(stride int) float64 {
	newest := len(s.Values) - 1
	if newest < risesInTrend*stride {
		return 0
	}
	var rates [risesInTrend]float64
	for i := range rates {
		to, from := newest-i*stride, newest-(i+1)*stride
		rise, seconds := s.Values[to]-s.Values[from], s.Times[to]-s.Times[from]
		if rise <= 0 || seconds <= 0 {
			return 0
		}
		rates[i] = rise / seconds
	}
	// The mean is right for growth that comes in whole WAL segments; the cap keeps
	// one jump from passing for the pace.
	slices.Sort(rates[:])
	var sum float64
	for _, rate := range rates {
		sum += min(rate, 2*rates[risesInTrend/2])
	}
	return sum / risesInTrend
}

// mean averages the newest values, up to n of them.
func (s *Series) mean(n int) float64 {
	newest := s.Values[max(0, len(s.Values)-n):]
	var sum float64
	for _, value := range newest {
		sum += value
	}
	return sum / float64(len(newest))
}
