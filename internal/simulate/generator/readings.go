package generator

import (
	"math/rand/v2"
	"time"
)

// usualChannels is how many values a device reports, unless a batch needs more to be distinct.
const usualChannels = 4

// Batch is one upload from one site.
type Batch struct {
	Site string
	// Due and DeviceTime count from the start of the run.
	Due, DeviceTime time.Duration

	seed                 uint64
	number               int64
	rows                 int
	firstDevice, devices int
	events               []Event
}

// Reading is one row of a batch.
type Reading struct {
	Value   float64
	Device  int32
	Channel int16
	// Bad readings go out with no device id.
	Bad bool
}

// Readings appends the batch's rows, less those that are lost on the way.
// A site's batches work through its devices and their channels in turn.
func (b Batch) Readings(rows []Reading) []Reading {
	var lost, bad float64
	var dying []Event
	for _, e := range b.events {
		switch {
		case e.Kind == DyingDevice && e.At <= b.Due:
			dying = append(dying, e)
		case !e.covers(b.Due):
		case e.Kind == DroppedFrames:
			lost = max(lost, e.Share)
		case e.Kind == BadRows:
			bad = max(bad, e.Share)
		}
	}
	var source rand.PCG
	source.Seed(b.seed^uint64(b.firstDevice)<<32, uint64(b.number))
	random := func() float64 { return float64(source.Uint64()>>11) / (1 << 53) }
	channels := max(usualChannels, (b.rows+b.devices-1)/b.devices)
	position := int(b.number * int64(b.rows) % int64(b.devices*channels))
	for range b.rows {
		device, channel := b.firstDevice+position/channels, 1+position%channels
		if position++; position == b.devices*channels {
			position = 0
		}
		noise, fate := random(), random()
		missing := lost
		for _, e := range dying {
			if e.Device == device {
				missing = max(missing, e.progress(b.Due))
			}
		}
		if fate >= missing {
			rows = append(rows, Reading{
				Value:  20 + float64(device%100)/10 + float64(channel) + noise,
				Device: int32(device), Channel: int16(channel), Bad: fate < missing+bad*(1-missing),
			})
		}
	}
	return rows
}
