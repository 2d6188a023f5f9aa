package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/model"
)

const defaultSQLTimeout = 5 * time.Second

var (
	ruleName = regexp.MustCompile(`^[A-Za-z]\w{0,63}$`)
	// Neither 1,5 nor 1,500 is read, since each means another number to half the world.
	plainNumber = regexp.MustCompile(`(?i)^[-+]?` + decimal + `(e[-+]?\d+)?$`)
)

// readRules reads changes to the built-in rules, for some sites or, given nil, for all.
func readRules(v value, sites *model.Pattern) (changes []model.RuleChange) {
	v.mapping(ruleKeys(&changes, sites))
	return changes
}

func ruleKeys(changes *[]model.RuleChange, sites *model.Pattern) keys {
	known := keys{}
	for _, kind := range model.RuleKinds() {
		if sites == nil || kind.PerSite {
			known[strings.ToLower(kind.Name)] = func(v value) {
				*changes = append(*changes, model.RuleChange{Rule: kind.Name, Sites: sites, RuleSettings: readRule(v, kind)})
			}
		}
	}
	return known
}

func readSiteRules(v value) []model.RuleChange {
	var groups [][]model.RuleChange
	each(&groups, func(v value) (changes []model.RuleChange) {
		var pattern string
		sites := new(model.Pattern)
		v.mapping(join(ruleKeys(&changes, sites), keys{"site": into(&pattern, parseText)}), "site")
		*sites = model.Pattern(pattern)
		return changes
	})(v)
	return slices.Concat(groups...)
}

func readRule(v value, kind model.RuleKind) (settings model.RuleSettings) {
	parse := parseSeconds
	if kind.Unit == model.UnitShare {
		parse = parseShare
	}
	v.mapping(join(settingKeys(&settings, parse), keys{
		"warn": into(&settings.Warn, threshold(parse)),
		"page": into(&settings.Page, threshold(parse)),
	}))
	checkOrder(v, settings, kind.Falling)
	return settings
}

func readSQLRule(v value, taken names) model.SQLRule {
	rule := model.SQLRule{Timeout: defaultSQLTimeout}
	var above, below model.RuleSettings
	v.mapping(join(settingKeys(&rule.RuleSettings, parseNumber), keys{
		"name":       taken.unique(&rule.Name, parseRuleName),
		"sql":        into(&rule.SQL, parseText),
		"every":      into(&rule.Every, positive(ParseDuration)),
		"timeout":    into(&rule.Timeout, parseSQLTimeout),
		"summary":    into(&rule.Summary, parseText),
		"advice":     into(&rule.Advice, parseText),
		"warn_above": into(&above.Warn, threshold(parseNumber)),
		"page_above": into(&above.Page, threshold(parseNumber)),
		"warn_below": into(&below.Warn, threshold(parseNumber)),
		"page_below": into(&below.Page, threshold(parseNumber)),
	}), "name", "sql")
	rule.Warn, rule.Page = above.Warn, above.Page
	if rule.Falling = below != (model.RuleSettings{}); rule.Falling {
		rule.Warn, rule.Page = below.Warn, below.Page
		if above != (model.RuleSettings{}) {
			v.fail("has thresholds both above and below; make two rules of it")
		}
	}
	checkOrder(v, rule.RuleSettings, rule.Falling)
	return rule
}

func settingKeys(settings *model.RuleSettings, parse func(string) (float64, error)) keys {
	return keys{
		"enabled":     into(&settings.Enabled, optional(parseSwitch)),
		"for":         into(&settings.Hold, optional(ParseDuration)),
		"clear_after": into(&settings.Clear, optional(ParseDuration)),
		"hysteresis": into(&settings.Hysteresis, optional(func(text string) (float64, error) {
			margin, err := parse(text)
			return math.Abs(margin), err
		})),
	}
}

func checkOrder(v value, s model.RuleSettings, falling bool) {
	if s.Warn == nil || s.Page == nil || s.Warn.Never || s.Page.Never {
		return
	}
	if falling && s.Page.Value > s.Warn.Value || !falling && s.Page.Value < s.Warn.Value {
		v.fail("would page before it warns; swap the two thresholds")
	}
}

func threshold(parse func(string) (float64, error)) func(string) (*model.Threshold, error) {
	return func(text string) (*model.Threshold, error) {
		if isNever(text) {
			return &model.Threshold{Never: true}, nil
		}
		value, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%w; or write never", err)
		}
		return &model.Threshold{Value: value}, nil
	}
}

func parseSeconds(text string) (float64, error) {
	duration, err := ParseDuration(text)
	return duration.Seconds(), err
}

func parseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(tidy(text), 64)
	if err != nil || !plainNumber.MatchString(tidy(text)) {
		return 0, errors.New("expected a number such as 1500 or -2.5, with no comma")
	}
	return n, nil
}

func parseSQLTimeout(text string) (time.Duration, error) {
	timeout, err := positive(ParseDuration)(text)
	if err == nil && timeout > time.Minute {
		err = errors.New("expected at most 1m: a rule shares its connection with the site scan")
	}
	return timeout, err
}

func parseRuleName(text string) (string, error) {
	text = tidy(text)
	if !ruleName.MatchString(text) {
		return "", errors.New("expected an alert's name such as DeviceUnseen: up to 64 letters, digits and underscores")
	}
	if slices.ContainsFunc(model.RuleKinds(), func(kind model.RuleKind) bool { return strings.EqualFold(kind.Name, text) }) {
		return "", errors.New("a built-in rule has this name; choose another")
	}
	return text, nil
}
