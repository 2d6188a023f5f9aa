package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

type versionCmd struct {
	jsonFlag
}

func (c *versionCmd) Run(term console) error {
	info := struct {
		Version  string `json:"version"`
		Go       string `json:"go"`
		Platform string `json:"platform"`
	}{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if c.JSON {
		return printJSON(term.out, info)
	}
	_, err := fmt.Fprintf(term.out, "ingestguard %s (%s, %s)\n", info.Version, info.Go, info.Platform)
	return err
}

// version is the tag or commit that the Go toolchain stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "devel"
}
