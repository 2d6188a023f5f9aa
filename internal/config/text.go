package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/pg"
)

const (
	minInterval  = 100 * time.Millisecond
	maxNameBytes = 200
)

var (
	variable     = regexp.MustCompile(`\$(\$?)\{([A-Za-z_]\w*)(:-[^}]*)?\}`)
	bareVariable = regexp.MustCompile(`^\$[A-Za-z_]\w*$`)
	hostName     = regexp.MustCompile(`^[\w.:%-]*$`)
)

// expand replaces ${NAME} and ${NAME:-fallback}, once. $${NAME} stands for the text ${NAME}.
func expand(text string) (string, []error) {
	var errs []error
	expanded := variable.ReplaceAllStringFunc(text, func(use string) string {
		part := variable.FindStringSubmatch(use)
		escaped, name, fallback := part[1] != "", part[2], part[3]
		content, set := os.LookupEnv(name)
		switch {
		case escaped:
			return use[1:]
		case strings.TrimSpace(content) != "":
			return content
		case fallback != "":
			return fallback[len(":-"):]
		case set:
			errs = append(errs, fmt.Errorf("the environment variable %s is empty", name))
		default:
			errs = append(errs, fmt.Errorf("the environment variable %s is not set; export it", name))
		}
		return ""
	})
	return expanded, errs
}

// Literal escapes text so that, as a value in a config file, it stands for itself.
func Literal(text string) string { return variable.ReplaceAllString(text, "$$$0") }

func parseText(text string) (string, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return "", errors.New("is empty; give it a value, or leave the key out")
	case strings.ContainsRune(text, 0):
		return "", errors.New("holds a NUL character")
	case strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘"):
		return "", errors.New("starts with a typographic quote; use a straight one")
	}
	return text, nil
}

// parseName reads the name of a target or receiver, which labels and alerts will carry.
func parseName(text string) (string, error) {
	text, err := parseText(tidy(text))
	if err == nil && (len(text) > maxNameBytes || strings.Contains(text, "://")) {
		err = fmt.Errorf("expected a name of up to %d bytes, and not a URL", maxNameBytes)
	}
	return human.Name(text), err
}

func parseInterval(text string) (time.Duration, error) {
	interval, err := ParseDuration(text)
	if err != nil {
		return 0, err
	}
	return interval, checkInterval(interval)
}

func checkInterval(interval time.Duration) error {
	if interval < minInterval {
		return fmt.Errorf("expected at least %s", minInterval)
	}
	return nil
}

func parseListen(text string) (string, error) {
	text = strings.TrimSpace(text)
	host, port, splitErr := net.SplitHostPort(text)
	if _, err := strconv.ParseUint(port, 10, 16); splitErr != nil || err != nil || !hostName.MatchString(host) {
		return "", errors.New("expected HOST:PORT, such as " + DefaultListen)
	}
	return text, nil
}

func parseDSN(text string) (Secret, error) {
	text = strings.TrimSpace(text)
	if bareVariable.MatchString(text) {
		return "", errors.New("write a variable with braces, as ${NAME}")
	}
	_, err := pg.Parse(text)
	return Secret(text), err
}

func parseURL(text string) (Secret, error) {
	text = strings.TrimSpace(text)
	if bareVariable.MatchString(text) {
		return "", errors.New("write a variable with braces, as ${NAME}")
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") ||
		strings.ContainsFunc(text, unicode.IsSpace) {
		return "", errors.New("expected one URL that starts with https:// or http://")
	}
	return Secret(text), nil
}

// parsePath reads a path that may start at the config file's folder or at "~/".
func (v value) parsePath(text string) (string, error) {
	path, err := parseText(text)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(filepath.Join(filepath.Dir(v.file), path))
}

// fromFile makes a parser of a secret into a parser of the path to a file that holds it.
func (v value) fromFile(parse func(string) (Secret, error)) func(string) (Secret, error) {
	return func(text string) (Secret, error) {
		path, err := v.parsePath(text)
		if err != nil {
			return "", err
		}
		return readSecret(path, parse)
	}
}

func readSecret(path string, parse func(string) (Secret, error)) (Secret, error) {
	text, err := readText(path)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("the file is empty")
	}
	secret, err := parse(text)
	if err != nil {
		return "", fmt.Errorf("in that file: %w", err)
	}
	return secret, nil
}
