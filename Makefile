# Each target first installs what it lacks. See docs/development.md.

.PHONY: build demo test test-wide bench drills lint compiler servers servers-wide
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

# These want a quiet machine for over an hour. DRILLS=TestFaults picks some.
DRILLS ?= .
drills: servers
	rm -rf drills/out
	go test -tags drills -timeout 3h -v -run '$(DRILLS)' -skip 'TestRecorded|Too$$' ./drills
	go run ./drills/report -traces drills/out

lint:
	scripts/lint.sh

compiler servers servers-wide:
	@scripts/install.sh $@
