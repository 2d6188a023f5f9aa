// Command ingestguard keeps IIoT ingest into PostgreSQL and TimescaleDB safe.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata"

	"github.com/alecthomas/kong"
)

type commands struct {
	Run      runCmd      `cmd:"" help:"Watch databases, serve metrics and send alerts."`
	Check    checkCmd    `cmd:"" help:"Sample for a few seconds. Exits 0 (ok), 1 (warning), 2 (critical) or 3 (could not tell)."`
	Status   statusCmd   `cmd:"" help:"Show what the running agent sees."`
	History  historyCmd  `cmd:"" help:"Show headroom and ingest over time."`
	Alerts   alertsCmd   `cmd:"" help:"List, acknowledge, silence and test alerts."`
	Forget   forgetCmd   `cmd:"" help:"Stop expecting a site or a replica that is gone for good."`
	Init     initCmd     `cmd:"" help:"Inspect a database, write a starter config and print the SQL for a role."`
	Doctor   doctorCmd   `cmd:"" help:"Check the config, grants, indexes and settings, and say how to fix them."`
	Simulate simulateCmd `cmd:"" help:"Write a simulated fleet to a disposable database, or find the rate that it sustains."`
	Demo     demoCmd     `cmd:"" help:"Watch a throwaway database through an incident."`
	Version  versionCmd  `cmd:"" help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends a shutdown that hangs.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], console{out: os.Stdout, err: os.Stderr}))
}

// console is where a command writes: results to out, logs and errors to err.
type console struct{ out, err io.Writer }

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, term console) int {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := kong.Must(&commands{},
		kong.Name("ingestguard"),
		kong.Description("Keeps IIoT ingest into PostgreSQL and TimescaleDB safe."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Writers(term.out, term.err),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(term))
	command, err := parser.Parse(args)
	if err != nil {
		err = usageError(err, args)
	} else {
		err = command.Run()
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(term.err, "ingestguard:", err)
	if args[0] == "check" {
		// To whatever runs a check, 1 and 2 are verdicts on the database.
		return 3
	}
	return 1
}
