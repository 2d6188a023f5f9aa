package model

import "time"

// RuleUnit is what a built-in rule's thresholds measure.
type RuleUnit int

// A share runs from 0 to 1.
const (
	UnitSeconds RuleUnit = iota
	UnitShare
)

// RuleKind describes a built-in rule to the config.
type RuleKind struct {
	Name string
	Unit RuleUnit
	// Falling is true when a lower value is worse.
	Falling bool
	// PerSite is true when its settings may differ from site to site.
	PerSite bool
}

// RuleKinds lists the built-in rules.
func RuleKinds() []RuleKind {
	return []RuleKind{
		{Name: "HeadroomLow", Unit: UnitShare, Falling: true},
		{Name: "ExhaustionNear", Falling: true},
		{Name: "DatabaseUnreachable"},
		{Name: "MonitorBlind"},
		{Name: "SiteSilent", PerSite: true},
		{Name: "FleetSilent", Unit: UnitShare},
		{Name: "ReplayLag", PerSite: true},
		{Name: "ClockSkew", PerSite: true},
		{Name: "ReplicaMissing"},
		{Name: "SlotLost"},
		{Name: "TimescaleJobFailing"},
		{Name: "DeliveryFailing"},
	}
}

// Threshold is where a rule starts to warn or page, in the rule's unit.
type Threshold struct {
	Value float64
	// Never turns that level off.
	Never bool
}

// RuleSettings change one rule. Whatever is nil stays as it was.
type RuleSettings struct {
	Enabled    *bool
	Warn, Page *Threshold
	// Hold is how long a threshold must stay crossed before the alert fires, and
	// Clear how long it must stay uncrossed before the alert eases.
	Hold, Clear *time.Duration
	// Hysteresis is how far back past a threshold the value must go, in the rule's unit.
	Hysteresis *float64
}

// RuleChange applies settings to a rule, for all sites or for those that fit a pattern.
type RuleChange struct {
	Rule string
	// Sites is nil for the target as a whole.
	Sites *Pattern
	RuleSettings
}

// AlertPolicy is one target's rules.
type AlertPolicy struct {
	// Changes apply in order, so that a later one overrules an earlier.
	Changes  []RuleChange
	SQLRules []SQLRule
}

// SQLRule is a user's own rule: a query whose column "value" is judged, and whose
// other columns are labels.
type SQLRule struct {
	// Name is the alert's name.
	Name string
	SQL  string
	// Every is 0 for every sample.
	Every, Timeout time.Duration
	// Falling is true when a lower value is worse. With no threshold it is only a metric.
	Falling bool
	RuleSettings
	// Summary may hold {value} and {LABEL}.
	Summary, Advice string
}

// SQLResult is the newest answer to a SQLRule. Where the query failed, Known is
// false, and the snapshot has a problem of SourceSQLRule whose Table is the rule's name.
type SQLResult struct {
	Name  string   `json:"name"`
	Known bool     `json:"known"`
	Rows  []SQLRow `json:"rows"`
}

// SQLRow is one row of a SQLResult. Its value is nil where the query gave NULL.
type SQLRow struct {
	Labels []Label  `json:"labels"`
	Value  *float64 `json:"value"`
}

// SourceSQLRule is the source of the problems of users' own rules.
const SourceSQLRule Source = "sql_rule"
