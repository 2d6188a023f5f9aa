version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gochecknoglobals
    - gochecknoinits
    - gocritic
    - misspell
    - revive
    - sloglint
    - unconvert
    - unparam
  exclusions:
    presets:
      # Unchecked errors of Close, Flush, Remove and printing.
      - std-error-handling
    rules:
      # A comment is for saying why; a name that explains itself needs none.
      - linters: [revive]
        text: "^exported: .* should have comment"
      # A test helper may take a value that every caller so far gives alike.
      - linters: [unparam]
        path: _test\.go
        text: always receives
      # The flag that rewrites golden files must exist before the tests start.
      - linters: [gochecknoglobals]
        path: _test\.go
        source: flag\.Bool\(

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
