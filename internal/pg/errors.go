package pg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// The SQLSTATEs that the monitor tells apart.
const (
	NotSupported       = "0A000"
	InvalidAuth        = "28000"
	InvalidPassword    = "28P01"
	UnknownDatabase    = "3D000"
	NoPrivilege        = "42501"
	UndefinedColumn    = "42703"
	UndefinedTable     = "42P01"
	TooManyConnections = "53300"
	LockNotAvailable   = "55P03"
	QueryCanceled      = "57014"
)

// unreachableError marks a failure of the connection rather than of a statement.
type unreachableError struct{ error }

func (e *unreachableError) Unwrap() error { return e.error }

// Unreachable reports whether the connection could not be made, or broke.
func Unreachable(err error) bool {
	_, ok := errors.AsType[*unreachableError](err)
	return ok
}

type codedError interface {
	error
	SQLState() string
}

// Code returns an error's SQLSTATE, or "" if it has none.
func Code(err error) string {
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.SQLState()
	}
	return ""
}

// SlotRefused reports whether the server, or PgBouncer, had no connection slot left.
func SlotRefused(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	// PgBouncer has one SQLSTATE for all its errors.
	return ok && (pgErr.Code == TooManyConnections || strings.Contains(pgErr.Message, "(max_client_conn)"))
}

// OwnLimit reports whether a slot was refused by the connection limit of the role
// that asked. The routine says so in every language, which the message does not.
func OwnLimit(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == TooManyConnections && pgErr.Routine == "InitializeSessionUserId"
}

// Explain turns a failed read into a problem that names the cause and the usual fix.
func Explain(source model.Source, err error) model.Problem {
	return model.Problem{Source: source, Cause: human.Name(cause(err)), Fix: fix(err)}
}

func cause(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return fmt.Sprintf("%s (SQLSTATE %s)", pgErr.Message, pgErr.Code)
	}
	if errors.Is(err, context.DeadlineExceeded) || pgconn.Timeout(err) {
		return "the server did not answer in time"
	}
	if connectErr, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
			return dial.Error() // pgx would name the address twice more.
		}
		// One line per attempt; with and without TLS they say the same.
		first, _, _ := strings.Cut(connectErr.Unwrap().Error(), "\n")
		return first
	}
	return err.Error()
}

func fix(err error) string {
	if OwnLimit(err) {
		return "Raise the CONNECTION LIMIT of the agent's own role, or end its other sessions."
	}
	if SlotRefused(err) {
		return "End idle sessions, or raise the limit that was reached."
	}
	switch Code(err) {
	case InvalidAuth, InvalidPassword:
		return "Check the user and password in the DSN, and the server's pg_hba.conf."
	case UnknownDatabase:
		return "Check the database name in the DSN."
	case NoPrivilege:
		return "Run `ingestguard doctor` for the GRANT that is missing."
	case UndefinedColumn, UndefinedTable:
		return "Correct the name in the config; `ingestguard init` shows what the database has."
	case NotSupported:
		return "This server does not offer that signal; the others are unaffected."
	case LockNotAvailable:
		return "Another session holds an exclusive lock; find it in pg_locks."
	case QueryCanceled:
		return "The statement ran out of time; run `ingestguard doctor` to check the indexes."
	}
	if Unreachable(err) {
		return "Check that the server is running and that this host can reach it."
	}
	return ""
}

// strayAt matches a URL with an @ beyond the one that ends the password: in the
// host or path, or in a query that no path precedes and that goes on to a path.
var strayAt = regexp.MustCompile(`^postgres(ql)?://([^/?]*@[^?]*@|[^/?]*/[^?]*@|[^/?]*\?[^&]*@[^&]*/)`)

// misplacesPassword reports whether a slip in a DSN that still parses, such as an
// unescaped @ or /, has moved some of the password into a name that errors quote.
func misplacesPassword(dsn string, config *pgx.ConnConfig) bool {
	names := []string{config.Host, config.User, config.Database}
	for key, value := range config.RuntimeParams {
		if strings.ContainsFunc(key, unicode.IsSpace) {
			return true
		}
		names = append(names, value)
	}
	return strayAt.MatchString(dsn) ||
		slices.ContainsFunc(names, func(name string) bool { return strings.Contains(strings.ToLower(name), "password=") })
}

// describeParseError drops pgx's own text, which quotes the DSN and masks the
// password in it only as best it can.
func describeParseError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("the DSN names a file that cannot be read: %w", pathErr)
	}
	return errors.New("the DSN is not valid: write postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=require " +
		"(percent-encode special characters in the password) or host=HOST user=USER dbname=DATABASE")
}
