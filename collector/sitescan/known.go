package sitescan

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ingestguard/ingestguard/collector/sites"
	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/queries"
)

// readKnownSites tells the tracker of the listed sites that have no rows. The
// list is never used to find rows, so a site that it leaves out is still seen.
func (w *Watcher) readKnownSites(ctx context.Context) error {
	if w.table.KnownSites == "" {
		return nil
	}
	known := strings.TrimRight(w.table.KnownSites, "; \t\r\n")
	previous := w.listed
	w.listed = nil
	digests, err := catalog[listDigest](ctx, w, w.layout.statement(queries.SitesKnownDigest, "{{known}}", known), sites.MaxSites+1)
	if err != nil {
		return err
	}
	digest := digests[0]
	if digest.Rows > sites.MaxSites {
		return refusal{cause: fmt.Sprintf("it gives more than %d rows", sites.MaxSites)}
	}
	if previous == nil || *previous != digest {
		if err := w.expect(ctx, known); err != nil {
			return err
		}
	}
	w.listed = &digest
	return nil
}

// listDigest tells whether the list has changed, at a fraction of the cost of fetching it.
type listDigest struct{ Rows, Hash int64 }

func (w *Watcher) expect(ctx context.Context, known string) error {
	sql := w.layout.statement(queries.SitesKnown, "{{known}}", known)
	var unheard []string
	err := w.read(ctx, func(batch *pgx.Batch) {
		batch.Queue(sql, sites.MaxSites).Query(eachRow(func(values [][]byte) error {
			if from := w.senders[string(values[0])]; from != nil && from.home != nil {
				return nil
			}
			raw, err := hex.DecodeString(string(values[0]))
			unheard = append(unheard, human.Name(string(raw)))
			return err
		}))
	})
	if err != nil {
		return err
	}
	return w.tracker.Expect(unheard)
}
