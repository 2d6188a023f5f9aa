// Command report turns the drills' traces into the tables and the plot of docs/headroom.md.
package main

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	traces := flag.String("traces", "drills/testdata", "directory of traces")
	picture := flag.String("plot", "", "file to draw headroom against load in")
	flag.Parse()
	err := tables(os.Stdout, *traces)
	if err == nil && *picture != "" {
		err = plotSteps(*traces, *picture)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "report:", err)
		os.Exit(1)
	}
}
