package patch

import (
	"sort"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// view is a text with the ends of its lines trimmed, and the way back to it.
type view struct {
	text   string
	shifts []shift
}

// shift says that from offset at on, the view is by bytes behind the original.
type shift struct{ at, by int }

// A trim returns the part of a line to keep. The line includes its "\n", if it has one.
type trim func(line string) span

func withoutReturn(line string) span { return span{0, len(line) - len(workspace.FinalEnd(line))} }

func withoutSpace(line string) span {
	end := len(strings.TrimRight(line, " \t\r\n"))
	if !strings.HasSuffix(line, "\n") && end == 0 {
		end = len(line)
	}
	return span{len(indentOf(line[:end])), end}
}

func newView(text string, keep trim) view {
	var out strings.Builder
	var shifts []shift
	out.Grow(len(text))
	offset, by := 0, 0
	for line := range strings.Lines(text) {
		kept := keep(line)
		if behind := offset + kept.start - out.Len(); behind != by {
			by = behind
			shifts = append(shifts, shift{out.Len(), by})
		}
		out.WriteString(line[kept.start:kept.end])
		if offset += len(line); strings.HasSuffix(line, "\n") {
			out.WriteByte('\n')
		}
	}
	if strings.HasSuffix(text, "\n") {
		shifts = append(shifts, shift{out.Len(), len(text) - out.Len()})
	}
	return view{out.String(), shifts}
}

// original maps an offset back. One at the start of a line comes after its
// indentation, and one at the end comes before what was trimmed there.
func (v view) original(offset int) int {
	if n := sort.Search(len(v.shifts), func(i int) bool { return v.shifts[i].at > offset }); n > 0 {
		return offset + v.shifts[n-1].by
	}
	return offset
}

// find returns the places in the original where quote stands in the view and
// accept, if given, agrees. If not all are wanted they may overlap, since each is
// then a place that could be meant.
func (v view) find(quote string, all bool, accept func(span) bool) []span {
	var spans []span
	limit := maxPlaces
	if all {
		limit = maxReplacements + 1
	}
	// Only a text that repeats itself turns down so many, and it would take quadratic time.
	patience := 16 * len(v.text)
	for from := 0; len(spans) != limit; {
		i := strings.Index(v.text[from:], quote)
		if i < 0 {
			break
		}
		s := span{from + i, from + i + len(quote)}
		if accept == nil || accept(s) {
			spans = append(spans, span{v.original(s.start), v.original(s.end)})
		} else if patience -= len(quote); patience < 0 {
			return nil
		}
		if from = s.start + 1; all {
			from = s.end
		}
	}
	return spans
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
