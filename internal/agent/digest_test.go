package agent

import (
	"testing"
	"time"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/schedule"
)

func TestADigestIsDueOnceWhateverTheClockDoes(t *testing.T) {
	daily, err := schedule.Parse("0 8 * * *")
	if err != nil {
		t.Fatal(err)
	}
	const day = 24 * time.Hour
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	var served time.Time
	for _, step := range []struct {
		what string
		at   time.Duration
		due  bool
	}{
		{"the first start", 0, false},
		{"just before", 8*time.Hour - time.Second, false},
		{"on time", 8 * time.Hour, true},
		{"a minute later", 8*time.Hour + time.Minute, false},
		{"the clock is set back", 7 * time.Hour, false},
		{"the same time again", 8 * time.Hour, false},
		{"after three days of being down", 3*day + 12*time.Hour, true},
		{"the missed ones made one", 3*day + 13*time.Hour, false},
		{"the clock leaps a year ahead", 400 * day, true},
		{"it is put right", 4 * day, false},
		{"the next morning", 4*day + 8*time.Hour, true},
	} {
		var due bool
		if due, _, served = dueDigest(daily, served, start.Add(step.at)); due != step.due {
			t.Errorf("%s: due is %v", step.what, due)
		}
	}
}

func TestADigestWaitsForEveryTargetsFirstSample(t *testing.T) {
	daily, err := schedule.Parse("0 8 * * *")
	if err != nil {
		t.Fatal(err)
	}
	unsampled := &setup{Config: &config.Config{Digest: daily}, loops: []*loop{{}}}
	served := time.Now().Add(-48 * time.Hour)
	if next := new(Agent).digest(unsampled, served, time.Now()); !next.Equal(served) {
		t.Errorf("digests are served up to %s", next)
	}
}
