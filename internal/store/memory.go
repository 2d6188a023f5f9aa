package store

import (
	"errors"

	"github.com/ncruces/go-sqlite3"
)

// SaveMemory keeps something that the agent has learned about a target. Saving
// the value that is already there writes nothing.
func (s *Store) SaveMemory(target, key string, value []byte) error {
	const upsert = `INSERT INTO memory VALUES (?, ?, coalesce(?, x''))
		ON CONFLICT DO UPDATE SET value = excluded.value WHERE value <> excluded.value`
	return s.write("save "+key, func(conn *sqlite3.Conn) error {
		return each(conn, upsert, [][]byte{value}, func(stmt *sqlite3.Stmt, value []byte) error {
			return errors.Join(stmt.BindText(1, target), stmt.BindText(2, key), stmt.BindBlob(3, value))
		})
	})
}

// LoadMemory returns what SaveMemory kept, or nil if there is nothing.
func (s *Store) LoadMemory(target, key string) ([]byte, error) {
	var value []byte
	err := s.use("load "+key, func(conn *sqlite3.Conn) error {
		return query(conn, "SELECT value FROM memory WHERE target = ? AND key = ?",
			func(stmt *sqlite3.Stmt) error { return errors.Join(stmt.BindText(1, target), stmt.BindText(2, key)) },
			func(row *sqlite3.Stmt) error {
				value = row.ColumnBlob(0, nil)
				return nil
			})
	})
	return value, err
}
