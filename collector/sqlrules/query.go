// Package sqlrules runs users' own queries, read-only and within limits.
package sqlrules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// Each row becomes a series and may become an alert, so answers are bounded.
const (
	maxRows       = 1000
	maxLabels     = 8
	maxLabelBytes = 256
)

var (
	labelName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	// ending is what people leave at the end of a statement, and a subquery cannot have.
	ending = regexp.MustCompile(`;(\s|;|--[^\n']*)*$`)
)

// shapeError is an answer that cannot be used, and how to mend the query.
type shapeError struct{ cause, fix string }

func (e shapeError) Error() string { return e.cause }

// Query runs one rule. As a subquery it can be only one statement, and its rows can be capped.
func Query(ctx context.Context, conn *pg.Conn, rule model.SQLRule) ([]model.SQLRow, *model.Problem) {
	var rows []model.SQLRow
	sql := fmt.Sprintf("SELECT * FROM (\n%s\n) AS rule LIMIT %d", ending.ReplaceAllString(rule.SQL, ""), maxRows+1)
	err := conn.Read(ctx, rule.Timeout, func(batch *pgx.Batch) {
		batch.Queue(sql).Query(func(result pgx.Rows) (err error) {
			rows, err = read(result)
			return err
		})
	})
	if err == nil {
		return rows, nil
	}
	problem := pg.Explain(model.SourceSQLRule, err)
	problem.Table = rule.Name
	if shape, ok := errors.AsType[shapeError](err); ok {
		problem.Fix = shape.fix
	} else if pg.Code(err) == pg.QueryCanceled {
		problem.Fix = "Make the query cheaper, or raise the rule's timeout."
	} else if !pg.Unreachable(err) && pg.Code(err) != pg.LockNotAvailable {
		problem.Fix = "The rule's sql must be one SELECT that writes nothing, and that the agent's role may run."
	}
	return nil, &problem
}

func read(result pgx.Rows) ([]model.SQLRow, error) {
	rows, seen := []model.SQLRow{}, map[string]bool{}
	var names []string
	for result.Next() {
		if len(rows) == maxRows {
			return nil, shapeError{fmt.Sprintf("the query gives more than %s rows", human.Count(maxRows)),
				"Return only the rows that matter, with a WHERE, or an ORDER BY and a LIMIT."}
		}
		var err error
		if names == nil {
			if names, err = columnNames(result.FieldDescriptions()); err != nil {
				return nil, err
			}
		}
		row, err := readRow(names, result.RawValues())
		if err != nil {
			return nil, err
		}
		key := fmt.Sprintf("%q", row.Labels)
		if seen[key] {
			return nil, shapeError{"two rows have the same labels", "Add a column that tells them apart, or a GROUP BY."}
		}
		rows, seen[key] = append(rows, row), true
	}
	return rows, result.Err()
}

func columnNames(fields []pgconn.FieldDescription) ([]string, error) {
	if len(fields) == 1 {
		return []string{"value"}, nil
	}
	if len(fields) > maxLabels+1 {
		return nil, shapeError{fmt.Sprintf("the query has more than %d label columns", maxLabels), "Keep only the columns that say what the value is about."}
	}
	var names []string
	for _, field := range fields {
		name := strings.ToLower(field.Name)
		taken := slices.Contains(names, name) || slices.Contains([]string{"alertname", "severity", "target", "rule", "job", "instance"}, name)
		if taken || !labelName.MatchString(name) {
			return nil, shapeError{"the column " + field.Name + " cannot be a label", "Rename it with AS, to unused letters, digits and underscores."}
		}
		names = append(names, name)
	}
	if !slices.Contains(names, "value") {
		return nil, shapeError{"the query has no column named value", "Name the number to judge: … AS value."}
	}
	return names, nil
}

// readRow takes the columns as the text that the server sent.
func readRow(names []string, columns [][]byte) (row model.SQLRow, err error) {
	for i, name := range names {
		text := string(columns[i])
		switch {
		case name == "value" && columns[i] != nil:
			if row.Value, err = parseValue(text); err != nil {
				return row, err
			}
		case len(text) > maxLabelBytes:
			return row, shapeError{fmt.Sprintf("a value of %s is longer than %d bytes", name, maxLabelBytes), "Use an id as the label, or shorten it with left()."}
		case name != "value":
			row.Labels = append(row.Labels, model.Label{Name: name, Value: human.Name(text)})
		}
	}
	slices.SortFunc(row.Labels, func(a, b model.Label) int { return cmp.Compare(a.Name, b.Name) })
	return row, nil
}

func parseValue(text string) (*float64, error) {
	switch text {
	case "t":
		return new(1.0), nil
	case "f":
		return new(0.0), nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, shapeError{"the column value is not a number", "Cast it; for an interval or a time, use extract(epoch FROM …)."}
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil, nil
	}
	return &value, nil
}
