package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ingestguard/ingestguard/internal/human"
)

const (
	maxFileBytes int64 = 1 << 20
	// maxExpandedBytes bounds a document with its aliases written out, at nodeBytes a node.
	maxExpandedBytes = 16 << 20
	nodeBytes        = 64
)

// readText reads a small file as UTF-8, whichever byte order mark it has. Its
// errors leave out the path, in case a secret was put in the path's place.
func readText(path string) (string, error) {
	file, err := os.Open(path) //nolint:gosec // The user names the file.
	if err != nil {
		return "", describeReadError(err)
	}
	defer func() { _ = file.Close() }()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return "", describeReadError(err)
	}
	if int64(len(text)) > maxFileBytes {
		return "", fmt.Errorf("the file is larger than the limit of %s", human.Bytes(maxFileBytes))
	}
	return string(text), nil
}

func describeReadError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("the file cannot be read: %w", err)
}

// parseDocument returns the root of a file's only YAML document.
func parseDocument(path, ifEmpty string) (*yaml.Node, Mistakes) {
	refuse := func(line int, message string) (*yaml.Node, Mistakes) {
		return nil, Mistakes{{File: path, Line: line, Message: message}}
	}
	text, err := readText(path)
	if err != nil {
		return refuse(0, err.Error())
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return refuse(0, "the file holds no settings; "+ifEmpty)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return refuse(describeSyntaxError(err, text))
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return refuse(document.Line, "a second YAML document starts here; remove the --- and merge the two")
		case remaining(&document, maxExpandedBytes) < 0:
			return refuse(0, "the file's aliases (*name) refer to themselves or expand too far; write the values out")
		default:
			root = document.Content[0]
		}
	}
}

// remaining takes a node's size, with aliases followed, from a budget. It stops once that is spent.
func remaining(node *yaml.Node, budget int) int {
	if budget -= nodeBytes + len(node.Value); budget >= 0 && node.Alias != nil {
		return remaining(node.Alias, budget)
	}
	for _, child := range node.Content {
		if budget < 0 {
			break
		}
		budget = remaining(child, budget)
	}
	return budget
}

func describeSyntaxError(err error, text string) (line int, message string) {
	loadErr, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return 0, "not valid YAML"
	}
	line, message = loadErr.Mark.Line, loadErr.Message
	if loadErr.Stage == yaml.ReaderStage {
		return 1 + strings.Count(text[:min(loadErr.Mark.Index, len(text))], "\n"),
			"not readable text (" + message + "); save the file as UTF-8"
	}
	// These are the only messages in which the library quotes the file.
	if strings.Contains(message, "anchor") || strings.Contains(message, "cannot construct") || strings.Contains(message, "alias") {
		return line, "not valid YAML: put a value that starts with *, & or ! in quotes, or define its anchor first"
	}
	if start := loadErr.ContextMark.Line; start > 0 && start != line {
		message += fmt.Sprintf(" (%s that starts on line %d)", loadErr.ContextMsg, start)
	}
	var source string
	if lines := strings.Split(text, "\n"); line > 0 && line <= len(lines) {
		// The parser often trips on the line after the slip.
		source = strings.Join(lines[max(line-2, 0):line], "\n")
	}
	return line, "not valid YAML: " + message + "; " + syntaxHint(source)
}

func syntaxHint(source string) string {
	switch {
	case strings.Contains(source, "```"):
		return "remove the ``` lines that were copied with it"
	case strings.Contains(source, "\t"):
		return "indent with spaces, not tabs"
	case strings.Contains(source, "\u00a0"):
		return "replace the no-break space on this line or the one before with a plain space"
	case strings.Contains(source, "${") && strings.Count(source, "{") > strings.Count(source, "${"):
		return `inside { }, put "${NAME}" in quotes`
	case strings.Contains(source, `\`):
		return "put a value with a backslash in single quotes"
	}
	return "check the indentation and the space after each colon, and quote values that hold punctuation"
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}
