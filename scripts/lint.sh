#!/usr/bin/env bash
# Runs go vet and golangci-lint on all code: tests, and files behind build tags, too.
set -euo pipefail

linter=$(scripts/install.sh lint)

# check TAGS PACKAGE...
check() {
	local tags=$1
	shift
	go vet -tags "$tags" "$@"
	"$linter" run --allow-parallel-runners --build-tags "$tags" "$@"
}

# The project's own tags are the words in build constraints that Go does not set itself.
own_tags() {
	grep -rhE --include='*.go' '^//go:build ' . | cut -d' ' -f2- | grep -oE '[[:alnum:]_.]+' |
		grep -vxFf <(go tool dist list | tr / '\n') | grep -vxE 'unix|cgo|race|ignore|go1\..*' |
		sort -u | paste -sd, || true
}

tags=$(own_tags)
check "$tags" ./...

# What that left out is for other systems, or for builds without the tags.
mapfile -t rest < <(go list -tags "$tags" -f '{{if .IgnoredGoFiles}}{{.Dir}}{{end}}' ./...)
if ((${#rest[@]} > 0)); then
	GOOS=darwin check "" "${rest[@]}"
fi
