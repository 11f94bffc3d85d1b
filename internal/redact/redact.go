// Package redact finds secrets: in text by their shape or value, and in files by name.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Mark stands where a secret was.
const Mark = "[redacted]"

// minValue keeps values such as "true" or "dummy" from being taken for secrets.
const minValue = 8

// shapes are the forms of well-known credentials. Each starts with a literal,
// which package regexp finds at the speed of a byte search; one alternation of
// them all would be a hundred times slower. A group narrows what is replaced.
var shapes = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, pattern := range []string{
		`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[\w\s+/=\\:,.-]*?(?:-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----|$)`,
		`sk-[\w-]{20,}`,
		`sk_(?:live|test)_\w{16,}`, `rk_(?:live|test)_\w{16,}`,
		`gh[pousr]_\w{30,}`, `github_pat_\w{40,}`, `glpat-[\w-]{20,}`,
		`AKIA[A-Z0-9]{16}\b`, `ASIA[A-Z0-9]{16}\b`, `AIza[\w-]{35}`,
		`xox[abeprs]-[\w-]{10,}`, `npm_[A-Za-z0-9]{36}`, `pypi-[\w-]{50,}`, `hf_[A-Za-z0-9]{30,}`,
		`eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}`,
		`Bearer ([\w.~+/-]{20,}=*)`,
		`://[^\s:/@"'\\]*:([^\s/@"'\\]{3,})@`,
	} {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
})

// Text replaces known token shapes, and the values of variables in env whose
// names suggest a secret. It returns how many it replaced.
func Text(s string, env []string) (clean string, count int) {
	for _, value := range secretValues(env) {
		count += strings.Count(s, value)
		s = strings.ReplaceAll(s, value, Mark)
	}
	for _, shape := range shapes() {
		var n int
		s, n = replace(s, shape)
		count += n
	}
	return s, count
}

func replace(s string, shape *regexp.Regexp) (string, int) {
	var out strings.Builder
	done, count := 0, 0
	for _, m := range shape.FindAllStringSubmatchIndex(s, -1) {
		from, to := m[len(m)-2], m[len(m)-1]
		if s[from:to] == Mark || len(m) == 2 && insideWord(s, from) {
			continue
		}
		out.WriteString(s[done:from] + Mark)
		done, count = to, count+1
	}
	if count == 0 {
		return s, 0
	}
	return out.String() + s[done:], count
}

// insideWord tells the "sk-" of "task-" from a key's, also after an escape such as \n.
func insideWord(s string, i int) bool {
	letter := func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
	return i > 0 && letter(s[i]) && letter(s[i-1]) && (i < 2 || s[i-2] != '\\')
}

// secretValues lists the longest first, since one may contain another.
func secretValues(env []string) []string {
	var values []string
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= minValue && SecretVariable(name) {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return values
}

// SecretVariable reports whether a variable's name suggests that its value is a secret.
func SecretVariable(name string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	if slices.Contains([]string{"FILE", "PATH", "DIR", "URL", "COMMAND"}, words[len(words)-1]) || strings.HasPrefix(name, "GIT_CONFIG_") {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"KEY", "APIKEY", "PASS", "PASSWD", "PASSPHRASE", "CREDENTIAL", "PAT"}, word) ||
			strings.HasSuffix(word, "TOKEN") || strings.HasSuffix(word, "SECRET") || strings.HasSuffix(word, "PASSWORD")
	})
}
