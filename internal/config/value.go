package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v4"
)

// value is one place in a config file. Reading it notes mistakes and carries
// on, so that the user hears of them all at once.
type value struct {
	node     *yaml.Node
	file     string
	key      string
	mistakes *Mistakes
}

// keys says how each key of a mapping is read.
type keys map[string]func(value)

// plainKey is what may be echoed. Any other "key" may be a piece of a DSN or URL.
var plainKey = regexp.MustCompile(`^[A-Za-z][A-Za-z _-]{0,31}\d?$`)

func (v value) fail(format string, args ...any) {
	*v.mistakes = append(*v.mistakes, Mistake{File: v.file, Line: v.node.Line, Key: v.key, Message: fmt.Sprintf(format, args...)})
}

func (v value) child(node *yaml.Node, step string) value {
	if node.Alias != nil {
		node = node.Alias
	}
	v.node, v.key = node, strings.TrimPrefix(v.key+step, ".")
	return v
}

// into reads a single value through parse, with its variables expanded.
func into[T any](field *T, parse func(string) (T, error)) func(value) {
	return func(v value) {
		if isNull(v.node) {
			v.fail("has no value; give it one, or leave the key out")
			return
		}
		if v.node.Kind != yaml.ScalarNode {
			v.fail("expected a single value, not a list or keys")
			return
		}
		text, errs := expand(v.node.Value)
		for _, err := range errs {
			v.fail("%v", err)
		}
		if len(errs) > 0 {
			return
		}
		if parsed, err := parse(text); err != nil {
			v.fail("%v", err)
		} else {
			*field = parsed
		}
	}
}

// each reads a list. A lone value counts as a list of one.
func each[T any](field *[]T, read func(value) T) func(value) {
	return func(v value) {
		switch {
		case isNull(v.node):
		case v.node.Kind == yaml.ScalarNode:
			*field = []T{read(v)}
		case v.node.Kind == yaml.SequenceNode:
			for i, item := range v.node.Content {
				*field = append(*field, read(v.child(item, fmt.Sprintf("[%d]", i))))
			}
		default:
			v.fail(`expected a list; start each item with "- "`)
		}
	}
}

// mapping reads the known keys and refuses all others. Each of required lists
// keys, parted by " or ", of which exactly one must be there.
func (v value) mapping(known keys, required ...string) {
	names := slices.Sorted(maps.Keys(known))
	if v.node.Kind != yaml.MappingNode && !isNull(v.node) {
		v.fail(`expected lines of "key: value" (keys: %s)`, strings.Join(names, ", "))
		return
	}
	given := map[string]bool{}
	misspelt := map[string]bool{}
	for _, entry := range v.entries() {
		if read := known[entry.name]; read != nil {
			given[entry.name] = true
			read(v.child(entry.content, "."+entry.name))
		} else {
			misspelt[v.refuseKey(entry, names)] = true
		}
	}
	for _, choice := range required {
		options := strings.Split(choice, " or ")
		meant := slices.ContainsFunc(options, func(name string) bool { return misspelt[name] })
		switch present := slices.DeleteFunc(options, func(name string) bool { return !given[name] }); {
		case len(present) > 1:
			v.fail("has both %s; keep one", strings.Join(present, " and "))
		case len(present) == 0 && !meant:
			v.fail("needs the key %s", choice)
		}
	}
}

type entry struct {
	name         string
	key, content *yaml.Node
}

// entries lists a mapping's own keys, then those that it merges in with "<<".
func (v value) entries() []entry {
	var own, merged []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key, content := pair[0], v.child(pair[1], "")
		name := strings.ToLower(key.Value)
		switch {
		case name == "<<":
			var sources [][]entry
			if content.node.Kind == yaml.MappingNode {
				sources = append(sources, content.entries())
			} else {
				each(&sources, value.mergedEntries)(content)
			}
			merged = append(merged, slices.Concat(sources...)...)
		case lines[name] > 0 && plainKey.MatchString(name):
			v.child(key, "."+name).fail("is already set on line %d; keep one", lines[name])
		default:
			lines[name] = key.Line
			own = append(own, entry{name, key, content.node})
		}
	}
	for _, inherited := range merged {
		if lines[inherited.name] == 0 {
			lines[inherited.name] = inherited.key.Line
			own = append(own, inherited)
		}
	}
	return own
}

func (v value) mergedEntries() []entry {
	if v.node.Kind != yaml.MappingNode {
		v.fail("expected << to name an anchor with keys, such as <<: *defaults")
		return nil
	}
	return v.entries()
}

// refuseKey reports an unknown key, and returns the known one that was probably meant.
func (v value) refuseKey(unknown entry, names []string) string {
	// A comma in an unquoted value inside { } makes a key of the value's tail.
	tail := v.node.Style&yaml.FlowStyle != 0 && isNull(unknown.content)
	if tail || !plainKey.MatchString(unknown.name) {
		v.child(unknown.key, "").fail("expected one of the keys %s; put a plain space after each colon, indent with plain spaces, "+
			"and quote values that hold punctuation", strings.Join(names, ", "))
		return ""
	}
	place := v.child(unknown.key, "."+unknown.key.Value)
	meant := nearest(unknown.name, names)
	if meant == "" {
		place.fail("unknown key; expected one of %s", strings.Join(names, ", "))
	} else {
		place.fail("unknown key; did you mean %s?", meant)
	}
	return meant
}

// nearest finds the name that is a few slips away from typed, or else the one that holds it.
func nearest(typed string, names []string) string {
	best, least := "", 3+len(typed)/8
	for _, name := range names {
		if distance := levenshtein.ComputeDistance(typed, name); distance < min(least, len(name)) {
			best, least = name, distance
		}
	}
	for _, name := range names {
		if best == "" && len(typed) > 2 && strings.Contains(name, typed) {
			best = name
		}
	}
	return best
}
