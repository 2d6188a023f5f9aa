package config_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/ingestguard/ingestguard/internal/config"
	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/schedule"
)

const everyKey = `# Größe
interval: 30 sec
listen: 127.0.0.1:9900
state_dir: state
history: 1d12h
targets:
  - name: süd
    dsn: ${PLANT_DSN}
    disk_path: /var/lib/postgresql
    tables:
      - name: readings
        site_column: site
        device_time_column: ts
        received_time_column: arrived
        known_sites: |
          SELECT site FROM sites WHERE site ~ '^s$' AND note <> $$x$$ AND tag <> '$${RAW}'
        silent_after: 5 min
      - events
    sessions: {ingest_roles: [a, b], ingest_applications: c, replay_roles: [d], replay_applications: [e]}
    ceilings: &limits
      rows_per_second: 50,000
      wal_rate: 20MB/s
      wal_size: 20 GiB
      replica_lag: ${LAG:-2m}
      replica_lag_size: 1.5gb
      dead_tuples: 20%
      transaction_age: 1e9
      connections: 400
      disk_size: 1TB
  - Name: other
    DSN_file: dsn.txt
    ceilings: {<<: *limits, connections: 7}
receivers:
  - name: ops
    slack: {webhook_url_file: slack.txt}
  - name: webhook
    webhook: {url: "https://example.com/hook"}
`

