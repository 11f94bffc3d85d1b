package search

import "bytes"

// Line is a line to show.
type Line struct {
	Match
	Apart bool // It does not follow the line shown before it.
}

// WithContext returns each match with up to n lines on either side. No line is given twice.
func WithContext(text []byte, matches []Match, n int) [][]Line {
	groups := make([][]Line, len(matches))
	last := 0
	for i, m := range matches {
		first, start := m.Line, m.Start
		for ; first > max(last+1, m.Line-n); first-- {
			start = bytes.LastIndexByte(text[:start-1], '\n') + 1
		}
		end := m.Line + n
		if i+1 < len(matches) {
			end = min(end, matches[i+1].Line-1)
		}
		number := first
		for line := range bytes.Lines(text[start:]) {
			content := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
			groups[i] = append(groups[i], Line{Match{number, start, start + len(content)}, last == 0 || number > last+1})
			if last, start, number = number, start+len(line), number+1; number > end {
				break
			}
		}
	}
	return groups
}
