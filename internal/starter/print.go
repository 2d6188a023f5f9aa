package starter

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"text/tabwriter"

	"github.com/fatih/color"

	"github.com/ingestguard/ingestguard/internal/human"
)

// Print tells a person what was written to path, and what to do next.
func (d *Draft) Print(out io.Writer, path string) {
	bold := color.New(color.Bold)
	fmt.Fprintf(out, "%s for database %s.\n\n", bold.Sprint("Wrote "+human.Name(path)), d.Target)

	grid := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(grid, "  TABLE\tSITE\tDEVICE TIME\tRECEIVED TIME\tKNOWN SITES")
	cell := func(name string) string { return cmp.Or(human.Name(name), "-") }
	for _, t := range d.Tables {
		fmt.Fprintf(grid, "  %s\t%s\t%s\t%s\t%s\n",
			cell(t.Name), cell(t.SiteColumn), cell(t.DeviceTimeColumn), cell(t.ReceivedTimeColumn), cell(t.KnownSites))
	}
	grid.Flush()

	fmt.Fprintf(out, "\n%s As an administrator of that database, run:\n\n", bold.Sprint("1. Give the agent a role that can only read."))
	for _, statement := range d.RoleSQL {
		fmt.Fprintln(out, "  "+statement)
	}
	fmt.Fprintf(out, "\n   If the server asks for passwords, set one in psql with: \\password %s\n\n", Identifier(d.Role))

	connect := bold.Sprint("2. Connect as that role.")
	if d.DSNVariable != "" {
		example := "postgres://" + url.User(d.Role).String() + ":PASSWORD@HOST:PORT/" + url.PathEscape(d.database)
		fmt.Fprintf(out, "%s The config holds no password; it reads the DSN from a variable:\n\n  export %s=%s\n\n",
			connect, d.DSNVariable, human.ShellWord(example))
	} else {
		fmt.Fprintf(out, "%s Set the user in the config's dsn. Until then it connects as init did.\n\n", connect)
	}
	file := human.ShellWord(human.Name(path))
	fmt.Fprintf(out, "%s\n\n  ingestguard doctor --config %s\n  ingestguard run --config %[2]s\n", bold.Sprint("3. Check it, then run it."), file)
}
