package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/pg"
)

// The defaults of the top-level keys.
const (
	DefaultInterval = time.Minute
	DefaultListen   = "127.0.0.1:9847"
	DefaultHistory  = 30 * 24 * time.Hour
)

// Flags are the settings given on the command line, which override the file's.
// A zero value means "not given".
type Flags struct {
	File, DSN                                      string
	Interval                                       time.Duration
	Listen, StateDir, SlackWebhookFile, WebhookURL string
}

// Load reads the config file or, without one, makes a single target from the
// DSN or libpq's environment. What is wrong in the file comes back as Mistakes.
func Load(flags Flags) (*Config, error) {
	if flags.File != "" && flags.DSN != "" {
		return nil, errors.New("give --config or --dsn, not both: the config file names its own databases")
	}
	config := &Config{Interval: DefaultInterval, Listen: DefaultListen, History: DefaultHistory}
	var err error
	if flags.File != "" {
		err = readFile(flags.File, config).orNil()
	} else {
		err = config.addTarget(flags.DSN)
	}
	if err := errors.Join(err, config.place(flags), config.override(flags)); err != nil {
		return nil, err
	}
	return config, nil
}

// Locate says where an agent started with these flags listens and keeps its
// state. It overlooks mistakes in other values, so it needs none of the secrets.
func Locate(flags Flags) (listen, stateDir string, err error) {
	config := &Config{Listen: DefaultListen}
	if flags.File != "" {
		overlooked := map[string]bool{"listen": flags.Listen != "", "state_dir": flags.StateDir != ""}
		for _, key := range []string{"interval", "history", "digest", "runbook_url", "dashboard_url"} {
			overlooked[key] = true
		}
		mistakes := slices.DeleteFunc(readFile(flags.File, config), func(m Mistake) bool {
			return overlooked[m.Key] || strings.ContainsAny(m.Key, ".[")
		})
		err = mistakes.orNil()
	}
	if err := errors.Join(err, config.place(flags)); err != nil {
		return "", "", err
	}
	return config.Listen, config.StateDir, nil
}

// LoadRules reads a config file to judge stored samples by. It overlooks mistakes
// in DSNs, receivers and the heartbeat, so it needs none of the secrets.
func LoadRules(flags Flags) (*Config, error) {
	config := &Config{Interval: DefaultInterval}
	mistakes := slices.DeleteFunc(readFile(flags.File, config), func(m Mistake) bool { return connectingKey.MatchString(m.Key) })
	if err := errors.Join(mistakes.orNil(), config.place(flags)); err != nil {
		return nil, err
	}
	return config, nil
}

var connectingKey = regexp.MustCompile(`^(receivers\[|heartbeat\.|targets\[\d+]\.dsn(_file)?$)`)

// DefaultStateDir is the agent's folder in the user's XDG state directory.
func DefaultStateDir() (string, error) {
	if base := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "ingestguard"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		// Cron jobs, services and Nagios plugins often run without $HOME.
		account, lookupErr := user.Current()
		if lookupErr != nil || account.HomeDir == "" {
			return "", fmt.Errorf("no default state directory (%w): set state_dir or --state-dir", err)
		}
		home = account.HomeDir
	}
	return filepath.Join(home, ".local", "state", "ingestguard"), nil
}

func readFile(path string, config *Config) Mistakes {
	return readDocument(path, "`ingestguard init` writes a starter config", func(v value) { readConfig(v, config) })
}

func (c *Config) addTarget(dsn string) error {
	conn, err := pg.New(dsn)
	if err != nil && dsn == "" {
		return fmt.Errorf("no --config or --dsn was given, and the PG* environment variables do not make a DSN: %w", err)
	}
	if err != nil {
		return fmt.Errorf("--dsn: %w", err)
	}
	c.Targets = []Target{{Name: human.Name(conn.Database()), DSN: Secret(dsn)}}
	return nil
}

// place settles where the agent listens and keeps its state.
func (c *Config) place(flags Flags) (err error) {
	if flags.Listen != "" {
		if c.Listen, err = parseListen(flags.Listen); err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
	}
	if c.StateDir = cmp.Or(flags.StateDir, c.StateDir); c.StateDir == "" {
		c.StateDir, err = DefaultStateDir()
	}
	return err
}

func (c *Config) override(flags Flags) error {
	var errs []error
	note := func(flag string, err error) {
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", flag, err))
		}
	}
	if flags.Interval != 0 {
		c.Interval = flags.Interval
		note("--interval", checkInterval(c.Interval))
	}
	if flags.SlackWebhookFile != "" {
		url, err := readSecret(flags.SlackWebhookFile, parseURL)
		note("--slack-webhook-file", err)
		c.setReceiver(Receiver{Name: "slack", Slack: &Slack{WebhookURL: url}})
	}
	if flags.WebhookURL != "" {
		url, err := parseURL(flags.WebhookURL)
		note("--webhook-url", err)
		c.setReceiver(Receiver{Name: "webhook", Webhook: &Webhook{URL: url}})
	}
	return errors.Join(errs...)
}

// setReceiver adds a receiver, in place of any that has its name.
func (c *Config) setReceiver(receiver Receiver) {
	c.Receivers = slices.DeleteFunc(c.Receivers, func(r Receiver) bool { return r.Name == receiver.Name })
	c.Receivers = append(c.Receivers, receiver)
}
