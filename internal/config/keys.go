package config

import (
	"go.yaml.in/yaml/v4"

	"github.com/ingestguard/ingestguard/internal/model"
)

// This file is the whole grammar of the config file. A new key is one more line
// here, and one more row in docs/configuration.md.

func readConfig(v value, config *Config) {
	targets, receivers := names{}, names{}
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
		"receivers": each(&config.Receivers, func(v value) Receiver { return readReceiver(v, receivers) }),
	}, "targets")
}

func readTarget(v value, taken names) (target Target) {
	tables := names{}
	v.mapping(keys{
		"name":      taken.unique(&target.Name, parseName),
		"dsn":       into(&target.DSN, parseDSN),
		"dsn_file":  into(&target.DSN, v.fromFile(parseDSN)),
		"disk_path": into(&target.DiskPath, v.parsePath),
		"tables":    each(&target.Tables, func(v value) model.Table { return readTable(v, tables) }),
		"sessions":  func(v value) { target.Sessions = readSessions(v) },
		"ceilings":  func(v value) { target.Ceilings = readCeilings(v) },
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
		"ingest_roles":        each(&sessions.IngestRoles, readWord),
		"ingest_applications": each(&sessions.IngestApplications, readWord),
		"replay_roles":        each(&sessions.ReplayRoles, readWord),
		"replay_applications": each(&sessions.ReplayApplications, readWord),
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

func readReceiver(v value, taken names) (receiver Receiver) {
	v.mapping(keys{
		"name":    taken.unique(&receiver.Name, parseName),
		"slack":   func(v value) { receiver.Slack = &Slack{WebhookURL: readURL(v, "webhook_url")} },
		"webhook": func(v value) { receiver.Webhook = &Webhook{URL: readURL(v, "url")} },
	}, "name", "slack or webhook")
	return receiver
}

// readURL reads a mapping that holds a URL under key, or the path to one under key_file.
func readURL(v value, key string) (url Secret) {
	v.mapping(keys{
		key:           into(&url, parseURL),
		key + "_file": into(&url, v.fromFile(parseURL)),
	}, key+" or "+key+"_file")
	return url
}

func readWord(v value) (word string) {
	into(&word, parseText)(v)
	return word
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
