package store

import (
	"errors"

	"github.com/ncruces/go-sqlite3"

	"github.com/ingestguard/ingestguard/alerts"
)

// LoadAlerts returns the firing alerts, and the outbox with its oldest entry first.
func (s *Store) LoadAlerts() (records []alerts.Record, outbox []alerts.Notification, err error) {
	err = s.use("load alerts", func(conn *sqlite3.Conn) error {
		return errors.Join(
			query(conn, "SELECT record FROM alerts", nil, appendJSON(&records)),
			query(conn, "SELECT notification FROM outbox ORDER BY position", nil, appendJSON(&outbox)))
	})
	return records, outbox, err
}

// SaveAlerts changes the alerts and the outbox in one transaction.
func (s *Store) SaveAlerts(update alerts.Update) error {
	return s.write("save alerts", func(conn *sqlite3.Conn) error {
		if update.Reset {
			if err := conn.Exec("DELETE FROM alerts; DELETE FROM outbox"); err != nil {
				return err
			}
		}
		if err := each(conn, "INSERT OR REPLACE INTO alerts VALUES (?, ?, ?, ?, ?)", update.Put, bindRecord); err != nil {
			return err
		}
		if err := each(conn, "DELETE FROM alerts WHERE (target, name, table_name, subject) = (?, ?, ?, ?)", update.Delete, bindKey); err != nil {
			return err
		}
		if err := each(conn, "INSERT INTO outbox (id, notification) VALUES (?, ?)", update.Enqueue, bindNotification); err != nil {
			return err
		}
		return each(conn, "DELETE FROM outbox WHERE id = ?", update.Dequeue, bindID)
	})
}

func bindKey(stmt *sqlite3.Stmt, key alerts.Key) error {
	return errors.Join(stmt.BindText(1, key.Target), stmt.BindText(2, key.Name), stmt.BindText(3, key.Table), stmt.BindText(4, key.Subject))
}

func bindRecord(stmt *sqlite3.Stmt, record alerts.Record) error {
	return errors.Join(bindKey(stmt, record.Key), stmt.BindJSON(5, record))
}

func bindID(stmt *sqlite3.Stmt, id string) error { return stmt.BindText(1, id) }

func bindNotification(stmt *sqlite3.Stmt, n alerts.Notification) error {
	return errors.Join(bindID(stmt, n.ID), stmt.BindJSON(2, n))
}
