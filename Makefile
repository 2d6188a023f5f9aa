# Each target first installs what it lacks. See docs/development.md.

.PHONY: build demo test test-wide bench lint compiler servers servers-wide
# Installs share package managers, and tests and benchmarks want the whole machine.
.NOTPARALLEL:

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ingestguard ./cmd/ingestguard

demo: build
	@scripts/install.sh demo
	bin/ingestguard demo

test: compiler servers
	go test -race ./...

test-wide: compiler servers servers-wide
	INGESTGUARD_TEST_MATRIX=wide go test -race ./collector/...

bench: servers
	go test -run '^$$' -bench . -p 1 ./...

lint:
	scripts/lint.sh

compiler servers servers-wide:
	@scripts/install.sh $@
