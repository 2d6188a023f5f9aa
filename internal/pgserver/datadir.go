package pgserver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func initdbOptions() []string {
	return []string{"--username=" + Superuser, "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"}
}

// initialize fills the data directory, by copying an earlier initdb's result if cacheDir has one.
func (c *Cluster) initialize(ctx context.Context, cacheDir string) error {
	if cacheDir == "" {
		return c.initdb(ctx)
	}
	program := filepath.Join(c.installation.Chroot, c.installation.BinDir, "postgres")
	info, err := os.Stat(program)
	if err != nil {
		return err
	}
	key := sha256.Sum256(fmt.Append(nil, program, info.Size(), info.ModTime().UnixNano(), initdbOptions()))
	template := filepath.Join(cacheDir, fmt.Sprintf("%x", key[:8]))

	if _, err := os.Stat(template); err != nil {
		if err := c.initdb(ctx); err != nil {
			return err
		}
		return saveTemplate(c.DataDir(), template)
	}
	if err := os.CopyFS(c.DataDir(), os.DirFS(template)); err != nil {
		return err
	}
	if err := os.Chmod(c.DataDir(), 0o700); err != nil {
		return err
	}
	return handOver(c.DataDir())
}

func (c *Cluster) initdb(ctx context.Context) error {
	_, err := c.installation.run(ctx, "initdb", append(initdbOptions(), c.pgdataFlag())...)
	return err
}

// saveTemplate publishes the copy by renaming it, since other processes may be reading or saving too.
func saveTemplate(dataDir, template string) error {
	if err := os.MkdirAll(filepath.Dir(template), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(template), "draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, os.DirFS(dataDir)); err != nil {
		return err
	}
	if err := os.Rename(draft, template); err != nil && !os.IsExist(err) {
		return err
	}
	return nil
}

// configure appends to postgresql.conf rather than pass flags, so that ALTER SYSTEM
// can override a setting and a replica inherits it.
func (c *Cluster) configure(settings []string) error {
	path := filepath.Join(c.DataDir(), "postgresql.conf")
	conf, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	escape := strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`)
	for _, setting := range settings {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return fmt.Errorf("setting %q must have the form name=value", setting)
		}
		conf = fmt.Appendf(conf, "%s = '%s'\n", name, escape.Replace(value))
	}
	return os.WriteFile(path, conf, 0o600)
}
