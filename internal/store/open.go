package store

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
)

// FileName is the state file's name within the state directory.
const FileName = "state.db"

// The errors that a caller may want to tell apart.
var (
	ErrLocked  = errors.New("another ingestguard is using this state directory")
	ErrNewer   = errors.New("the state file was written by a newer ingestguard")
	ErrNoState = errors.New("no agent has saved anything yet")
)

const (
	// History is bounded by rows, of all targets together, as well as by age.
	maxPointsOnDisk   = 500_000
	maxPointsInMemory = 2_000

	commonSettings = `PRAGMA busy_timeout = 2000; PRAGMA cache_size = -512;`
	// 131,072 pages of 4 KiB are 512 MiB.
	writerSettings = `PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
		PRAGMA journal_size_limit = 4194304; PRAGMA max_page_count = 131072;`
)

// fileSuffixes lists the files that make up one database.
func fileSuffixes() []string { return []string{"-wal", "-shm", ""} }

// Open locks dir and opens its state file, creating both as needed. A corrupt
// file is set aside, and a new one started.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the state directory: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the state directory: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("%s: %w: stop it, or give each agent its own state_dir", dir, ErrLocked)
	}
	s := &Store{name: filepath.Join(dir, FileName), lock: lock, maxPoints: maxPointsOnDisk}
	err := s.openFile()
	if errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB) {
		if err = s.moveAside(); err == nil {
			err = s.openFile()
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", s.name, err), lock.Unlock())
	}
	return s, nil
}

// OpenOrMemory is Open for an agent, which has to alert even without a disk: it
// logs what went wrong, and carries on in memory. It still refuses with
// ErrLocked and ErrNewer, which are mistakes to mend at once.
func OpenOrMemory(dir string, log *slog.Logger) (*Store, error) {
	s, err := Open(dir)
	if errors.Is(err, ErrLocked) || errors.Is(err, ErrNewer) {
		return nil, err
	}
	if err != nil {
		log.Error("cannot use the state directory; alerts still go out, but history, known sites and "+
			"unsent notifications will not outlast this process. Mend state_dir and restart", "error", err)
		return OpenMemory()
	}
	if s.setAside != "" {
		log.Error("the state file was corrupt, so a new one was started; firing alerts will be sent again", "set_aside", s.setAside)
	}
	return s, nil
}

// OpenMemory returns a store that keeps a short history, and nothing past Close.
func OpenMemory() (*Store, error) {
	s := &Store{name: memoryName, maxPoints: maxPointsInMemory}
	if err := s.connect(sqlite3.OPEN_READWRITE, migrate); err != nil {
		return nil, fmt.Errorf("keep state in memory: %w", err)
	}
	return s, nil
}

// OpenReadOnly opens the state file for reading, whether or not an agent is running.
func OpenReadOnly(dir string) (*Store, error) {
	s := &Store{name: filepath.Join(dir, FileName)}
	if _, err := os.Stat(s.name); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w: start `ingestguard run`, or name the state directory that it uses", dir, ErrNoState)
	}
	err := s.connect(sqlite3.OPEN_READONLY, func(conn *sqlite3.Conn) error {
		version, err := schemaVersion(conn)
		if err == nil && version < len(migrations()) {
			return errors.New("it is not up to date: start `ingestguard run` once")
		}
		return err
	})
	if errors.Is(err, sqlite3.CANTOPEN) {
		return nil, fmt.Errorf("open %s: %w: run this as the agent's user", s.name, err)
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", s.name, err)
	}
	return s, nil
}

func (s *Store) openFile() error {
	// SQLite would create these readable by all.
	for _, suffix := range fileSuffixes() {
		file, err := os.OpenFile(s.name+suffix, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		if err := file.Close(); err != nil {
			return err
		}
	}
	err := s.connect(sqlite3.OPEN_READWRITE, func(conn *sqlite3.Conn) error {
		// With the log's files always there, a reader such as root never creates
		// them under an owner that would lock the agent out.
		if _, err := conn.FileControl("main", sqlite3.FCNTL_PERSIST_WAL, true); err != nil {
			return err
		}
		if _, err := schemaVersion(conn); err != nil {
			return err
		}
		if err := conn.Exec(writerSettings); err != nil {
			return err
		}
		if err := checkIntegrity(conn); err != nil {
			return err
		}
		return migrate(conn)
	})
	if err != nil {
		return err
	}
	// SQLite makes the log anew for an empty database. A volume without modes is no reason to stop.
	for _, suffix := range fileSuffixes() {
		_ = os.Chmod(s.name+suffix, 0o600)
	}
	return nil
}

func (s *Store) connect(flags sqlite3.OpenFlag, prepare func(*sqlite3.Conn) error) error {
	conn, err := sqlite3.OpenFlags(s.name, flags)
	if err != nil {
		return err
	}
	if err = conn.Exec(commonSettings); err == nil {
		err = prepare(conn)
	}
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	s.conn = conn
	return nil
}

// moveAside keeps one corrupt file, in place of any earlier one.
func (s *Store) moveAside() error {
	s.setAside = s.name + ".corrupt"
	for _, suffix := range fileSuffixes() {
		if err := os.Rename(s.name+suffix, s.setAside+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
