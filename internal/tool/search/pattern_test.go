package search

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzFindAgreesWithRegexpOnEveryLine(f *testing.F) {
	text := "func Foo() {\r\n\treturn BAR // é\n\n}\nÉtat foo\xff\n" + strings.Repeat("zq", 40) + "zz\nlast"
	for _, expr := range []string{
		"Foo", "foo|bar", `\{$`, "^$", `^\}`, "ret.*BAR", "(?i:état) foo", "é", "(Foo)?x*", "zqzz", "t$", `\x{FFFD}`,
		"(Foo|BAR){1,2}", `[a-z]+\(`, "a{0}st", `\{\r`, "(?i)F(?-i)oo", "last|État|return", "t|}", "st|zz", `\*|\)`, strings.Repeat("zq", 40) + "x",
	} {
		f.Add(expr, text, false)
		f.Add(expr, text, true)
	}
	f.Add("İstanbul", "İSTANBUL\n", true)
	f.Add("needle", strings.Repeat("x", 16<<10-3)+"NEEDLE\n", true)
	f.Fuzz(func(t *testing.T, expr, text string, ignoreCase bool) {
		p, err := Compile(expr, ignoreCase)
		if err != nil || strings.ContainsAny(text, "\u212a\u017f") {
			return
		}
		if ignoreCase {
			expr = "(?i)" + expr
		}
		var want, got []int
		re := regexp.MustCompile(expr)
		for n, line := range slices.Collect(bytes.Lines([]byte(text))) {
			if re.Match(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))) {
				want = append(want, n+1)
			}
		}
		for _, m := range p.Find([]byte(text), len(text)) {
			got = append(got, m.Line)
		}
		if !slices.Equal(got, want) {
			t.Errorf("lines %v, want %v", got, want)
		}
	})
}

func TestWordsAreFoundAtEveryOffset(t *testing.T) {
	for size := 1; size <= 36; size++ {
		word := strings.Repeat("Ab", size)[:size]
		p, err := Compile(word+"|"+strings.Repeat("z", 40), true)
		if err != nil {
			t.Fatal(err)
		}
		for lead := range 40 {
			line := strings.Repeat(".", lead) + strings.ToUpper(word)
			if got := p.Find([]byte(line+"\n\n"+line), 9); len(got) != 2 || got[1].Line != 3 {
				t.Fatalf("%q in %q: %v", word, line, got)
			}
		}
	}
}
