package headroom

import (
	"fmt"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// abandonedPatience is how many samples a slot may go unread before headroom warns.
const abandonedPatience = 30

func (e *Estimator) measureSlots(s model.Sample) finding {
	if s.Slots == nil {
		return unreadOptional(s, model.SourceSlots)
	}
	if len(s.Slots.Slots) == 0 {
		return finding{absent: true}
	}
	var f finding
	for _, slot := range s.Slots.Slots {
		f = worst(f, e.weighSlot(slot, s))
	}
	return f
}

func (e *Estimator) weighSlot(slot model.Slot, s model.Sample) finding {
	drop := fmt.Sprintf("SELECT pg_drop_replication_slot(%s);", human.SQLString(slot.Name))
	if slot.Lost {
		return finding{
			measured: true, ratio: 1, secondsLeft: new(0.0),
			summary: fmt.Sprintf("Slot %s is lost: WAL that it needs has been removed.", slot.Name),
			advice:  "Rebuild its consumer from a fresh copy, and drop the slot: " + drop,
		}
	}
	retained := float64(slot.RetainedBytes)
	series := e.memory.Recent.add("slot", slot.Name, retained)
	level, assumed := e.walBudget(s, retained)
	if slot.SafeBytes != nil {
		if capped := retained + float64(*slot.SafeBytes); assumed || capped < level.ceiling {
			level, assumed = stock{level: retained, ceiling: capped}, false
		}
	}
	// A base backup holds a temporary slot, and lets go of it by itself. A logical
	// slot moves in leaps, so within max_wal_size only an unread one is a trend.
	routine := slot.Active && s.WAL != nil && retained < min(float64(s.WAL.MaxWALBytes), level.ceiling/2)
	if !routine {
		level.growth = series.growth()
	}
	f := e.weigh(level)
	unread, _ := e.memory.Recent.held("slot unread", slot.Name, !slot.Active && series.change() >= 0)
	f.ratio, f.assumed = max(f.ratio, fault(unread-1, abandonedPatience)), assumed

	state := "active"
	f.advice = "Find out why its consumer is slow, and set max_slot_wal_keep_size so that it cannot fill the disk."
	if !slot.Active {
		state = "inactive"
		f.advice = "Restart its consumer or, if that is gone for good: " + drop
	}
	f.summary = fmt.Sprintf("Slot %s (%s) holds %s of WAL, of %s allowed%s", slot.Name, state, human.Bytes(retained), human.Bytes(level.ceiling), f.outlook())
	return f
}
