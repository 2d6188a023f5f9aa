package simulate

import "testing"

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
