package report

import (
	"fmt"
	"io"

	"github.com/fatih/color"
	pretty "github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ingestguard/ingestguard/internal/model"
)

const timeLayout = "2006-01-02 15:04:05"

// lastColumnWidth keeps a table with a sentence in its last column within about 110 characters.
const lastColumnWidth = 76

// table writes aligned columns under a blank line, or nothing when there are no rows.
func table(out io.Writer, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	t := pretty.NewWriter()
	t.Style().Options = pretty.OptionsNoBordersAndSeparators
	t.Style().Box.PaddingLeft, t.Style().Box.PaddingRight = "", "  "
	t.SuppressTrailingSpaces()
	t.SetColumnConfigs([]pretty.ColumnConfig{{Number: len(header), WidthMax: lastColumnWidth, WidthMaxEnforcer: text.WrapSoft}})
	t.AppendRow(cells(header, heading))
	for _, row := range rows {
		t.AppendRow(cells(row, func(cell string) string { return cell }))
	}
	fmt.Fprintf(out, "\n%s\n", t.Render())
}

func cells(texts []string, style func(string) string) pretty.Row {
	row := make(pretty.Row, len(texts))
	for i, cell := range texts {
		row[i] = style(cell)
	}
	return row
}

func heading(text string) string { return color.New(color.Faint).Sprint(text) }

func paint(verdict model.Verdict, text string) string {
	switch verdict {
	case model.VerdictCritical:
		return color.New(color.FgRed, color.Bold).Sprint(text)
	case model.VerdictWarning:
		return color.New(color.FgYellow).Sprint(text)
	case model.VerdictUnknown:
		return color.New(color.FgMagenta).Sprint(text)
	default:
		return color.New(color.FgGreen).Sprint(text)
	}
}

// known formats a figure, or gives a dash for one that is not known.
func known[T any](value *T, format func(T) string) string {
	if value == nil {
		return "-"
	}
	return format(*value)
}

func or(value *float64, otherwise float64) float64 {
	if value == nil {
		return otherwise
	}
	return *value
}