const oneTarget = "targets:\n  - name: a\n    dsn: dbname=a\n"

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, flags config.Flags) *config.Config {
	t.Helper()
	loaded, err := config.Load(flags)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestEveryKeyHoweverTheFileIsSaved(t *testing.T) {
	const dsn = "dbname=plant password='a$b${C}\nlisten: 0.0.0.0:1'"
	t.Setenv("PLANT_DSN", dsn)
	dir := t.TempDir()
	limits := model.Ceilings{
		RowsPerSecond: 50000, WALBytesPerSecond: 20 << 20, WALBytes: 20 << 30, ReplicaLag: 2 * time.Minute,
		ReplicaLagBytes: 3 << 29, DeadTupleRatio: 0.2, TransactionAge: 1e9, Connections: 400, DiskBytes: 1 << 40,
	}
	merged := limits
	merged.Connections = 7
	want := &config.Config{
		Interval: 30 * time.Second, Listen: "127.0.0.1:9900", StateDir: filepath.Join(dir, "state"), History: 36 * time.Hour,
		Targets: []config.Target{{
			Name: "süd", DSN: dsn, DiskPath: "/var/lib/postgresql", Ceilings: limits,
			Tables: []model.Table{{
				Name: "readings", SiteColumn: "site", DeviceTimeColumn: "ts", ReceivedTimeColumn: "arrived", SilentAfter: 5 * time.Minute,
				KnownSites: "SELECT site FROM sites WHERE site ~ '^s$' AND note <> $$x$$ AND tag <> '${RAW}'\n",
			}, {Name: "events"}},
			Sessions: model.Sessions{
				IngestRoles: []string{"a", "b"}, IngestApplications: []string{"c"}, ReplayRoles: []string{"d"}, ReplayApplications: []string{"e"},
			},
		}, {Name: "other", DSN: "dbname=other", Ceilings: merged}},
		Receivers: []config.Receiver{
			{Name: "ops", Slack: &config.Slack{WebhookURL: "https://example.com/slack"}},
			{Name: "webhook", Webhook: &config.Webhook{URL: "https://example.com/hook"}},
		},
	}
	savers := map[string]func(string) string{
		"plain": func(text string) string { return text },
		"BOM":   func(text string) string { return "\ufeff" + text },
		"CRLF":  func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		},
	}
	for name, save := range savers {
		write(t, dir, "dsn.txt", save("dbname=other\n"))
		write(t, dir, "slack.txt", save(" https://example.com/slack\n"))
		got := load(t, config.Flags{File: write(t, dir, "c.yaml", save("---\n"+everyKey+"---\n"))})
		if diff := cmp.Diff(want, got, byCronText()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestMistakesNameTheirPlaceAndNoSecret(t *testing.T) {
	t.Setenv("BLANK", "")
	t.Setenv("HIDDEN", "hunter2")
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	hook := oneTarget + "receivers:\n  - name: r\n"
	cases := map[string][]string{
		"intervall: 1m\nhistory: 30\nlisten: 9847\n" + oneTarget: {
			":1: intervall: unknown key; did you mean interval?", ":2: history: a duration needs a unit: write 30s", ":3: listen: expected HOST:PORT"},
		"interval: 50ms\n" + oneTarget:                          {":1: interval: expected at least 100ms"},
		"interval: ${HIDDEN}\n" + oneTarget:                     {":1: interval: expected a duration"},
		"interval:\n" + oneTarget:                               {":1: interval: has no value"},
		"interval: 1m\nInterval: 2m\n" + oneTarget:              {":2: interval: is already set on line 1"},
		"interval: 1m\n":                                        {":1: needs the key targets"},
		"targets: []\n":                                         {":1: targets: expected at least one target"},
		"targets:\n  name: a\n":                                 {`:2: targets: expected a list`},
		"targets:\n  - postgres://u:hunter2@h/d\n":              {`:2: targets[0]: expected lines of "key: value"`},
		"targets:\n  - name: a\n    dns: password=hunter2\n":    {":3: targets[0].dns: unknown key; did you mean dsn?"},
		"targets:\n  - {name: a, dsn: password=x,hunter2}\n":    {":2: targets[0]: expected one of the keys"},
		"targets:\n  - {name: a, dsn: 'postgres://:hunter2@%'}": {":2: targets[0].dsn: the DSN is not valid"},
		"targets:\n  - {name: a, dsn: *hunter2}":                {":2: not valid YAML: put a value that starts with *"},
		"interval:\u00a01m\n" + oneTarget:                       {"no-break space"},
		"targets:\n  - {name: a, dsn: ${HIDDEN}}":               {`put "${NAME}" in quotes`},
		"targets:\n  - {name: a, dsn: $HIDDEN}":                 {"write a variable with braces"},
		"targets:\n  - {name: a, dsn_file: password=hunter2}":   {":2: targets[0].dsn_file: the file cannot be read"},
		"targets:\n  - name: a\n    dsn: ${UNSET}${BLANK}\n":    {":3: targets[0].dsn: the environment variable UNSET is not set", "BLANK is empty"},
		"targets:\n  - dsn: password=hunter2\n\tname: a\n":      {"indent with spaces"},
		oneTarget + "  - name: a\n":                             {":4: targets[1].name: this name is already used on line 2", "needs the key dsn or dsn_file"},
		oneTarget + "    tables: [x, {name: x}]\n":              {":4: targets[0].tables[1].name: this name is already used"},
		oneTarget + "    ceilings: {wal_size: 20, wal_rate: 20Mb/s, dead_tuples: 20, connections: 0, rows_per_second: 50.000}": {
			"wal_size: expected a size", "wal_rate: expected bytes", "dead_tuples: expected a share", "connections: expected more than zero", "rows_per_second: expected a whole"},
		hook: {":5: receivers[0]: needs the key slack or webhook"},
		hook + "    slack: {webhook_url: example.com/hunter2}\n    webhook: {url:https://example.com/hunter2}": {
			":5: receivers[0]: has both slack and webhook", ":6: receivers[0].slack.webhook_url: expected one URL", ":7: receivers[0].webhook: expected one of", "needs the key url"},
		"# nothing\n":                       {": the file holds no settings"},
		oneTarget + "---\n" + oneTarget:     {":4: a second YAML document"},
		oneTarget + "# Gr\xf6\xdfe\n":       {":4: not readable text"},
		strings.Repeat("#######\n", 140000): {"larger than the limit of 1.0 MiB"},
		strings.Repeat("[", 100000):         {"not valid YAML"},
		bomb:                                {"expand too far"},
		"&loop {<<: *loop}":                 {"refer to themselves"},
	}
	dir := t.TempDir()
	for text, want := range cases {
		path := write(t, dir, "c.yaml", text)
		_, err := config.Load(config.Flags{File: path})
		got, _ := errors.AsType[config.Mistakes](err)
		ok := len(got) == len(want) && !strings.Contains(err.Error(), "hunter2")
		for i := 0; ok && i < len(want); i++ {
			ok = strings.HasPrefix(got[i].String(), path) && strings.Contains(got[i].String(), want[i])
		}
		if !ok {
			t.Errorf("%.200q:\ngot  %v\nwant %q", text, err, want)
		}
	}
}

func TestFlags(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", "/state")
	t.Setenv("PGDATABASE", "from_env")
	want := &config.Config{
		Interval: time.Minute, Listen: "127.0.0.1:9847", StateDir: "/state/ingestguard", History: 720 * time.Hour,
		Targets: []config.Target{{Name: "from_env"}},
	}
	if diff := cmp.Diff(want, load(t, config.Flags{}), byCronText()); diff != "" {
		t.Error(diff)
	}
	if got := load(t, config.Flags{DSN: "postgres://u@h/plant"}).Targets[0]; got.Name != "plant" || got.DSN != "postgres://u@h/plant" {
		t.Errorf("got target %v", got)
	}

	dir := t.TempDir()
	file := write(t, dir, "c.yaml", "interval: 5m\nlisten: a:1\nstate_dir: /a\n"+oneTarget+
		"receivers: [{name: webhook, webhook: {url: 'http://a'}}, {name: ops, webhook: {url: 'http://o'}}]")
	want = &config.Config{
		Interval: time.Second, Listen: "b:2", StateDir: "/b", History: 720 * time.Hour,
		Targets: []config.Target{{Name: "a", DSN: "dbname=a"}},
		Receivers: []config.Receiver{
			{Name: "ops", Webhook: &config.Webhook{URL: "http://o"}},
			{Name: "slack", Slack: &config.Slack{WebhookURL: "https://s"}},
			{Name: "webhook", Webhook: &config.Webhook{URL: "http://b"}},
		},
	}
	got := load(t, config.Flags{
		File: file, Interval: time.Second, Listen: "b:2", StateDir: "/b", WebhookURL: "http://b", SlackWebhookFile: write(t, dir, "s", "https://s\n"),
	})
	if diff := cmp.Diff(want, got, byCronText()); diff != "" {
		t.Error(diff)
	}

	for want, flags := range map[string]config.Flags{
		"not both":              {File: file, DSN: "dbname=a"},
		"--dsn:":                {DSN: "hunter2"},
		"--interval:":           {Interval: time.Millisecond},
		"--listen:":             {Listen: "http://a:1"},
		"--webhook-url:":        {WebhookURL: "hunter2"},
		"--slack-webhook-file:": {SlackWebhookFile: "https://example.com/hunter2"},
	} {
		if _, err := config.Load(flags); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestLocateNeedsNoSecrets(t *testing.T) {
	dir := t.TempDir()
	listen, stateDir, err := config.Locate(config.Flags{File: write(t, dir, "c.yaml", everyKey)})
	if listen != "127.0.0.1:9900" || stateDir != filepath.Join(dir, "state") || err != nil {
		t.Errorf("got %q, %q, %v", listen, stateDir, err)
	}
	for text, want := range map[string]string{"state_dir: ${UNSET}\n": "UNSET", "listne: a:1\n": "did you mean listen", "a: [\n": "not valid YAML"} {
		_, _, err = config.Locate(config.Flags{File: write(t, dir, "c.yaml", text+oneTarget)})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "5 min": 5 * time.Minute, " 1 Hour 30\u00a0minutes ": 90 * time.Minute,
		"1.5s": 1500 * time.Millisecond, "100ms": 100 * time.Millisecond, "2W": 336 * time.Hour, "0s": 0,
	} {
		var got config.Duration
		if err := got.UnmarshalText([]byte(text)); err != nil || time.Duration(got) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "30", "1h30", "-5m", "6M", "1 month", "1,5h", "00:05:00", "999999999d"} {
		if got, err := config.ParseDuration(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func byCronText() cmp.Option { return cmp.Transformer("cron", schedule.Schedule.String) }
