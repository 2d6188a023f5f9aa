package simulate

import (
	"testing"

	"github.com/ingestguard/ingestguard/internal/simulate/generator"
)

func TestTheSearchIsNotMisledByTheBurst(t *testing.T) {
	const capacity = 100_000
	for _, burst := range []float64{0.6 * capacity, capacity, 1.33 * capacity, 3 * capacity} {
		found, err := search(burst, func(rate float64) (Trial, error) {
			return Trial{Offered: rate, Written: min(rate, capacity), Sustained: rate <= capacity}, nil
		})
		if err != nil || found.AtLeast || found.Sustained > capacity || found.Sustained < capacity/closeEnough {
			t.Errorf("from a burst of %g: %+v, %v", burst, found, err)
		}
	}
	if _, err := search(capacity, func(float64) (Trial, error) { return Trial{}, nil }); err == nil {
		t.Error("found a capacity though no rate held")
	}
}

func BenchmarkRows(b *testing.B) {
	for _, method := range []Method{Insert, Copy} {
		b.Run(string(method), func(b *testing.B) {
			g := generator.New(generator.Shape{Sites: 20, Devices: 10_000, BatchRows: 200, Lanes: 1}, Unlimited, nil)
			w := writer{fleet: &Fleet{}}
			for b.Loop() {
				batch, _ := g.Take(0, 0)
				if w.rows = batch.Readings(w.rows[:0]); method == Copy {
					w.data = appendCopy(w.data[:0], batch.Site, w.fleet.started, w.rows)
				} else {
					w.params.set(batch.Site, w.fleet.started, w.rows)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/200, "ns/row")
		})
	}
}

func TestTheSearchEndsJustUnderWhatIsSustained(t *testing.T) {
	const burst = 100_000
	for _, capacity := range []float64{30_000, 75_000, 95_000, 130_000} {
		found, err := search(burst, func(rate float64) (Trial, error) {
			return Trial{Offered: rate, Written: min(rate, capacity), Sustained: rate <= capacity}, nil
		})
		if err != nil || found.AtLeast || found.Sustained > capacity || found.Sustained < 0.9*capacity {
			t.Errorf("for a capacity of %v: %+v, %v", capacity, found, err)
		}
	}
}
