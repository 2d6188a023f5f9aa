package doctor

import (
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
)

func TestAnUnfinishedScanIsNoFault(t *testing.T) {
	for unfinished, want := range map[bool]Level{true: Advice, false: Broken} {
		var e exam
		fit := e.reportScan([]model.Problem{{Source: model.SourceSites, Cause: "the cause", Unfinished: unfinished}})
		if fit != unfinished || len(e.findings) != 1 || e.findings[0].Level != want {
			t.Errorf("unfinished %v: fit %v, %+v", unfinished, fit, e.findings)
		}
	}
}
