package pgserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// With auth_user, PgBouncer looks roles up on the server, so any role can log in.
const pgbouncerConfig = `[databases]
* = host=127.0.0.1 port=%d auth_user=%s

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = trust
auth_file = %s
pool_mode = transaction
%s
`

// PgBouncer is a pooler in transaction mode in front of a cluster.
type PgBouncer struct {
	dir         string
	port        int
	releasePort func()
	process     *process
}

// FindPgBouncer returns the path of the pgbouncer program.
func FindPgBouncer() (string, error) {
	if program, err := exec.LookPath("pgbouncer"); err == nil {
		return program, nil
	}
	return exec.LookPath("/usr/sbin/pgbouncer") // Debian's place, which is on root's PATH only.
}

// StartPgBouncer returns once the pooler listens. Settings are "name=value" lines of its configuration.
func (c *Cluster) StartPgBouncer(ctx context.Context, settings ...string) (_ *PgBouncer, err error) {
	program, err := FindPgBouncer()
	if err != nil {
		return nil, err
	}
	b := &PgBouncer{}
	if b.port, b.releasePort, err = ReservePort(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, b.Close())
		}
	}()
	in := Installation{BinDir: filepath.Dir(program)}
	if b.dir, err = in.tempDir(); err != nil {
		return nil, err
	}
	users, config := filepath.Join(b.dir, "users.txt"), filepath.Join(b.dir, "pgbouncer.ini")
	if err := errors.Join(
		os.WriteFile(users, fmt.Appendf(nil, "%q \"\"\n", Superuser), 0o600),
		os.WriteFile(config, fmt.Appendf(nil, pgbouncerConfig, c.port, Superuser, b.port, users, strings.Join(settings, "\n")), 0o600),
		handOver(b.dir),
	); err != nil {
		return nil, fmt.Errorf("configure PgBouncer: %w", err)
	}
	cmd := in.Command(context.WithoutCancel(ctx), filepath.Base(program), config)
	if b.process, err = startProcess(cmd, filepath.Join(b.dir, "pgbouncer.log")); err != nil {
		return nil, err
	}
	listening := func() bool { return strings.Contains(b.Log(), "process up") }
	if err := b.process.waitUntil(ctx, "PgBouncer listens", listening); err != nil {
		return nil, err
	}
	return b, nil
}

// Port is the pooler's port on 127.0.0.1.
func (b *PgBouncer) Port() int { return b.port }

// DSN connects through the pooler as the superuser.
func (b *PgBouncer) DSN() string { return DSN(b.port, Superuser) }

// DSNAs connects through the pooler as another role.
func (b *PgBouncer) DSNAs(user string) string { return DSN(b.port, user) }

// Log is all that the pooler has logged.
func (b *PgBouncer) Log() string { return readLog(b.process.logPath) }

// Close ends the pooler and deletes its files.
func (b *PgBouncer) Close() error {
	defer b.releasePort()
	return errors.Join(b.process.stop(context.Background(), syscall.SIGKILL), os.RemoveAll(b.dir))
}
