package headroom

import (
	"slices"
	"strings"

	"github.com/ingestguard/ingestguard/internal/model"
)

// finding is what one sample says about one limit.
type finding struct {
	// absent means that the limit does not apply to this server.
	absent bool
	// optional means that it could not be read and, unless it has been measured
	// before, probably does not apply.
	optional bool

	measured    bool
	ratio       float64
	secondsLeft *float64
	assumed     bool
	summary     string
	advice      string

	// gap is set when some or all of the limit could not be measured.
	gap *gap
}

// gap says what is missing from a finding.
type gap struct {
	summary, advice string
	needsHistory    bool
}

// worst merges two views of one limit: the higher ratio speaks, and the shorter
// time left and any gap carry over.
func worst(a, b finding) finding {
	if b.measured && (!a.measured || b.ratio > a.ratio) {
		a, b = b, a
	}
	a.secondsLeft = sooner(a.secondsLeft, b.secondsLeft)
	if a.gap == nil || (b.gap != nil && a.gap.needsHistory) {
		a.gap = b.gap
	}
	return a
}

func sooner(a, b *float64) *float64 {
	if a == nil || (b != nil && *b < *a) {
		return b
	}
	return a
}

// unread is the finding for a source that is missing from the sample.
func unread(s model.Sample, source model.Source) finding {
	for _, cause := range []model.Source{source, model.SourceConnection, model.SourceServer} {
		if problem := s.Problem(cause); problem != nil {
			return finding{gap: &gap{summary: "Not measured: " + problem.Cause + ".", advice: problem.Fix}}
		}
	}
	return finding{gap: &gap{summary: "Not measured in this sample."}}
}

// unreadOptional is unread for a limit that many servers do not have. An outage
// is no reason to list it, but a fault in its own source is.
func unreadOptional(s model.Sample, source model.Source) finding {
	f := unread(s, source)
	f.optional = s.Problem(source) == nil
	return f
}

func needsHistory() finding {
	return finding{gap: &gap{summary: "Needs one more sample.", needsHistory: true}}
}

func sentences(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
