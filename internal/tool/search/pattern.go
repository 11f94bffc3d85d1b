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
	"strings"
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	re        *regexp.Regexp
	candidate finder
	plain     bool // Every candidate is a match.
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
	needles := required(tree)
	if len(needles) > 0 && !slices.ContainsFunc(needles, func(n needle) bool { return !strings.ContainsAny(n.text, "\r\n") }) {
		return nil, errors.New("a pattern matches within one line, without its line end; search for one line and ask for context, or use a command")
	}
	plain := tree.Op == syntax.OpLiteral && slices.Equal(needles, []needle{{text: string(tree.Rune)}})
	return &Pattern{re, newFinder(needles), plain}, nil
}

// Find returns the first limit lines of text that match.
func (p *Pattern) Find(text []byte, limit int) []Match {
	var matches []Match
	line, counted := 1, 0
	for from := 0; from < len(text) && len(matches) < limit; {
		at := from + p.candidate(text[from:])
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
