package store

import (
	"errors"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/ingestguard/ingestguard/internal/model"
)

// AddSample adds a snapshot to the history, and drops the oldest point once that is full.
func (s *Store) AddSample(snapshot *model.Snapshot) error {
	points := []model.Point{snapshot.Point()}
	return s.write("save a sample", func(conn *sqlite3.Conn) error {
		err := each(conn, "INSERT INTO history (target, unix_ms, point) VALUES (?, ?, ?)", points,
			func(stmt *sqlite3.Stmt, point model.Point) error {
				return errors.Join(stmt.BindText(1, point.Target), stmt.BindInt64(2, point.Time.UnixMilli()), stmt.BindJSON(3, point))
			})
		if err != nil {
			return err
		}
		return deleteWhere(conn, "DELETE FROM history WHERE id <= ?", conn.LastInsertRowID()-s.maxPoints)
	})
}

// History returns the points from since on, oldest first. An empty target means all.
func (s *Store) History(target string, since time.Time) ([]model.Point, error) {
	var points []model.Point
	err := s.use("read history", func(conn *sqlite3.Conn) error {
		return query(conn, "SELECT point FROM history WHERE unix_ms >= ?1 AND ?2 IN ('', target) ORDER BY unix_ms, id",
			func(stmt *sqlite3.Stmt) error {
				return errors.Join(stmt.BindInt64(1, since.UnixMilli()), stmt.BindText(2, target))
			}, appendJSON(&points))
	})
	return points, err
}

// Prune drops the points from before a time.
func (s *Store) Prune(before time.Time) error {
	return s.write("prune history", func(conn *sqlite3.Conn) error {
		return deleteWhere(conn, "DELETE FROM history WHERE unix_ms < ?", before.UnixMilli())
	})
}

func deleteWhere(conn *sqlite3.Conn, sql string, bound int64) error {
	return each(conn, sql, []int64{bound}, func(stmt *sqlite3.Stmt, bound int64) error { return stmt.BindInt64(1, bound) })
}

// appendJSON decodes the first column of each row onto a list.
func appendJSON[T any](list *[]T) func(*sqlite3.Stmt) error {
	return func(row *sqlite3.Stmt) error {
		var item T
		if err := row.ColumnJSON(0, &item); err != nil {
			return err
		}
		*list = append(*list, item)
		return nil
	}
}
