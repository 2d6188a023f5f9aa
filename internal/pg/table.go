package pg

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/queries"
)

const resolveTimeout = 2 * time.Second

// Relation is a table as the catalog has it. Its names are raw, not escaped.
type Relation struct {
	OID    uint32
	Schema string
	Name   string
}

// SQL is the table's name, qualified and quoted for use in a statement.
func (r Relation) SQL() string { return pgx.Identifier{r.Schema, r.Name}.Sanitize() }

// ResolveTable finds the table, partitioned table or hypertable called "table" or
// "schema.table". A name that exists exactly as written is taken as it is;
// otherwise it is read as SQL would read it. If there is no such table, the
// error's Code is UndefinedTable, and the server has logged nothing.
func ResolveTable(ctx context.Context, conn *Conn, name string) (Relation, error) {
	if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
		return Relation{}, missingTableError(name)
	}
	schemas, names := readings(name)
	relation, err := Row[Relation](ctx, conn, resolveTimeout, queries.ResolveTable, schemas, names)
	if errors.Is(err, pgx.ErrNoRows) {
		err = missingTableError(name)
	}
	return relation, err
}

type missingTableError string

func (e missingTableError) Error() string {
	return fmt.Sprintf("there is no table called %s", string(e))
}
func (e missingTableError) SQLState() string { return UndefinedTable }

const identifier = `\s*("(?:[^"]|"")+"|[^\s".]+)\s*`

var sqlName = regexp.MustCompile(`^(?:` + identifier + `\.)?` + identifier + `$`)

// readings lists what a name may mean, the most literal first. The server's
// to_regclass would do the last, but raises an error on a name that it dislikes.
func readings(name string) (schemas, names []string) {
	schemas, names = []string{""}, []string{name}
	for i, r := range name {
		if r == '.' && i > 0 {
			schemas, names = append(schemas, name[:i]), append(names, name[i+1:])
		}
	}
	if parts := sqlName.FindStringSubmatch(name); parts != nil {
		schemas, names = append(schemas, fold(parts[1])), append(names, fold(parts[2]))
	}
	return schemas, names
}

// fold unquotes an identifier or, as PostgreSQL does, lowers its ASCII letters only.
func fold(word string) string {
	if strings.HasPrefix(word, `"`) {
		return strings.ReplaceAll(word[1:len(word)-1], `""`, `"`)
	}
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, word)
}
