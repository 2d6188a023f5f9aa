package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	// Evidence is bounded by bytes, of all targets together, as well as by age.
	maxEvidenceOnDisk   = 96 << 20
	maxEvidenceInMemory = 1 << 20
	// evidenceOverhead is about what SQLite adds to a row.
	evidenceOverhead = 32
	// A healthy sample is smaller than this, and not worth a compressor's megabyte.
	compressFrom = 2048
	// Reading a page at a time lets a running agent checkpoint in between.
	evidencePage = 64
)

// AddEvidence keeps what the alert rules need of a snapshot, and drops the
// oldest evidence once there is too much.
func (s *Store) AddEvidence(snapshot *model.Snapshot) error {
	if s.Durable() {
		return s.addEvidence(snapshot, maxEvidenceOnDisk)
	}
	return s.addEvidence(snapshot, maxEvidenceInMemory)
}

func (s *Store) addEvidence(snapshot *model.Snapshot, maxBytes int64) error {
	data, err := condense(snapshot).encode()
	if err != nil {
		return fmt.Errorf("save evidence: %w", err)
	}
	// An id counts the bytes written up to its row's end, so the newest maxBytes are a range of ids.
	const insert = "INSERT INTO evidence (id, target, unix_ms, data) VALUES ((SELECT coalesce(max(id), 0) FROM evidence) + ?, ?, ?, ?)"
	size := int64(len(data) + len(snapshot.Name) + evidenceOverhead)
	return s.write("save evidence", func(conn *sqlite3.Conn) error {
		err := each(conn, insert, [][]byte{data}, func(stmt *sqlite3.Stmt, data []byte) error {
			return errors.Join(stmt.BindInt64(1, size), stmt.BindText(2, snapshot.Name),
				stmt.BindInt64(3, snapshot.SampledAt.UnixMilli()), stmt.BindBlob(4, data))
		})
		if err != nil {
			return err
		}
		return deleteWhere(conn, "DELETE FROM evidence WHERE id <= ?", conn.LastInsertRowID()-maxBytes)
	})
}

// PruneEvidence drops the evidence from before a time.
func (s *Store) PruneEvidence(before time.Time) error {
	// Rows are in order of time, so this reads only those that it drops.
	const prune = `DELETE FROM evidence WHERE id < coalesce(
		(SELECT id FROM evidence WHERE unix_ms >= ? ORDER BY id LIMIT 1), (SELECT max(id) + 1 FROM evidence))`
	return s.write("prune evidence", func(conn *sqlite3.Conn) error { return deleteWhere(conn, prune, before.UnixMilli()) })
}

// ReplayEvidence calls visit for every target's samples from since on, in the
// order that they were taken. Each snapshot has what rules judge, but no texts,
// and most of its healthy sites have no id. Its sites are valid until visit returns.
func (s *Store) ReplayEvidence(since time.Time, visit func(*model.Snapshot)) error {
	rolls := map[string]*roll{}
	for after := int64(0); ; {
		page, err := s.evidenceAfter(after, since)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, row := range page {
			e, err := decodeEvidence(row.data)
			if err != nil {
				return fmt.Errorf("read the evidence of %s in %s: %w", row.at.Format(time.RFC3339), s.name, err)
			}
			if rolls[row.target] == nil {
				rolls[row.target] = &roll{}
			}
			snapshot := e.expand(rolls[row.target])
			snapshot.Name, snapshot.SampledAt, after = row.target, row.at, row.id
			visit(snapshot)
		}
	}
}

type evidenceRow struct {
	id     int64
	target string
	at     time.Time
	data   []byte
}

func (s *Store) evidenceAfter(id int64, since time.Time) (page []evidenceRow, err error) {
	err = s.use("read evidence", func(conn *sqlite3.Conn) error {
		return query(conn, "SELECT id, target, unix_ms, data FROM evidence WHERE id > ? AND unix_ms >= ? ORDER BY id LIMIT ?",
			func(stmt *sqlite3.Stmt) error {
				return errors.Join(stmt.BindInt64(1, id), stmt.BindInt64(2, since.UnixMilli()), stmt.BindInt(3, evidencePage))
			},
			func(row *sqlite3.Stmt) error {
				page = append(page, evidenceRow{row.ColumnInt64(0), row.ColumnText(1), time.UnixMilli(row.ColumnInt64(2)).UTC(), row.ColumnBlob(3, nil)})
				return nil
			})
	})
	return page, err
}

// encode gives JSON, gzipped if it is large.
func (e evidence) encode() ([]byte, error) {
	plain, err := json.Marshal(e)
	if err != nil || len(plain) < compressFrom {
		return plain, err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(plain)
	err = errors.Join(err, writer.Close())
	return packed.Bytes(), err
}

func decodeEvidence(data []byte) (e evidence, err error) {
	var reader io.Reader = bytes.NewReader(data)
	if !bytes.HasPrefix(data, []byte("{")) {
		if reader, err = gzip.NewReader(reader); err != nil {
			return e, err
		}
	}
	err = json.NewDecoder(reader).Decode(&e)
	return e, err
}
