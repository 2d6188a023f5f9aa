package collector

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// knownError is a failure that the collector finds for itself, and can advise on.
type knownError struct{ cause, fix string }

func (e knownError) Error() string { return e.cause }

func (c *Collector) explain(source model.Source, err error) model.Problem {
	if known, ok := errors.AsType[knownError](err); ok {
		return model.Problem{Source: source, Cause: human.Name(known.cause), Fix: human.Name(known.fix)}
	}
	problem := pg.Explain(source, err)
	switch code := pg.Code(err); {
	case code == pg.NoPrivilege && !c.server.Monitor && c.server.Role != "":
		problem.Fix = human.Name(c.grantMonitor())
	case code == pg.QueryCanceled:
		problem.Fix = "The server was too slow to read its own statistics; check its processor and disk load."
	}
	return problem
}

func (c *Collector) grantMonitor() string {
	return fmt.Sprintf("As a superuser, run: GRANT pg_monitor TO %s; (the role must inherit it).",
		pgx.Identifier{c.server.Role}.Sanitize())
}

// restSamples is how many samples a refused source sits out. Every refusal is an
// error in the server's log, yet a mended grant should be noticed soon.
const restSamples = 4

type refusal struct {
	err  error
	rest int
}

// refusals remembers the sources that the server forbids or does not support.
type refusals map[model.Source]refusal

// try reads a source or, while it rests, repeats its refusal.
func (r refusals) try(source model.Source, read func() error) error {
	if last := r[source]; last.rest > 0 {
		r[source] = refusal{last.err, last.rest - 1}
		return last.err
	}
	err := read()
	if refused(err) {
		r[source] = refusal{err, restSamples}
	}
	return err
}

func refused(err error) bool {
	code := pg.Code(err)
	return !pg.Unreachable(err) && (code == pg.NoPrivilege || code == pg.NotSupported)
}
