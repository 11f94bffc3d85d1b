// Package search finds the lines that match a regular expression. Go's engine
// reads tens of megabytes a second, so it is shown only the lines that hold text
// which every match must contain, and those are found at the speed of memory.
package search

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	re      *regexp.Regexp
	needles []needle // A match contains one of them. Nil if none are known.
	plain   bool     // Any needle is a match.
}

// Match is a line that matches.
type Match struct {
	Line       int // From 1.
	Start, End int // The line's offsets, without its line end.
}

// Compile takes RE2 syntax.
func Compile(expr string, ignoreCase bool) (*Pattern, error) {
	if ignoreCase {
		expr = "(?i)" + expr
	}
	tree, err := syntax.Parse(expr, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf(`%w; patterns are RE2, with no look-around or back-references, and \ before any of .+*?()[]{}|^$ matches it as it is`, err)
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	p := &Pattern{re: re, needles: required(tree), plain: tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0}
	spansLines := func(n needle) bool { return bytes.IndexByte(n.text, '\n') >= 0 }
	if len(p.needles) > 0 && !slices.ContainsFunc(p.needles, func(n needle) bool { return !spansLines(n) }) {
		return nil, errors.New("a pattern matches within one line; search for one line and ask for context")
	}
	p.plain = p.plain && len(p.needles) == 1 && string(p.needles[0].text) == string(tree.Rune) && !bytes.Contains(p.needles[0].text, []byte("\r"))
	return p, nil
}

// Find returns the first limit lines of text that match.
func (p *Pattern) Find(text []byte, limit int) []Match {
	var matches []Match
	var next [maxNeedles]int // Where each needle next occurs, plus one.
	line, counted := 1, 0
	for from := 0; from < len(text) && len(matches) < limit; {
		at := p.candidate(text, from, next[:])
		if at == len(text) {
			break
		}
		start, end := from+bytes.LastIndexByte(text[from:at], '\n')+1, len(text)
		if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
			end = at + i
		}
		if from = end + 1; end > start && text[end-1] == '\r' {
			end--
		}
		if p.plain || p.re.Match(text[start:end]) {
			line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
			matches = append(matches, Match{line, start, end})
		}
	}
	return matches
}

// Column returns the offset of the first match in a line.
func (p *Pattern) Column(line []byte) int {
	if at := p.re.FindIndex(line); at != nil {
		return at[0]
	}
	return 0
}

// candidate returns an offset in the first line from there on that may match, or len(text).
func (p *Pattern) candidate(text []byte, from int, next []int) int {
	if p.needles == nil {
		return from
	}
	first := len(text)
	for i := range p.needles {
		if next[i] <= from {
			next[i] = from + p.needles[i].index(text[from:]) + 1
		}
		first = min(first, next[i]-1)
	}
	return first
}
