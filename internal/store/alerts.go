package store

import (
	"errors"
	"maps"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/ingestguard/ingestguard/alerts"
)

// LoadAlerts returns all that alerting has saved.
func (s *Store) LoadAlerts() (state alerts.State, err error) {
	err = s.use("load alerts", func(conn *sqlite3.Conn) error {
		var errs []error
		for _, table := range alertTables(&state) {
			errs = append(errs, table.load(conn))
		}
		return errors.Join(errs...)
	})
	return state, err
}

// SaveAlerts applies changes in one transaction.
func (s *Store) SaveAlerts(changes alerts.State) error {
	return s.write("save alerts", func(conn *sqlite3.Conn) error {
		for _, table := range alertTables(&changes) {
			if err := table.save(conn, changes.Reset); err != nil {
				return err
			}
		}
		return nil
	})
}

type alertTable interface {
	load(conn *sqlite3.Conn) error
	save(conn *sqlite3.Conn, reset bool) error
}

func alertTables(state *alerts.State) []alertTable {
	return []alertTable{
		jsonTable[alerts.AlertState]{"alerts", &state.Alerts},
		jsonTable[alerts.Entry]{"outbox", &state.Outbox},
		jsonTable[string]{"threads", &state.Threads},
		jsonTable[alerts.ReceiverState]{"receivers", &state.Receivers},
		jsonTable[alerts.Silence]{"silences", &state.Silences},
		jsonTable[alerts.Announcement]{"announced", &state.Announced},
	}
}

// jsonTable has a key, and a row as JSON.
type jsonTable[Row any] struct {
	name string
	rows *alerts.Table[Row]
}

func (t jsonTable[Row]) load(conn *sqlite3.Conn) error {
	*t.rows = alerts.Table[Row]{}
	return query(conn, "SELECT key, value FROM "+t.name, nil, func(stmt *sqlite3.Stmt) error {
		row := new(Row)
		(*t.rows)[stmt.ColumnText(0)] = row
		return stmt.ColumnJSON(1, row)
	})
}

func (t jsonTable[Row]) save(conn *sqlite3.Conn, reset bool) error {
	if reset {
		if err := conn.Exec("DELETE FROM " + t.name); err != nil {
			return err
		}
	}
	rows := *t.rows
	var put, deleted []string
	// In the order of the index, each page is written once.
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		if rows[key] == nil {
			deleted = append(deleted, key)
		} else {
			put = append(put, key)
		}
	}
	err := each(conn, "DELETE FROM "+t.name+" WHERE key = ?", deleted, func(stmt *sqlite3.Stmt, key string) error { return stmt.BindText(1, key) })
	if err != nil {
		return err
	}
	return each(conn, "INSERT OR REPLACE INTO "+t.name+" VALUES (?, ?)", put, func(stmt *sqlite3.Stmt, key string) error {
		return errors.Join(stmt.BindText(1, key), stmt.BindJSON(2, rows[key]))
	})
}
