// Package human turns names and quantities into text that a person can read.
package human

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Name makes any name printable, without merging two different ones. Bytes that
// are not printable UTF-8 become \xNN, as does a backslash that would look like
// such an escape. Ordinary names come back unchanged.
func Name(raw string) string {
	if !strings.ContainsFunc(raw, needsCare) {
		return raw
	}
	var out strings.Builder
	for rest := raw; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if invalid := r == utf8.RuneError && size == 1; invalid || !unicode.IsPrint(r) || strings.HasPrefix(rest, `\x`) {
			for _, b := range []byte(rest[:size]) {
				fmt.Fprintf(&out, `\x%02x`, b)
			}
		} else {
			out.WriteString(rest[:size])
		}
		rest = rest[size:]
	}
	return out.String()
}

func needsCare(r rune) bool {
	return r == '\\' || r == utf8.RuneError || !unicode.IsPrint(r)
}

// ShellWord quotes a name so that advice can be pasted into a shell.
func ShellWord(name string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_@%+:,./-", r)
	}
	if name != "" && !strings.ContainsFunc(name, special) {
		return name
	}
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

// SQLString quotes a name so that advice can be pasted into psql.
func SQLString(name string) string {
	return "'" + strings.ReplaceAll(name, "'", "''") + "'"
}
