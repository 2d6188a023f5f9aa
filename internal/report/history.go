package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

const mostHistoryRows = 24

// History writes each target's lowest headroom, and a table of its samples.
// Where there are too many, each row is the worst of a run, so no dip is averaged away.
func History(out io.Writer, points []model.Point) {
	byTarget := map[string][]model.Point{}
	for _, point := range points {
		byTarget[point.Target] = append(byTarget[point.Target], point)
	}
	for i, target := range slices.Sorted(maps.Keys(byTarget)) {
		if i > 0 {
			fmt.Fprintln(out)
		}
		targetHistory(out, target, byTarget[target])
	}
}

func targetHistory(out io.Writer, target string, points []model.Point) {
	measured := slices.DeleteFunc(slices.Clone(points), func(p model.Point) bool { return p.HeadroomPercent == nil })
	if len(measured) == 0 {
		fmt.Fprintf(out, "%s: headroom was never measured\n", target)
	} else {
		lowest := slices.MinFunc(measured, byHeadroom)
		fmt.Fprintf(out, "%s: lowest headroom %s (%s) at %s\n", target, headroomCell(lowest), lowest.Binding, lowest.Time.Local().Format(timeLayout+" MST"))
	}
	perRow := (len(points) + mostHistoryRows - 1) / mostHistoryRows
	note := human.Plural(len(points), "sample")
	if down := len(slices.DeleteFunc(slices.Clone(points), func(p model.Point) bool { return p.Up })); down > 0 {
		note += ", " + human.Count(down) + " with the database unreachable"
	}
	if perRow > 1 {
		note += fmt.Sprintf("; each row is the worst of %s", human.Count(perRow))
	}
	fmt.Fprintln(out, note)

	var rows [][]string
	for run := range slices.Chunk(points, perRow) {
		p := slices.MinFunc(run, byHeadroom)
		rows = append(rows, []string{
			p.Time.Local().Format(timeLayout), headroomCell(p), string(p.Binding), known(p.RowsPerSecond, human.Count),
			known(p.WALBytesPerSecond, human.Bytes), known(p.DeadTuples, human.Count), silentCell(p),
		})
	}
	table(out, []string{"TIME", "HEADROOM", "LIMITED BY", "ROWS/S", "WAL/S", "DEAD TUPLES", "SILENT SITES"}, rows)
}

// byHeadroom puts a sample with no figure before any with one.
func byHeadroom(a, b model.Point) int {
	return cmp.Compare(or(a.HeadroomPercent, -1), or(b.HeadroomPercent, -1))
}

func headroomCell(p model.Point) string {
	switch {
	case !p.Up:
		return paint(model.VerdictCritical, "down")
	case p.HeadroomPercent == nil:
		return paint(model.VerdictUnknown, "unknown")
	}
	text := fmt.Sprintf("%.0f%%", *p.HeadroomPercent)
	if !p.Complete {
		text += " or less"
	}
	return paint(model.HeadroomVerdict(*p.HeadroomPercent), text)
}

func silentCell(p model.Point) string {
	if p.Sites == nil || p.Sites[model.SiteUnknown] > 0 {
		return "-"
	}
	return human.Count(p.Sites[model.SiteSilent])
}
