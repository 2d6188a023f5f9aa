package headroom

import (
	"maps"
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

// recent keeps the last few values of named series, and drops the series of a
// slot or replica that has gone.
type recent struct {
	now    time.Time
	sample int
	series map[seriesKey]*series
}

type seriesKey struct{ kind, name string }

type series struct {
	points []point
	// streak is how many samples in a row a condition has held, and since when.
	streak   int
	since    time.Time
	lastUsed int
}

type point struct {
	at    time.Time
	value float64
}

func newRecent() recent { return recent{series: map[seriesKey]*series{}} }

func (r *recent) advance(now time.Time) {
	r.now = now
	r.sample++
	maps.DeleteFunc(r.series, func(_ seriesKey, s *series) bool { return r.sample-s.lastUsed > pointsKept })
}

func (r *recent) get(kind, name string) *series {
	key := seriesKey{kind, name}
	if r.series[key] == nil {
		r.series[key] = &series{}
	}
	r.series[key].lastUsed = r.sample
	return r.series[key]
}

// add appends this sample's value to a series.
func (r *recent) add(kind, name string, value float64) *series {
	s := r.get(kind, name)
	s.points = append(s.points, point{r.now, value})
	if len(s.points) > pointsKept {
		s.points = slices.Delete(s.points, 0, 1)
	}
	return s
}

// held returns for how many samples in a row, and how many seconds, a condition has been true.
func (r *recent) held(kind, name string, condition bool) (samples int, seconds float64) {
	s := r.get(kind, name)
	if !condition {
		s.streak = 0
		return 0, 0
	}
	if s.streak == 0 {
		s.since = r.now
	}
	s.streak++
	return s.streak, r.now.Sub(s.since).Seconds()
}

// change is the difference between the two newest values.
func (s *series) change() float64 {
	if len(s.points) < 2 {
		return 0
	}
	return s.points[len(s.points)-1].value - s.points[len(s.points)-2].value
}

// growth is the series' sustained rise per second, or 0 if it has none.
func (s *series) growth() float64 {
	for stride := 1; stride <= widestStride; stride *= 3 {
		if rate := s.growthEvery(stride); rate > 0 {
			return rate
		}
	}
	return 0
}

func (s *series) growthEvery(stride int) float64 {
	newest := len(s.points) - 1
	if newest < risesInTrend*stride {
		return 0
	}
	var rates [risesInTrend]float64
	for i := range rates {
		to, from := s.points[newest-i*stride], s.points[newest-(i+1)*stride]
		seconds := to.at.Sub(from.at).Seconds()
		if to.value <= from.value || seconds <= 0 {
			return 0
		}
		rates[i] = (to.value - from.value) / seconds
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
func (s *series) mean(n int) float64 {
	newest := s.points[max(0, len(s.points)-n):]
	var sum float64
	for _, p := range newest {
		sum += p.value
	}
	return sum / float64(len(newest))
}
