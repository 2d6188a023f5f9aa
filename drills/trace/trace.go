// Package trace holds what a drill recorded, and the measures by which it is judged.
package trace

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/ingestguard/ingestguard/headroom"
	"github.com/ingestguard/ingestguard/internal/model"
)

// Kind says what a drill sets out to show.
type Kind string

// The kinds of drill.
const (
	Steps      Kind = "steps"
	Ramp       Kind = "ramp"
	Overloaded Kind = "overloaded"
	Fault      Kind = "fault"
	Healthy    Kind = "healthy"
)

// Trace is one run of one drill.
type Trace struct {
	Kind     Kind
	Name     string
	Run      int
	Interval time.Duration
	// Capacity is the sustained rate in rows per second, where the drill measured it.
	Capacity float64 `json:",omitempty"`
	// Limit is the one that should bind in a fault drill.
	Limit model.LimitName `json:",omitempty"`
	// CeilingAt is when the fault's ceiling was hit, or the writers fell behind.
	CeilingAt time.Time `json:",omitzero"`
	// Notices are the alerts that the agent's webhook delivered.
	Notices []Notice `json:",omitempty"`
	Frames  []Frame
}

// Notice is a firing alert, and when it arrived.
type Notice struct {
	At       time.Time
	Name     string
	Severity model.Severity
}

// Frame is one sample, with what the drill was doing at the time.
type Frame struct {
	Label
	Sample   model.Sample
	Headroom model.Headroom
}

// Label is the truth that a frame is judged against.
type Label struct {
	// Load is the offered rate as a percentage of capacity.
	Load float64 `json:",omitempty"`
	// Settling is true while the agent's window still holds the step before.
	Settling bool `json:",omitempty"`
	// Fault is true once the drill's fault or awkward event has begun.
	Fault bool `json:",omitempty"`
}

// Percent is the frame's headroom. One that is unknown is NaN, which meets no target.
func (f Frame) Percent() float64 {
	if f.Headroom.Percent == nil {
		return math.NaN()
	}
	return *f.Headroom.Percent
}

// Replay returns the trace as today's model sees it, after edit has changed each sample.
func (t Trace) Replay(edit func(*model.Sample)) Trace {
	estimator := headroom.New(t.Interval, model.Ceilings{}, headroom.Memory{})
	frames := make([]Frame, len(t.Frames))
	for i, frame := range t.Frames {
		edit(&frame.Sample)
		frame.Headroom = estimator.Observe(frame.Sample)
		frames[i] = frame
	}
	t.Frames = frames
	return t
}

// Remote is the edit that takes away what only an agent on the server's own machine sees.
func Remote(s *model.Sample) {
	if s.Disk = nil; s.Server != nil {
		server := *s.Server
		server.CPUs, s.Server = 0, &server
	}
}

// Save writes the trace into a directory, without the sentences and paths.
func (t Trace) Save(dir string) error {
	for _, frame := range t.Frames {
		for i := range frame.Headroom.Limits {
			frame.Headroom.Limits[i].Summary, frame.Headroom.Limits[i].Advice = "", ""
		}
		if frame.Sample.Disk != nil {
			frame.Sample.Disk.Path = ""
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%s.%s.%d.json.gz", t.Kind, t.Name, t.Run)))
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(file)
	return errors.Join(json.NewEncoder(zipped).Encode(t), zipped.Close(), file.Close())
}

// Load reads the traces of one kind from a directory, as today's model sees them.
// The runs of a drill come together.
func Load(dir string, kind Kind) (drills [][]Trace, err error) {
	paths, err := filepath.Glob(filepath.Join(dir, string(kind)+".*.json.gz"))
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		t, err := read(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if len(drills) == 0 || drills[len(drills)-1][0].Name != t.Name {
			drills = append(drills, nil)
		}
		drills[len(drills)-1] = append(drills[len(drills)-1], t.Replay(func(*model.Sample) {}))
	}
	return drills, nil
}

func read(path string) (t Trace, err error) {
	file, err := os.Open(path)
	if err != nil {
		return t, err
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return t, err
	}
	return t, json.NewDecoder(zipped).Decode(&t)
}
