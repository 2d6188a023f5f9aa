package schema

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ingestguard/ingestguard/internal/pg"
)

// A wrong guess raises false alerts, so each rule here wants good evidence, and
// where two columns are as likely as each other, neither is taken.

// key is the start of an index ("index" or "unique"), or a "partition" key.
type key struct{ Kind, First, Second string }

const idSuffix = `[ _]?(id|name|code|key|no)?$`

var (
	siteID     = regexp.MustCompile(`(?i)^site[ _]?id$`)
	siteWord   = regexp.MustCompile(`(?i)^site` + idSuffix)
	placeWord  = regexp.MustCompile(`(?i)^(plant|gateway|station|facility|factory|edge)` + idSuffix)
	senderWord = regexp.MustCompile(`(?i)^(location|device|sensor|machine|asset|meter|turbine|node|host|source)` + idSuffix)
	rowWord    = regexp.MustCompile(`(?i)^(id|uuid|seq|(row|event|message|msg|reading|record|log|request|order|user)[ _]?id)$`)

	deviceTimeWord = regexp.MustCompile(`(?i)^(ts|time|timestamp|datetime|` +
		`(device|event|sensor|source|reading|sample|sampled|measured|observed|recorded)[ _]?(at|ts|time|timestamp))$`)
	arrivalWord = regexp.MustCompile(`(?i)^(received?|ingest(ed|ion)?|insert(ed)?|arriv(ed|al)|server)[ _]?(at|ts|time|timestamp)$`)
	changeWord  = regexp.MustCompile(`(?i)updat|modif|chang`)
	nowDefault  = regexp.MustCompile(`(?i)^(now\(\)|(current_|local)timestamp(\(\d\))?|(clock|statement|transaction)_timestamp\(\))$`)
)

func (c column) isTime() bool { return strings.HasPrefix(c.Type, "timestamp") }

func (c column) isID() bool {
	types := []string{"text", "character varying", "character", "citext", "uuid", "smallint", "integer", "bigint"}
	return slices.Contains(types, c.Type)
}

func (l *Layout) takeReferenceNames() {
	named := func(name string, fits func(column) bool) string {
		return l.only(fits, func(c column) bool { return c.Name == name })
	}
	l.SiteColumn = cmp.Or(l.SiteColumn, named("site_id", func(column) bool { return true }))
	l.DeviceTimeColumn = cmp.Or(l.DeviceTimeColumn, named("device_ts", column.isTime))
}

func (l *Layout) guess(keys []key) {
	l.DeviceTimeColumn = cmp.Or(l.DeviceTimeColumn, l.guessDeviceTime(keys))
	l.SiteColumn = cmp.Or(l.SiteColumn, l.guessSite(keys))
	l.ReceivedTimeColumn = cmp.Or(l.ReceivedTimeColumn, l.guessReceivedTime())

	site := slices.IndexFunc(l.columns, func(c column) bool { return c.Name == l.Spelling(l.SiteColumn) })
	if l.KnownSites == None || site < 0 || l.columns[site].SitesOID == nil {
		return
	}
	c := l.columns[site]
	l.Sites = pg.Relation{OID: *c.SitesOID, Schema: *c.SitesSchema, Name: "sites"}
	if l.KnownSites == "" && c.SitesReadable {
		l.KnownSites = fmt.Sprintf("SELECT %s FROM %s", c.Quoted, *c.SitesName)
	}
}

func (l *Layout) guessDeviceTime(keys []key) string {
	second := func(kind string) func(column) bool {
		return func(c column) bool {
			return slices.ContainsFunc(keys, func(k key) bool { return k.Kind == kind && k.Second == c.Name })
		}
	}
	arrival := func(c column) bool {
		return c.Name == l.Spelling(l.ReceivedTimeColumn) || c.defaultsToNow() || arrivalWord.MatchString(c.Name)
	}
	return l.only(column.isTime,
		func(c column) bool { return slices.Contains(keys, key{Kind: "partition", First: c.Name}) },
		second("unique"),
		called(deviceTimeWord),
		second("index"),
		func(c column) bool {
			return !arrival(c) && !changeWord.MatchString(c.Name)
		},
		func(c column) bool { return !changeWord.MatchString(c.Name) },
	)
}

func (l *Layout) guessSite(keys []key) string {
	deviceTime := l.Spelling(l.DeviceTimeColumn)
	leads := func(kind string, c column) bool { return slices.Contains(keys, key{kind, c.Name, deviceTime}) }
	indexed := func(c column) bool { return leads("unique", c) || leads("index", c) }
	timeSeries := slices.Contains(keys, key{Kind: "partition", First: deviceTime})
	return l.only(column.isID,
		called(siteID),
		func(c column) bool { return siteWord.MatchString(c.Name) && indexed(c) },
		called(siteWord),
		func(c column) bool { return placeWord.MatchString(c.Name) && indexed(c) },
		called(placeWord),
		func(c column) bool { return senderWord.MatchString(c.Name) && indexed(c) },
		// Partitioning forces the time into every unique key, so (id, time) is a row's number, not a sender.
		func(c column) bool {
			return timeSeries && leads("unique", c) && c.Default == nil && !rowWord.MatchString(c.Name)
		},
	)
}

func (l *Layout) guessReceivedTime() string {
	return l.only(l.isOtherTime,
		func(c column) bool { return c.Name == "received_at" },
		called(arrivalWord),
		func(c column) bool { return c.defaultsToNow() && !changeWord.MatchString(c.Name) },
	)
}

func (l *Layout) isOtherTime(c column) bool {
	return c.isTime() && c.Name != l.Spelling(l.DeviceTimeColumn)
}

func (c column) defaultsToNow() bool { return c.Default != nil && nowDefault.MatchString(*c.Default) }

func called(pattern *regexp.Regexp) func(column) bool {
	return func(c column) bool { return pattern.MatchString(c.Name) }
}

// only names the column that fits, by the first rule that picks out exactly one.
func (l *Layout) only(fits func(column) bool, rules ...func(column) bool) string {
	for _, rule := range rules {
		var found []string
		for _, c := range l.columns {
			if fits(c) && rule(c) {
				found = append(found, c.Name)
			}
		}
		if len(found) == 1 {
			return found[0]
		}
	}
	return ""
}
