package config

import (
	"errors"
	"maps"
	"strings"
	"time"
	"unicode"

	"github.com/ingestguard/ingestguard/internal/model"
	"github.com/ingestguard/ingestguard/internal/schedule"
)

func readReceiver(v value, taken names) (receiver Receiver) {
	v.mapping(keys{
		"name":         taken.unique(&receiver.Name, parseName),
		"severity":     each(&receiver.Severities, parsed(parseSeverity)),
		"match":        each((*[]model.Matcher)(&receiver.Match), parsed(model.ParseMatcher)),
		"digest":       into(&receiver.Digest, optional(parseSwitch)),
		"slack":        func(v value) { receiver.Slack = readSlack(v) },
		"webhook":      func(v value) { receiver.Webhook = readWebhook(v) },
		"pagerduty":    func(v value) { receiver.PagerDuty = readPagerDuty(v) },
		"alertmanager": func(v value) { receiver.Alertmanager = readAlertmanager(v) },
	}, "name", "slack or webhook or pagerduty or alertmanager")
	return receiver
}

func readSlack(v value) *Slack {
	var slack Slack
	v.mapping(join(
		secret(v, "webhook_url", &slack.WebhookURL, parseURL), secret(v, "token", &slack.Token, parseToken),
		keys{"channel": into(&slack.Channel, parseText), "api_url": into(&slack.APIURL, parseURL)},
	), "webhook_url or webhook_url_file or token or token_file")
	switch {
	case slack.Token != "" && slack.Channel == "":
		v.fail(`needs the key channel with a token; put a name that starts with # in quotes`)
	case slack.WebhookURL != "" && slack.Channel != "":
		v.fail("an incoming webhook posts to its own channel; remove channel, or use a token")
	}
	return &slack
}

func readWebhook(v value) *Webhook {
	var webhook Webhook
	v.mapping(join(secret(v, "url", &webhook.URL, parseURL), secret(v, "secret", &webhook.Secret, parseToken)), "url or url_file")
	return &webhook
}

func readPagerDuty(v value) *PagerDuty {
	var pagerDuty PagerDuty
	v.mapping(join(secret(v, "routing_key", &pagerDuty.RoutingKey, parseToken), keys{"url": into(&pagerDuty.URL, parseURL)}),
		"routing_key or routing_key_file")
	return &pagerDuty
}

func readAlertmanager(v value) *Alertmanager {
	var alertmanager Alertmanager
	v.mapping(keys{
		"url":      each(&alertmanager.URLs, parsed(parseURL)),
		"url_file": each(&alertmanager.URLs, parsed(v.fromFile(parseURL))),
	}, "url or url_file")
	return &alertmanager
}

func readMaintenance(v value, taken names) (m Maintenance) {
	v.mapping(keys{
		"name":  taken.unique(&m.Name, parseName),
		"start": into(&m.Window.Start, schedule.Parse),
		"for":   into(&m.Window.For, positive(ParseDuration)),
		"match": each((*[]model.Matcher)(&m.Match), parsed(model.ParseMatcher)),
	}, "name", "start", "for")
	return m
}

// secret gives the two keys of a secret: its own, and that of a file that holds it.
func secret(v value, key string, field *Secret, parse func(string) (Secret, error)) keys {
	return keys{key: into(field, parse), key + "_file": into(field, v.fromFile(parse))}
}

func join(parts ...keys) keys {
	all := keys{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}

// parsed reads one item of a list.
func parsed[T any](parse func(string) (T, error)) func(value) T {
	return func(v value) (item T) {
		into(&item, parse)(v)
		return item
	}
}

// optional reads a setting whose absence means something.
func optional[T any](parse func(string) (T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		setting, err := parse(text)
		return &setting, err
	}
}

func parseToken(text string) (Secret, error) {
	text = strings.TrimSpace(text)
	if bareVariable.MatchString(text) {
		return "", errors.New("write a variable with braces, as ${NAME}")
	}
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsGraphic(r) || r == ' ' }) {
		return "", errors.New("expected the secret alone, with no spaces or other lines")
	}
	return Secret(text), nil
}

func parseLink(text string) (string, error) {
	link, err := parseURL(text)
	return string(link), err
}

func parseSeverity(text string) (model.Severity, error) { return model.ParseSeverity(tidy(text)) }

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(tidy(text)) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("expected true or false")
}

func isNever(text string) bool { return strings.EqualFold(tidy(text), "never") }

func parseRepeat(text string) (time.Duration, error) {
	if isNever(text) {
		return Never, nil
	}
	return positive(ParseDuration)(text)
}
