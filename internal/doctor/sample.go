package doctor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/collector"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
	"github.com/ingestguard/ingestguard/internal/starter"
)

// forcedCheckpoints is how many it takes to rule out a few backups and manual ones.
const forcedCheckpoints = 10

// checkSample takes a sample as the agent would, so that whatever would fail there fails here.
func (e *exam) checkSample(ctx context.Context, tables []model.Table) {
	sample := collector.New(e.conn, collector.Options{
		DiskPath: e.target.DiskPath, DiskBytes: e.target.Ceilings.DiskBytes,
		IngestRoles: e.target.Sessions.IngestRoles, Interval: e.interval,
	}).Sample(ctx, time.Now(), tables)
	if len(sample.Problems) == 0 {
		e.ok("sample", "a whole sample was taken")
	}
	for _, problem := range sample.Problems {
		switch {
		case !e.server.Monitor && (strings.Contains(problem.Cause+problem.Fix, "pg_monitor") || hasCode(problem, pg.NoPrivilege)):
			// The finding on grants covers it.
		case hasCode(problem, pg.NotSupported):
			e.report(Warning, problem)
		case hasCode(problem, pg.NoPrivilege):
			e.reportDenied(problem)
		default:
			e.report(Broken, problem)
		}
	}
	e.checkDisk(sample)
	e.checkSlots(sample)
	e.checkCheckpoints(sample)
}

func hasCode(problem model.Problem, code string) bool {
	return strings.Contains(problem.Cause, "SQLSTATE "+code)
}

func (e *exam) report(level Level, problem model.Problem, sql ...string) {
	cause := problem.Cause
	if problem.Table != "" {
		cause = problem.Table + ": " + cause
	}
	e.add(level, string(problem.Source), cause, problem.Fix, sql...)
}

var denied = regexp.MustCompile(`permission denied for (table|view|materialized view|schema|function) (.+) \(SQLSTATE`)

// reportDenied drafts the grant for an object that only the server's error names.
func (e *exam) reportDenied(problem model.Problem) {
	problem.Fix = "As an administrator, grant that to " + human.Name(e.server.Role) + "."
	object := denied.FindStringSubmatch(problem.Cause)
	if object == nil {
		e.report(Broken, problem)
		return
	}
	privilege := "SELECT ON"
	switch object[1] {
	case "schema":
		privilege = "USAGE ON SCHEMA"
	case "function":
		privilege = "EXECUTE ON FUNCTION"
	}
	problem.Fix = "As an administrator, with its schema on the search path, run:"
	e.report(Broken, problem, fmt.Sprintf("GRANT %s %s TO %s;", privilege, starter.Identifier(object[2]), starter.Identifier(e.server.Role)))
}

func (e *exam) checkDisk(sample model.Sample) {
	switch {
	case sample.Disk != nil:
		e.ok("disk", fmt.Sprintf("%s free of %s", human.Bytes(sample.Disk.FreeBytes), human.Bytes(sample.Disk.TotalBytes)))
	case sample.Up && sample.Problem(model.SourceDisk) == nil:
		e.add(Warning, "disk", "free disk space is not visible, so nothing will warn of a full disk",
			"On the database's machine, set the target's disk_path; elsewhere, give the volume's size: ceilings: {disk_size: 500GB}")
	}
}

func (e *exam) checkSlots(sample model.Sample) {
	if sample.Slots == nil || sample.Slots.CapBytes > 0 ||
		!slices.ContainsFunc(sample.Slots.Slots, func(slot model.Slot) bool { return !slot.Temporary }) {
		return
	}
	megabytes := int64(50 << 10)
	if sample.Disk != nil {
		megabytes = min(megabytes, max(sample.Disk.FreeBytes>>20/2, 1))
	}
	e.add(Warning, "slots", "max_slot_wal_keep_size is not set, so a replication slot whose reader stops can fill the disk",
		"Choose a size that the disk can spare; a reader that falls further behind must be rebuilt. For example:",
		fmt.Sprintf("ALTER SYSTEM SET max_slot_wal_keep_size = '%dMB';", megabytes), reload)
}

func (e *exam) checkCheckpoints(sample model.Sample) {
	counts := sample.Checkpoints
	if counts == nil || sample.WAL == nil || counts.Requested < forcedCheckpoints || counts.Requested <= counts.Timed {
		return
	}
	e.add(Advice, "checkpoints",
		fmt.Sprintf("%s of %s checkpoints since the statistics were reset came before their time; WAL forces them above %s/s",
			human.Count(counts.Requested), human.Count(counts.Requested+counts.Timed), human.Bytes(sample.WAL.CheckpointBytesPerSecond)),
		"Fewer checkpoints write less WAL. If the disk has room:",
		fmt.Sprintf("ALTER SYSTEM SET max_wal_size = '%dMB';", 2*sample.WAL.MaxWALBytes>>20), reload)
}
