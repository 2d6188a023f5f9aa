// Package config reads and checks the agent's configuration.
package config

import (
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

// Config is a checked configuration, with every default filled in.
type Config struct {
	Interval time.Duration
	Listen   string
	StateDir string
	// History is how long samples are kept in the state file.
	History   time.Duration
	Targets   []Target
	Receivers []Receiver
}

// Target is one watched database.
type Target struct {
	Name string
	// DSN may be empty when libpq's environment describes the connection.
	DSN Secret
	// Tables is empty when the tables are to be found by looking.
	Tables   []model.Table
	Sessions model.Sessions
	Ceilings model.Ceilings
	// DiskPath is a path on this machine that lies on the database's volume.
	DiskPath string
}

// Receiver is somewhere to send alerts. Exactly one destination is set.
type Receiver struct {
	Name    string
	Slack   *Slack
	Webhook *Webhook
}

// Slack posts to an incoming webhook.
type Slack struct {
	WebhookURL Secret
}

// Webhook posts Alertmanager's version 4 payload.
type Webhook struct {
	URL Secret
}

// Secret is text that must not be printed. Convert it to a string to use it.
type Secret string

func (Secret) String() string { return "<secret>" }

// MarshalText keeps the secret out of JSON and logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
