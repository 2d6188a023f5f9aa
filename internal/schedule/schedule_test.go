package schedule

import (
	"testing"
	"time"
)

func parse(t *testing.T, text string) Schedule {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestWhatCannotFireIsRefused(t *testing.T) {
	for _, text := range []string{"", "TZ=UTC", "CRON_TZ=", "CRON_TZ=Mars/Base 0 8 * * *", "0 0 30 2 *", ", * * * *", "@every 5s", "0 0 8 * * *", "TZ=UTC TZ=UTC"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestADailyTimeComesOnceEveryDayOfTheYear(t *testing.T) {
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "UTC"} {
		for _, clock := range []string{"30 1", "30 2"} {
			s, days := parse(t, "CRON_TZ="+zone+" "+clock+" * * *"), map[int]int{}
			for at := s.Next(time.Date(2027, 1, 1, 0, 0, 0, 0, s.zone)); at.Year() == 2027; at = s.Next(at) {
				if days[at.YearDay()]++; days[at.YearDay()] > 1 {
					t.Fatalf("%s comes twice on %v", s, at)
				}
			}
			if len(days) != 365 {
				t.Errorf("%s comes on %d days", s, len(days))
			}
		}
	}
}

func TestAWindowSpansMidnight(t *testing.T) {
	w := Window{Start: parse(t, "CRON_TZ=Asia/Kolkata 0 22 * * *"), For: 8 * time.Hour}
	start := time.Date(2027, 1, 1, 16, 30, 0, 0, time.UTC)
	for offset, want := range map[time.Duration]bool{-time.Second: false, 0: true, 8*time.Hour - time.Second: true, 8 * time.Hour: false} {
		if w.Contains(start.Add(offset)) != want {
			t.Errorf("%v after the start: want %v", offset, want)
		}
	}
}
