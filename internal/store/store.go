// Package store keeps history, alerts, the outbox and what the agent has learned in one SQLite file.
package store

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
)

// Store is the state file. It is safe for concurrent use.
type Store struct {
	// name is the file's path, for errors.
	name      string
	lock      *flock.Flock
	maxPoints int64
	setAside  string

	mu   sync.Mutex
	conn *sqlite3.Conn
}

const memoryName = ":memory:"

// Durable is false for a store that lives in memory.
func (s *Store) Durable() bool { return s.name != memoryName }

// Close releases the file, and the directory's lock.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.conn.Close()
	s.conn = nil
	if s.lock != nil {
		err = errors.Join(err, s.lock.Unlock())
	}
	return err
}

// use lends out the connection, and names the action and the file in any error.
func (s *Store) use(action string, work func(*sqlite3.Conn) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := errors.New("it is closed")
	if s.conn != nil {
		err = work(s.conn)
	}
	if err != nil {
		return fmt.Errorf("%s in %s: %w", action, s.name, err)
	}
	return nil
}

// write runs work in one transaction, which is on disk when it returns.
func (s *Store) write(action string, work func(*sqlite3.Conn) error) error {
	return s.use(action, func(conn *sqlite3.Conn) error {
		err := conn.Exec("BEGIN IMMEDIATE")
		if err == nil {
			err = work(conn)
		}
		if err == nil {
			err = conn.Exec("COMMIT")
		}
		if err != nil && !conn.GetAutocommit() {
			err = errors.Join(err, conn.Exec("ROLLBACK"))
		}
		return err
	})
}

// each runs one statement for every item.
func each[T any](conn *sqlite3.Conn, sql string, items []T, bind func(*sqlite3.Stmt, T) error) error {
	if len(items) == 0 {
		return nil
	}
	stmt, _, err := conn.Prepare(sql)
	if err != nil {
		return err
	}
	for i := 0; i < len(items) && err == nil; i++ {
		if err = bind(stmt, items[i]); err == nil {
			err = stmt.Exec()
		}
	}
	return errors.Join(err, stmt.Close())
}

// query calls row for every row of a statement. bind may be nil.
func query(conn *sqlite3.Conn, sql string, bind, row func(*sqlite3.Stmt) error) error {
	stmt, _, err := conn.Prepare(sql)
	if err != nil {
		return err
	}
	if bind != nil {
		err = bind(stmt)
	}
	for err == nil && stmt.Step() {
		err = row(stmt)
	}
	// Close repeats the error of a failed step.
	return errors.Join(err, stmt.Close())
}
