package sitescan

import (
	"context"
	"encoding/hex"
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
	sql := w.layout.statement(queries.SitesKnown, "{{known}}", strings.TrimRight(w.table.KnownSites, "; \t\r\n"))
	var unheard []string
	listed := 0
	err := w.read(ctx, func(batch *pgx.Batch) {
		batch.Queue(sql, sites.MaxSites+1).Query(eachRow(func(values [][]byte) error {
			listed++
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
	if listed > sites.MaxSites {
		return refusal{cause: "it gives more than " + human.Count(sites.MaxSites) + " rows"}
	}
	return w.tracker.Expect(unheard)
}
