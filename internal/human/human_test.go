package human

import (
	"flag"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// The command line can still choose another seed.
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestOrdinaryNamesAreUnchanged(t *testing.T) {
	for _, name := range []string{"", "s-017", `O'Brien "north"`, `plant\line`, "<!channel>", "Köln 東京"} {
		if got := Name(name); got != name {
			t.Errorf("Name(%q) = %q", name, got)
		}
	}
}

func TestNamesArePrintableAndReversible(t *testing.T) {
	escape := regexp.MustCompile(`\\x[0-9a-f]{2}`)
	pieces := rapid.SampledFrom([]string{`\`, "x", "f", "5c", "\xff", "\x1b", "\n", "\u202e", "\ufffd", "é"})
	rapid.Check(t, func(t *rapid.T) {
		raw := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		name := Name(raw)
		if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("Name(%q) = %q is not printable", raw, name)
		}
		back := escape.ReplaceAllStringFunc(name, func(s string) string {
			b, _ := strconv.ParseUint(s[2:], 16, 8)
			return string([]byte{byte(b)})
		})
		if back != raw {
			t.Fatalf("Name(%q) = %q reads back as %q", raw, name, back)
		}
	})
}

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]string{
		0: "0s", 0.25: "250ms", 0.9999: "1s", 59.6: "1m", 90: "1m 30s", 12953: "3h 35m", 100 * 86400: "100d",
	} {
		if got := Seconds(seconds); got != want {
			t.Errorf("Seconds(%v) = %q, want %q", seconds, got, want)
		}
	}
}

func TestQuotingForAdvice(t *testing.T) {
	for got, want := range map[string]string{
		ShellWord("s-017"): "s-017", ShellWord("a'; rm"): `'a'\''; rm'`, ShellWord(""): "''", SQLString("a'b"): "'a''b'",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
