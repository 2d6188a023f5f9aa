package model

import "testing"

func TestMatchers(t *testing.T) {
	for _, c := range []struct {
		matcher, site string
		want          bool
	}{
		{"site=s-017", "s-017", true}, {"site=s-01", "s-017", false}, {"Site = \"s-0*\"", "s-017", true},
		{"site=*/north/*", "a/north/b", true}, {"site=a*a", "a", false}, {`site=a\*`, "a*", true}, {`site=a\*`, "ab", false},
		{"site!=s-*", "t-1", true}, {"site=[a]", "a", false}, {"site=", "", true},
	} {
		m, err := ParseMatcher(c.matcher)
		if err != nil || m.Label != "site" || (Matchers{m}).Match(func(string) string { return c.site }) != c.want {
			t.Errorf("%s on %q: want %v (%v)", c.matcher, c.site, c.want, err)
		}
	}
	for _, text := range []string{"site", "=a", "site=~a.*", "severity=error"} {
		if _, err := ParseMatcher(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestOnlyOurOwnWordsMayBeSpeltLoosely(t *testing.T) {
	for typed, want := range map[string]string{
		"alertname=sitesilent": "alertname=SiteSilent", "Severity!=Page": "severity!=critical", "severity=*": "severity=*",
		"alertname=stockShort": "alertname=stockShort", "site=North": "site=North",
	} {
		if m, err := ParseMatcher(typed); err != nil || m.String() != want {
			t.Errorf("%s is read as %s (%v)", typed, m, err)
		}
	}
}
