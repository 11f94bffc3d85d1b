package patch

import (
	"errors"
	"strings"
	"testing"
)

func TestAnEditChangesOnlyWhatItNames(t *testing.T) {
	for _, c := range []struct{ name, text, old, new, want string }{
		{"part of a line", "a foo b\n", "foo", "bar", "a bar b\n"},
		{"deletion", "a\nb\nc\n", "b\n", "", "a\nc\n"},
		{"whole file", "a\n", "a\n", "", ""},
		{"no final newline stays so", "a\nb", "b", "c", "a\nc"},
		{"a final newline can be added", "a\nb", "b", "b\n", "a\nb\n"},
		{"a final newline can be removed", "a\nb\n", "b\n", "b", "a\nb"},
		{"a final newline that is only quoted", "a\nb", "b\n", "c\n", "a\nc"},
		{"LF edit in CRLF", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
		{"one line becomes two in CRLF", "a\r\nb\r\n", "a", "x\ny", "x\r\ny\r\nb\r\n"},
		{"last line of CRLF with no end", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a quote that starts with a line end", "a\r\nb\r\n", "\nb", "\nc\nd", "a\r\nc\r\nd\r\n"},
		{"CRLF edit in LF", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"line ends changed on purpose", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
		{"mixed ends follow their neighbours", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "a\nB\nB2\nc\nC2\nd\n", "a\r\nB\nB2\nc\r\nC2\r\nd\n"},
		{"an exact match beats one in other line ends", "a\r\nb\r\na\nb\n", "a\nb", "x", "a\r\nb\r\nx\n"},
		{"legacy bytes", "caf\xe9 old \x82\xa0\n", "old", "new", "caf\xe9 new \x82\xa0\n"},
		{"spaces for tabs", "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n",
			"    if a {\n        b()\n    }", "    if a {\n        if c {\n            b()\n        }\n    }",
			"func f() {\n\tif a {\n\t\tif c {\n\t\t\tb()\n\t\t}\n\t}\n}\n"},
		{"two spaces for a tab", "{\n\t\ta()\n}\n", "    a()", "    if x {\n      a()\n    }", "{\n\t\tif x {\n\t\t\ta()\n\t\t}\n}\n"},
		{"Makefile", "all:\n\tgo build\n", "all:\n    go build\n", "all:\n    go vet\n    go build\nb:\n    x\n", "all:\n\tgo vet\n\tgo build\nb:\n\tx\n"},
		{"tabs for spaces", "def f():\n    a()\n", "\ta()", "\tif x:\n\t\ta()", "def f():\n    if x:\n        a()\n"},
		{"new text already in the file's style", "{\n\ta()\n}\n", "    a()", "\tb()\n\t\tc()", "{\n\tb()\n\t\tc()\n}\n"},
		{"a block quoted without its outer level", "class A:\n    def f():\n        a()\n",
			"def f():\n    a()", "def f():\n    b()\ndef g():\n    a()", "class A:\n    def f():\n        b()\n    def g():\n        a()\n"},
		{"a line added before such a block", "class A:\n    def f():\n        a()\n",
			"def f():\n    a()", "@x\ndef f():\n    a()", "class A:\n    @x\n    def f():\n        a()\n"},
		{"a quote from the middle of a line", "\tx := f(a,\n\t\tb) // c\n", "f(a,\n        b)", "f(a,\n        b,\n        d)", "\tx := f(a,\n\t\tb,\n\t\td) // c\n"},
		{"trailing space on quoted lines stays", "a  \r\nb\t\r\nc\r\n", "a\nb\nc", "a\nb\nd", "a  \r\nb\t\r\nd\r\n"},
		{"a whole indented line deleted", "{\n\ta()\n\tb()\n}\n", "    a()\n", "", "{\n\tb()\n}\n"},
		{"blank lines gain no indentation", "{\n\ta()\n}\n", "  a()", "  a()\n\n  b()", "{\n\ta()\n\n\tb()\n}\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := Apply(c.text, Edit{Old: c.old, New: c.new})
			if err != nil || got.Text != c.want {
				t.Errorf("got %q, %v; want %q", got.Text, err, c.want)
			}
		})
	}
}

func TestReplacingAllReachesEitherLineEnd(t *testing.T) {
	got, err := Apply("a\r\nb\r\na\nb\n", Edit{Old: "a\nb", New: "x\ny", All: true})
	if err != nil || got.Text != "x\r\ny\r\nx\ny\n" || got.Count != 2 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestDoubtfulEditsAreRefused(t *testing.T) {
	for _, c := range []struct {
		name, text string
		edit       Edit
		want       string
	}{
		{"two places", "x\ny\nx\n", Edit{Old: "x", New: "z"}, "2 places (lines 1, 3)"},
		{"overlapping places", "aaa", Edit{Old: "aa", New: "b"}, "2 places"},
		{"two loose places, even for all", "\tx\n\t\tx\n", Edit{Old: "  x", New: "z", All: true}, "exact indentation"},
		{"loose match inside a word", "\treturn xyz\n", Edit{Old: "  return x", New: "z"}, "not in the file"},
		{"other nesting", "if a:\n  b\nc\n", Edit{Old: "if a:\n    b\n    c", New: "z"}, "not in the file"},
		{"only space", "a b\n", Edit{Old: "\t", New: "z"}, "not in the file"},
		{"an edit that changes nothing", "\tx\n", Edit{Old: "  x", New: "\tx"}, "nothing to change"},
		{"empty", "a", Edit{New: "z"}, "empty"},
		{"too many", strings.Repeat("a", 1<<20), Edit{Old: "a", New: "b", All: true}, "a million"},
		{"a text that repeats itself", strings.Repeat("a", 1<<22), Edit{Old: " " + strings.Repeat("a", 1<<21), New: "b"}, "not in the file"},
		{"too large", strings.Repeat("a", 1<<16), Edit{Old: "a", New: strings.Repeat("b", 1<<16), All: true}, "64 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, err := Apply(c.text, c.edit); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %.40q, %v; want an error with %q", got.Text, err, c.want)
			}
		})
	}
}

