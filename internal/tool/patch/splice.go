package patch

import (
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// splice writes an edit's new text over a match. Lines that the edit only quotes
// keep their bytes, and new lines take the line ends of their neighbours.
type splice struct {
	edit  Edit
	lines []newLine
}

type newLine struct {
	text   string // Without a line end.
	quoted bool   // The match's own line stands in for text.
	from   int    // That line, or the nearest.
}

func newSplice(e Edit, indent *indentation) splice {
	before := strings.Split(workspace.WithLineEnd(e.Old, "\n"), "\n")
	after := strings.Split(workspace.WithLineEnd(e.New, "\n"), "\n")
	s, at := splice{edit: e}, 0
	quote := func(end int) {
		for ; at < end; at++ {
			s.lines = append(s.lines, newLine{quoted: true, from: at})
		}
	}
	for _, d := range workspace.DiffLines(before, after) {
		quote(d.Start)
		for n := d.ReplStart; n < d.ReplEnd; n++ {
			s.lines = append(s.lines, newLine{from: max(0, min(d.Start+n-d.ReplStart, d.End-1))})
		}
		at = d.End
	}
	quote(len(before))
	// A quote that is not indented starts after the file's indentation, so its first
	// line is not the file's whole line, and no other line can stand in for it.
	for n := range s.lines {
		line := &s.lines[n]
		midLine := n == 0 && indentOf(e.Old) == ""
		if indent != nil && (line.from == 0) != (n == 0) {
			line.quoted = false
		}
		if line.text = after[n]; indent != nil && !midLine {
			line.text = indent.apply(after[n], n == len(after)-1)
		}
	}
	return s
}

func (s splice) apply(text string, spans []span) string {
	var out strings.Builder
	out.Grow(len(text) + len(s.edit.New))
	at, end := 0, ""
	for _, match := range spans {
		out.WriteString(text[at:match.start])
		// Looked for once a line, however many matches the line has.
		if end == "" || strings.Contains(text[at:match.start], "\n") || strings.Contains(s.edit.Old, "\n") {
			end = endAround(text, match.end)
		}
		s.write(&out, text[match.start:match.end], end)
		at = match.end
	}
	out.WriteString(text[at:])
	return out.String()
}

// write replaces one match. lastEnd is the line end of the line on which it stops.
func (s splice) write(out *strings.Builder, match, lastEnd string) {
	if match == s.edit.Old && strings.Contains(match, "\r") {
		out.WriteString(s.edit.New) // The model saw the line ends, so it means the ones it wrote.
		return
	}
	found := strings.SplitAfter(match, "\n")
	for n, line := range s.lines {
		own := found[line.from]
		if own == "" && line.from > 0 && !line.quoted {
			own = found[line.from-1]
		}
		end := workspace.FinalEnd(own)
		if line.quoted {
			line.text = strings.TrimSuffix(own, end)
		}
		if end == "" {
			end = lastEnd
		}
		if out.WriteString(line.text); n < len(s.lines)-1 {
			out.WriteString(end)
		}
	}
}

// endAround returns the line end that follows offset, else the last one before it.
func endAround(text string, offset int) string {
	i := strings.IndexByte(text[offset:], '\n')
	if i >= 0 {
		return workspace.FinalEnd(text[:offset+i+1])
	}
	if i = strings.LastIndexByte(text, '\n'); i >= 0 {
		return workspace.FinalEnd(text[:i+1])
	}
	return "\n"
}
