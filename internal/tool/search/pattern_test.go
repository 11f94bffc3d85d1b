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
		"(Foo|BAR){1,2}", `[a-z]+\(`, "a{0}st", `\{\r`, "(?i)F(?-i)oo",
	} {
		f.Add(expr, text, false)
		f.Add(expr, text, true)
	}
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
