// Package fleettest builds a hypertable with many chunks and sites, for benchmarks.
package fleettest

import (
	"cmp"
	"testing"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

// ReferenceQuery is the usual way to find each site's lag and silence, and what the scan is compared with.
const ReferenceQuery = `
SELECT s.site_id, r.received_at - r.device_ts AS replay_lag, now() - r.received_at AS silence
FROM sites s
LEFT JOIN LATERAL (
    SELECT device_ts, received_at FROM readings WHERE readings.site_id = s.site_id ORDER BY device_ts DESC LIMIT 1
) r ON true
ORDER BY replay_lag DESC NULLS FIRST`

// Size says how large a fleet to build.
type Size struct {
	// Chunks is the number of daily chunks, today's included.
	Chunks int
	// Sites are all listed in the sites table; the last Silent of them have stopped sending.
	Sites, Silent int
	// SilentDays, below Chunks, is the shortest of their silences. The rest are spread evenly
	// back to the oldest chunk. The reference query's cost grows with it; the scan's does not.
	SilentDays int
	// SitesPerChunk is how many active sites have a row in each old chunk; 100 if left out.
	SitesPerChunk int
}

// Fleet is the readings and sites tables of one server.
type Fleet struct {
	Size
	Server *pgtest.Server
}

// Start builds a fleet on a new TimescaleDB server. Every active site has sent
// once a minute for the last six. The server has room for the locks of the reference query.
func Start(t testing.TB, size Size, settings ...string) *Fleet {
	t.Helper()
	settings = append([]string{"max_locks_per_transaction=1024", "shared_buffers=256MB"}, settings...)
	f := &Fleet{Size: size, Server: pgtest.Start(t, pgtest.Timescale, settings...)}
	f.Server.CreateReadings(t)
	f.Server.Exec(t, `SELECT set_chunk_time_interval('readings', interval '1 day')`)
	f.Server.Exec(t, `INSERT INTO sites (site_id) SELECT `+siteID+` FROM generate_series(1, $1::int) n`, size.Sites)
	active := size.Sites - size.Silent
	// Oldest first, and few enough chunks to a transaction for any lock table.
	for oldest := size.Chunks - 1; oldest > 0; oldest -= 100 {
		f.insert(t, `SELECT 1 + (age * $4::int + i) % $1::int, now() - age * interval '24 hours'
			FROM generate_series($2::int, $3::int, -1) age, generate_series(1, least($4::int, $1::int)) i ORDER BY age DESC`,
			active, oldest, max(oldest-99, 1), cmp.Or(size.SitesPerChunk, 100))
	}
	f.insert(t, `SELECT n, now() - ($3::int + (n - $1::int - 1)::int8 * ($4::int - $3::int) / ($2::int - $1::int)) * interval '24 hours'
		FROM generate_series($1::int + 1, $2::int) n`, active, size.Sites, max(size.SilentDays, 1), size.Chunks)
	f.insert(t, `SELECT n, now() - age * interval '1 minute'
		FROM generate_series(5, 0, -1) age, generate_series(1, $1::int) n ORDER BY age DESC`, active)
	f.Server.Exec(t, `VACUUM ANALYZE`)
	return f
}

// Table is how to watch the fleet.
func (*Fleet) Table() model.Table {
	return model.Table{
		Name: "readings", SiteColumn: "site_id", DeviceTimeColumn: "device_ts", ReceivedTimeColumn: "received_at",
		KnownSites: "SELECT site_id FROM sites",
	}
}

// WriteRound writes rowsPerSite new rows for every active site.
func (f *Fleet) WriteRound(t testing.TB, rowsPerSite int) {
	t.Helper()
	f.insert(t, `SELECT n, now() - i * interval '1 microsecond'
		FROM generate_series(1, $1::int) n, generate_series(1, $2::int) i`, f.Sites-f.Silent, rowsPerSite)
}

const siteID = `'s-' || lpad(n::text, 6, '0')`

// insert stores a reading, received on time, for each site number and time that the query gives.
func (f *Fleet) insert(t testing.TB, query string, args ...any) {
	t.Helper()
	f.Server.Exec(t, `INSERT INTO readings (site_id, device_id, channel, device_ts, value, received_at)
		SELECT `+siteID+`, 1, 1, at, 20, at FROM (`+query+`) AS reading(n, at)`, args...)
}
