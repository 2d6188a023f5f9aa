package queries

import _ "embed" // for the statements below

// The statements of the site scan. Words in {{braces}} are filled in by
// collector/sitescan. {{rows}} is one chunk or partition, with the columns
// place (the ctid), site, device and received; {{id}} is the site as hex digits,
// which carry any bytes in any encoding.
var (
	//go:embed sites_clock.sql
	SitesClock string
	//go:embed sites_standby.sql
	SitesStandby string
	//go:embed sites_columns.sql
	SitesColumns string
	//go:embed sites_parts.sql
	SitesParts string
	//go:embed sites_describe.sql
	SitesDescribe string
	//go:embed sites_constraint.sql
	SitesConstraint string
	//go:embed sites_compressed.sql
	SitesCompressed string
	//go:embed sites_sizes.sql
	SitesSizes string
	//go:embed sites_known.sql
	SitesKnown string
	//go:embed sites_known_digest.sql
	SitesKnownDigest string
	//go:embed sites_plan.sql
	SitesPlan string
	//go:embed sites_pages.sql
	SitesPages string
	//go:embed sites_newest.sql
	SitesNewest string
	//go:embed sites_below.sql
	SitesBelow string
	//go:embed sites_history.sql
	SitesHistory string
	//go:embed sites_columnstore_ids.sql
	SitesColumnstoreIDs string
	//go:embed sites_columnstore_newest.sql
	SitesColumnstoreNewest string
)
