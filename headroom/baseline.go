package headroom

const (
	// Writers that could fill less than this share of the processors are not in each other's way.
	uncontended = 0.35
	// Nothing is learned as normal from a server that is this full.
	troubled = 0.7
	// A time per row is trusted once this many sightings of a busy writer lie
	// behind it, and overrules an earlier one at firmSightings.
	leastSightings = 10
	firmSightings  = 100
	// keptSightings is how much of the past an unloaded sample is added to.
	keptSightings = 200
	// baselineDrift lets a server that is never unloaded grow slower by a third a
	// day, as its tables grow, without that counting as load.
	baselineDrift = 1.0002
)

// WriterBaseline is the writers' time per row when they are not in each other's
// way, kept as two sums so that samples with few sightings do not bias it.
type WriterBaseline struct {
	// Sightings counts busy writers over looks, and Rows sums the rate of rows over the same looks.
	Sightings float64 `json:"sightings"`
	Rows      float64 `json:"rows"`
}

func (b *WriterBaseline) known() bool { return b.Sightings >= leastSightings && b.Rows > 0 }

// slowdown is how many times longer a row takes than it did unloaded, and 1 if that is not known.
func (b *WriterBaseline) slowdown(load writerLoad) float64 {
	if !b.known() || load.rowsPerSecond == 0 {
		return 1
	}
	return max(1, load.inServer/load.rowsPerSecond/(b.Sightings/b.Rows))
}

func (b *WriterBaseline) learn(load writerLoad, usedRatio float64) {
	if load.replay > 0 || load.rowsPerSecond == 0 || usedRatio >= troubled {
		return
	}
	seen := WriterBaseline{Sightings: load.inServer * float64(load.looks), Rows: load.rowsPerSecond * float64(load.looks)}
	switch {
	case load.occupied < uncontended:
		// The past fades only as fast as sightings come to replace it.
		kept := min(1, keptSightings/max(b.Sightings, 1))
		b.Sightings, b.Rows = kept*b.Sightings+seen.Sightings, kept*b.Rows+seen.Rows
	case !b.known(), seen.Sightings >= firmSightings && b.slowdown(load) == 1:
		*b = seen
	default:
		b.Rows /= baselineDrift
	}
}