func TestAMissPointsToTheClosestText(t *testing.T) {
	const text = "package a\n\nfunc one() {\n\treturn compute(1)\n}\n\nfunc two() {\n\treturn measure(2, width)\n}\n"
	for old, want := range map[string]Miss{
		"func two() {\n\treturn measure(3, width)\n}": {7, 3},
		"measure(2, widht)":                           {8, 1},
		"3\tfunc one() {\n4\t\treturn compute(1)":     {3, 2},
		"zzzzqqqq": {},
	} {
		_, err := Apply(text, Edit{Old: old, New: "x"})
		if got, ok := errors.AsType[*Miss](err); !ok || *got != want {
			t.Errorf("%q: got %v (%v), want %v", old, got, err, want)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add("a\r\n\tb \nc", "a\n  b\n", "x\n    y\n", false)
	f.Add("aXbXc\n", "X", "\n", true)
	f.Add("\t\ta\n\tb\n", "a\n b", " c\nd\n\te", false)
	ink := func(s string) string { return strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "").Replace(s) }
	f.Fuzz(func(t *testing.T, text, old, repl string, all bool) {
		got, err := Apply(text, Edit{old, repl, all})
		plain := old != "" && old != repl && !strings.Contains(text+old+repl, "\r")
		if first := strings.Index(text, old); plain && first >= 0 && (all || first == strings.LastIndex(text, old)) {
			if want := strings.ReplaceAll(text, old, repl); err != nil || got.Text != want {
				t.Fatalf("got %q, %v; want %q", got.Text, err, want)
			}
		}
		if err != nil || got.Count > 1 {
			return
		}
		// However loose the match, only white space may differ from a plain replacement.
		before, quote := ink(text), ink(old)
		for i := range len(before) + 1 {
			if strings.HasPrefix(before[i:], quote) && before[:i]+ink(repl)+before[i+len(quote):] == ink(got.Text) {
				return
			}
		}
		t.Fatalf("%q is not the text with one replacement", got.Text)
	})
}

func BenchmarkApply(b *testing.B) {
	text := strings.Repeat("\tif err != nil {\n\t\treturn err\n\t}\n", 30_000) + "\tlast()\n"
	for name, old := range map[string]string{"exact": "\tlast()", "loose": "    last()", "miss": "lost()"} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				_, _ = Apply(text, Edit{Old: old, New: "x"})
			}
		})
	}
}

func TestAMillionReplacementsAreMade(t *testing.T) {
	got, err := Apply(strings.Repeat("a", 1_000_000), Edit{Old: "a", New: "b", All: true})
	if err != nil || got.Text != strings.Repeat("b", 1_000_000) {
		t.Errorf("%d replacements: %v", got.Count, err)
	}
}
