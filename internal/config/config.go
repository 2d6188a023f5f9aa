// Package config reads and checks the agent's configuration.
package config

import (
	"math"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/schedule"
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
	// Rules are the changes for every target, and for the rules about the agent itself.
	Rules []model.RuleChange
	// RepeatWarning and RepeatCritical are how often an alert that nobody has
	// acknowledged is sent again. Zero is the default, and Never is never.
	RepeatWarning, RepeatCritical time.Duration
	// RunbookURL and DashboardURL are what messages link to.
	RunbookURL, DashboardURL string
	Maintenance              []Maintenance
	// Digest is zero when there is none.
	Digest       schedule.Schedule
	HeartbeatURL Secret
}

// Never is a time between repeats that does not pass.
const Never = time.Duration(math.MaxInt64)

// Maintenance is a recurring silence.
type Maintenance struct {
	Name   string
	Window schedule.Window
	Match  model.Matchers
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
	// Alerts has the file's own changes to the rules first, and then this target's.
	Alerts model.AlertPolicy
}

// Receiver is somewhere to send alerts. Exactly one destination is set.
type Receiver struct {
	Name string
	// Severities is empty for all of them.
	Severities []model.Severity
	Match      model.Matchers
	// Digest is nil when the destination decides whether it gets the digest.
	Digest *bool

	Slack        *Slack
	Webhook      *Webhook
	PagerDuty    *PagerDuty
	Alertmanager *Alertmanager
}

// Slack posts to an incoming webhook or, with a bot's token, to a channel.
type Slack struct {
	WebhookURL Secret
	Token      Secret
	Channel    string
	// APIURL is empty for Slack's own.
	APIURL Secret
}

// Webhook posts Alertmanager's version 4 payload, signed if there is a secret.
type Webhook struct {
	URL    Secret
	Secret Secret
}

// PagerDuty sends to the Events API, version 2.
type PagerDuty struct {
	RoutingKey Secret
	// URL is empty for PagerDuty's own, in the US.
	URL Secret
}

// Alertmanager posts to every member of a cluster.
type Alertmanager struct {
	URLs []Secret
}

// Secret is text that must not be printed. Convert it to a string to use it.
type Secret string

func (Secret) String() string { return "<secret>" }

// MarshalText keeps the secret out of JSON and logs.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
