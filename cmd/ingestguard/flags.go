package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ingestguard/ingestguard/internal/api"
	"github.com/ingestguard/ingestguard/internal/config"
)

// databaseFlags say which databases a command connects to.
type databaseFlags struct {
	Config string `help:"Config file." placeholder:"FILE" env:"INGESTGUARD_CONFIG"`
	DSN    string `help:"Database to watch, instead of a config file. With neither, libpq's PG* variables are used." name:"dsn" placeholder:"DSN"`
}

func (f databaseFlags) flags() config.Flags {
	return config.Flags{File: f.Config, DSN: f.DSN}
}

// agentFlags say which agent a command is about.
type agentFlags struct {
	Config   string `help:"The agent's config file." placeholder:"FILE" env:"INGESTGUARD_CONFIG"`
	StateDir string `help:"The agent's state directory." placeholder:"DIR"`
}

func (f agentFlags) stateDir() (string, error) {
	_, dir, err := config.Locate(config.Flags{File: f.Config, StateDir: f.StateDir})
	return dir, err
}

// control makes one request of a running agent, through its socket.
func control[Reply any](f agentFlags, request func(*api.Client) (Reply, error)) (reply Reply, err error) {
	stateDir, err := f.stateDir()
	if err != nil {
		return reply, err
	}
	if reply, err = request(api.Controller(stateDir)); errors.Is(err, api.ErrNoAgent) {
		err = fmt.Errorf("%w; run this as the agent's user, with its --config or --state-dir", err)
	}
	return reply, err
}

type jsonFlag struct {
	JSON bool `help:"Print JSON." name:"json"`
}

// show prints a result as JSON, or for a person.
func show[T any](f jsonFlag, out io.Writer, result T, forPerson func(io.Writer, T)) error {
	if f.JSON {
		return printJSON(out, result)
	}
	forPerson(out, result)
	return nil
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// usageError points to the help. The parser quotes an argument that it cannot
// place, and that may be a DSN or a webhook URL whose flag was left out.
func usageError(err error, args []string) error {
	text := err.Error()
	for _, arg := range args {
		if strings.Contains(arg, "://") || strings.Contains(strings.ToLower(arg), "password=") {
			text = strings.ReplaceAll(text, arg, "<a DSN or URL, which needs its flag and quotes>")
		}
	}
	return fmt.Errorf("%s (see --help)", text)
}
