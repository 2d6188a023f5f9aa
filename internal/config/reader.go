package config

import (
	"cmp"
	"slices"
)

// This file lends the config file's strict reading to other YAML files.

type (
	// Value is one place in a file.
	Value = value
	// Keys says how each key of a mapping is read.
	Keys = keys
)

// Read hands a file's root to read, and returns the Mistakes that it noted.
// ifEmpty tells the user how to get a file with something in it.
func Read(path, ifEmpty string, read func(Value)) error {
	return readDocument(path, ifEmpty, read).orNil()
}

func readDocument(path, ifEmpty string, read func(value)) Mistakes {
	root, mistakes := parseDocument(path, ifEmpty)
	if root != nil {
		read(value{node: root, file: path, mistakes: &mistakes})
	}
	slices.SortStableFunc(mistakes, func(a, b Mistake) int { return cmp.Compare(a.Line, b.Line) })
	return mistakes
}

// Mapping reads the known keys, refuses all others, and wants those required.
func Mapping(v Value, known Keys, required ...string) { v.mapping(known, required...) }

// Into reads a single value through parse.
func Into[T any](field *T, parse func(string) (T, error)) func(Value) { return into(field, parse) }

// Each reads a list.
func Each[T any](field *[]T, read func(Value) T) func(Value) { return each(field, read) }

// Fail notes a mistake at a place.
func Fail(v Value, err error) { v.fail("%v", err) }

// ParseCount reads a whole number such as "50000", "50,000" or "1.5e9".
func ParseCount[N int | int64 | float64](text string) (N, error) { return parseCount[N](text) }

// ParseShare reads "20%" or "0.2" as 0.2.
func ParseShare(text string) (float64, error) { return parseShare(text) }

// Positive refuses zero.
func Positive[N ~int | ~int64 | ~float64](parse func(string) (N, error)) func(string) (N, error) {
	return positive(parse)
}
