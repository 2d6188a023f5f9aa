package config

import (
	"slices"

	"go.yaml.in/yaml/v4"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/schedule"
)

// The keys*.go files are the grammar of the config file. A new key is one more
// line in them, and one more row in docs/configuration.md.

func readConfig(v value, config *Config) {
	targets, receivers, windows := names{}, names{}, names{}
	v.mapping(keys{
		"interval":  into(&config.Interval, parseInterval),
		"listen":    into(&config.Listen, parseListen),
		"state_dir": into(&config.StateDir, v.parsePath),
		"history":   into(&config.History, positive(ParseDuration)),
		"targets": func(v value) {
			each(&config.Targets, func(v value) Target { return readTarget(v, targets) })(v)
			if len(config.Targets) == 0 && v.node.Kind != yaml.MappingNode {
				v.fail("expected at least one target, with a name and a dsn")
			}
		},
		"receivers":  each(&config.Receivers, func(v value) Receiver { return readReceiver(v, receivers) }),
		"rules":      func(v value) { config.Rules = slices.Insert(config.Rules, 0, readRules(v, nil)...) },
		"site_rules": func(v value) { config.Rules = append(config.Rules, readSiteRules(v)...) },
		"repeat": func(v value) {
			v.mapping(keys{"warning": into(&config.RepeatWarning, parseRepeat), "critical": into(&config.RepeatCritical, parseRepeat)})
		},
		"runbook_url":   into(&config.RunbookURL, parseLink),
		"dashboard_url": into(&config.DashboardURL, parseLink),
		"maintenance":   each(&config.Maintenance, func(v value) Maintenance { return readMaintenance(v, windows) }),
		"digest":        into(&config.Digest, schedule.Parse),
		"heartbeat": func(v value) {
			v.mapping(secret(v, "url", &config.HeartbeatURL, parseURL), "url or url_file")
		},
	}, "targets")
	for i := range config.Targets {
		policy := &config.Targets[i].Alerts
		policy.Changes = slices.Concat(config.Rules, policy.Changes)
	}
}

func readTarget(v value, taken names) (target Target) {
	tables, rules, policy := names{}, names{}, &target.Alerts
	v.mapping(keys{
		"name":       taken.unique(&target.Name, parseName),
		"dsn":        into(&target.DSN, parseDSN),
		"dsn_file":   into(&target.DSN, v.fromFile(parseDSN)),
		"disk_path":  into(&target.DiskPath, v.parsePath),
		"tables":     each(&target.Tables, func(v value) model.Table { return readTable(v, tables) }),
		"sessions":   func(v value) { target.Sessions = readSessions(v) },
		"ceilings":   func(v value) { target.Ceilings = readCeilings(v) },
		"rules":      func(v value) { policy.Changes = slices.Insert(policy.Changes, 0, readRules(v, nil)...) },
		"site_rules": func(v value) { policy.Changes = append(policy.Changes, readSiteRules(v)...) },
		"sql_rules":  each(&policy.SQLRules, func(v value) model.SQLRule { return readSQLRule(v, rules) }),
	}, "name", "dsn or dsn_file")
	return target
}

func readTable(v value, taken names) (table model.Table) {
	name := taken.unique(&table.Name, parseText)
	if v.node.Kind == yaml.ScalarNode {
		name(v)
		return table
	}
	v.mapping(keys{
		"name":                 name,
		"site_column":          into(&table.SiteColumn, parseText),
		"device_time_column":   into(&table.DeviceTimeColumn, parseText),
		"received_time_column": into(&table.ReceivedTimeColumn, parseText),
		"known_sites":          into(&table.KnownSites, parseText),
		"silent_after":         into(&table.SilentAfter, positive(ParseDuration)),
	}, "name")
	return table
}

func readSessions(v value) (sessions model.Sessions) {
	v.mapping(keys{
		"ingest_roles":        each(&sessions.IngestRoles, parsed(parseText)),
		"ingest_applications": each(&sessions.IngestApplications, parsed(parseText)),
		"replay_roles":        each(&sessions.ReplayRoles, parsed(parseText)),
		"replay_applications": each(&sessions.ReplayApplications, parsed(parseText)),
	})
	return sessions
}

func readCeilings(v value) (ceilings model.Ceilings) {
	v.mapping(keys{
		"rows_per_second":  into(&ceilings.RowsPerSecond, positive(parseCount[float64])),
		"cpus":             into(&ceilings.CPUs, positive(parseCount[float64])),
		"wal_rate":         into(&ceilings.WALBytesPerSecond, positive(parseByteRate)),
		"wal_size":         into(&ceilings.WALBytes, positive(parseSize)),
		"replica_lag":      into(&ceilings.ReplicaLag, positive(ParseDuration)),
		"replica_lag_size": into(&ceilings.ReplicaLagBytes, positive(parseSize)),
		"dead_tuples":      into(&ceilings.DeadTupleRatio, positive(parseShare)),
		"transaction_age":  into(&ceilings.TransactionAge, positive(parseCount[int64])),
		"connections":      into(&ceilings.Connections, positive(parseCount[int])),
		"disk_size":        into(&ceilings.DiskBytes, positive(parseSize)),
	})
	return ceilings
}

// names holds the line on which each name in one list was first used.
type names map[string]int

func (taken names) unique(field *string, parse func(string) (string, error)) func(value) {
	return func(v value) {
		into(field, parse)(v)
		if line, used := taken[*field]; used {
			v.fail("this name is already used on line %d; each needs its own", line)
		} else if *field != "" {
			taken[*field] = v.node.Line
		}
	}
}
