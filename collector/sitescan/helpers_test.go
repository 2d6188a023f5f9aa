package sitescan_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/collector/sitescan"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

type states = map[string]model.SiteState

const (
	live      = model.SiteLive
	replaying = model.SiteReplaying
	silent    = model.SiteSilent
	neverSeen = model.SiteNeverSeen
	skewed    = model.SiteClockSkew
	unknown   = model.SiteUnknown

	columns = `(site text, at timestamptz NOT NULL, got timestamptz DEFAULT now())`
)

func table(name string) model.Table {
	return model.Table{Name: name, SiteColumn: "site", DeviceTimeColumn: "at", ReceivedTimeColumn: "got"}
}

func watch(t testing.TB, dsn string, table model.Table) *sitescan.Watcher {
	t.Helper()
	return sitescan.New(pgtest.Open(t, dsn), table, time.Minute, sites.Memory{})
}

// send stores a site's readings from one age to another, each received on time.
func send(t testing.TB, server *pgtest.Server, table, site, from, to, every string) {
	t.Helper()
	server.Exec(t, fmt.Sprintf(`INSERT INTO %s SELECT $1, at, at
		FROM generate_series(now() - $2::text::interval, now() - $3::text::interval, $4::text::interval) at`, table), site, from, to, every)
}

func count(found []model.Site, state model.SiteState) (n int) {
	for _, site := range found {
		if site.State == state {
			n++
		}
	}
	return n
}

func statesOf(found []model.Site) states {
	out := states{}
	for _, site := range found {
		out[site.ID] = site.State
	}
	return out
}

// expect makes one pass that must have no problems, and returns the sites by id.
func expect(t testing.TB, watcher *sitescan.Watcher, want states) map[string]model.Site {
	t.Helper()
	found, problems := watcher.Scan(t.Context(), time.Now())
	if len(problems) > 0 {
		t.Fatalf("problems: %+v", problems)
	}
	if diff := cmp.Diff(want, statesOf(found)); diff != "" {
		t.Fatalf("states (-want +got):\n%s", diff)
	}
	byID := map[string]model.Site{}
	for _, site := range found {
		byID[site.ID] = site
	}
	return byID
}

func await(t testing.TB, watcher *sitescan.Watcher, site string, want model.SiteState) {
	t.Helper()
	pgtest.Eventually(t, site+" is "+string(want), func() bool {
		found, _ := watcher.Scan(t.Context(), time.Now())
		return statesOf(found)[site] == want
	})
}

// near allows for the time that a test takes.
func near(t testing.TB, what string, got *float64, want time.Duration) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is null, want %s", what, want)
	} else if math.Abs(*got-want.Seconds()) > 120 {
		t.Errorf("%s is %.0f s, want %s", what, *got, want)
	}
}
