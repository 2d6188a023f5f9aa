package store

import (
	"fmt"

	"github.com/ncruces/go-sqlite3"
)

// migrations holds the steps from an empty file to the present schema. A file's
// user_version is the number of steps that it has had.
func migrations() []string {
	return []string{`
		CREATE TABLE history (id INTEGER PRIMARY KEY, target TEXT NOT NULL, unix_ms INTEGER NOT NULL, point TEXT NOT NULL) STRICT;
		CREATE INDEX history_by_time ON history (unix_ms);
		CREATE TABLE memory (target TEXT, key TEXT, value BLOB NOT NULL, PRIMARY KEY (target, key)) STRICT;
		CREATE TABLE evidence (id INTEGER PRIMARY KEY, target TEXT NOT NULL, unix_ms INTEGER NOT NULL, data BLOB NOT NULL) STRICT;
		CREATE TABLE alerts (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
		CREATE TABLE outbox (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
		CREATE TABLE threads (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
		CREATE TABLE receivers (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
		CREATE TABLE silences (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
		CREATE TABLE announced (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;`,
	}
}

// schemaVersion refuses a version that this program does not know.
func schemaVersion(conn *sqlite3.Conn) (version int, err error) {
	err = query(conn, "PRAGMA user_version", nil, func(row *sqlite3.Stmt) error {
		version = row.ColumnInt(0)
		return nil
	})
	if known := len(migrations()); err == nil && (version > known || version < 0) {
		err = fmt.Errorf("%w (format %d, and this one knows %d): upgrade, or use another state_dir", ErrNewer, version, known)
	}
	return version, err
}

func migrate(conn *sqlite3.Conn) error {
	version, err := schemaVersion(conn)
	for steps := migrations(); err == nil && version < len(steps); version++ {
		err = conn.Exec(fmt.Sprintf("BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT;", steps[version], version+1))
	}
	return err
}

func checkIntegrity(conn *sqlite3.Conn) error {
	return query(conn, "PRAGMA quick_check(1)", nil, func(row *sqlite3.Stmt) error {
		if finding := row.ColumnText(0); finding != "ok" {
			return fmt.Errorf("%w: %s", sqlite3.CORRUPT, finding)
		}
		return nil
	})
}
