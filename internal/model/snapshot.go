package model

import "time"

// Status is the reply of /api/v1/status, `status --json` and `check --json`.
type Status struct {
	Targets []*Snapshot `json:"targets"`
}

// Snapshot is all that is known of one target after one sample. It is never
// changed once it has been published.
type Snapshot struct {
	Name string `json:"name"`
	Up   bool   `json:"up"`
	// SampledAt is when the newest sample was taken or, if the target is down, tried.
	SampledAt         time.Time  `json:"sampled_at"`
	IntervalSeconds   float64    `json:"interval_seconds"`
	RowsPerSecond     *float64   `json:"rows_per_second"`
	WALBytesPerSecond *float64   `json:"wal_bytes_per_second"`
	DeadTuples        *int64     `json:"dead_tuples"`
	Headroom          Headroom   `json:"headroom"`
	Thresholds        Thresholds `json:"thresholds"`
	// MissingReplicas are replicas that have streamed before, and do not now.
	MissingReplicas []string `json:"missing_replicas"`
	Sites           []Site   `json:"sites"`
	// SQLResults answer the user's own rules.
	SQLResults []SQLResult `json:"sql_rules,omitempty"`
	// Problems holds the problems of the sample, the site scans and the user's rules.
	Problems []Problem `json:"problems"`
	Alerts   []Alert   `json:"alerts"`
	// Sample holds the readings behind the figures.
	Sample Sample `json:"sample"`
}

// The headroom percentages under which, by default, the agent warns and pages.
const (
	WarnBelowPercent = 30
	PageBelowPercent = 15
)

// Headroom is how much more ingest a database can take.
type Headroom struct {
	// Percent is nil until at least one limit has been measured.
	Percent *float64 `json:"percent"`
	// Binding is the limit with the highest used ratio.
	Binding LimitName `json:"binding"`
	// Complete is false when any limit is stale or unknown.
	Complete bool `json:"complete"`
	// ExhaustedInSeconds is the shortest time left among the limits.
	ExhaustedInSeconds *float64 `json:"exhausted_in_seconds"`
	Limits             []Limit  `json:"limits"`
}

// Limit returns the named limit, or nil where it does not apply.
func (h Headroom) Limit(name LimitName) *Limit {
	for i := range h.Limits {
		if h.Limits[i].Name == name {
			return &h.Limits[i]
		}
	}
	return nil
}

// LimitName names one thing that can give way.
type LimitName string

// The limits.
const (
	LimitWriters     LimitName = "writers"
	LimitWAL         LimitName = "wal"
	LimitReplicaLag  LimitName = "replica_lag"
	LimitSlots       LimitName = "slots"
	LimitDeadTuples  LimitName = "dead_tuples"
	LimitWraparound  LimitName = "wraparound"
	LimitConnections LimitName = "connections"
	LimitDisk        LimitName = "disk"
)

// LimitState says how far a limit's figure can be trusted.
type LimitState string

// The states of a limit.
const (
	// LimitOK means measured in this sample, whatever the value.
	LimitOK LimitState = "ok"
	// LimitStale means that the figure is the last one measured.
	LimitStale LimitState = "stale"
	// LimitUnknown means never measured.
	LimitUnknown LimitState = "unknown"
)

// Limit is how much of one thing is used up.
type Limit struct {
	Name  LimitName  `json:"name"`
	State LimitState `json:"state"`
	// UsedRatio runs from 0 to 1.
	UsedRatio          *float64 `json:"used_ratio"`
	ExhaustedInSeconds *float64 `json:"exhausted_in_seconds"`
	// Assumed is true when the ceiling is neither configured nor the server's own.
	Assumed bool `json:"ceiling_assumed"`
	// NeedsHistory is true when the limit is unknown only for want of more samples.
	NeedsHistory bool `json:"needs_history,omitempty"`
	// Summary is a sentence with the numbers, and Advice says what to do.
	Summary string `json:"summary"`
	Advice  string `json:"advice"`
}

// SiteState is what a site is doing.
type SiteState string

// The states of a site.
const (
	SiteLive      SiteState = "live"
	SiteReplaying SiteState = "replaying"
	SiteSilent    SiteState = "silent"
	SiteNeverSeen SiteState = "never_seen"
	SiteClockSkew SiteState = "clock_skew"
	// SiteUnknown means that the site could not be checked, or has not yet had
	// time to reconnect after a database outage. Its alerts stay as they are.
	SiteUnknown SiteState = "unknown"
)

// Site is one sender's state in one watched table.
type Site struct {
	ID               string    `json:"id"`
	Table            string    `json:"table"`
	State            SiteState `json:"state"`
	SilenceSeconds   *float64  `json:"silence_seconds"`
	ReplayLagSeconds *float64  `json:"replay_lag_seconds"`
	// ClockAheadSeconds is set while the site's readings are dated in the future.
	ClockAheadSeconds *float64 `json:"clock_ahead_seconds,omitempty"`
	// SilentAfterSeconds is the silence at which this site counts as silent.
	SilentAfterSeconds float64 `json:"silent_after_seconds"`
}

// Severity is how urgent an alert is.
type Severity string

// A warning can wait for the morning; a critical alert pages.
const (
	SeverityWarning  Severity = "warning"
	SeverityCritical Severity = "critical"
)

// Alert is a firing alert, as status shows it.
type Alert struct {
	// ID is what `ingestguard alerts ack` takes.
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Severity Severity `json:"severity"`
	// Subject is the site, replica, slot or source that it is about, if any.
	Subject string    `json:"subject,omitempty"`
	Summary string    `json:"summary"`
	Since   time.Time `json:"since"`
	// Silenced is also true during a maintenance window.
	Silenced     bool `json:"silenced"`
	Acknowledged bool `json:"acknowledged"`
}
