package checkpoint

import (
	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// edit replaces a[Start:End] with b[ReplStart:ReplEnd].
type edit = lcs.Diff

// splitLines keeps line ends, so that joining gives back the bytes.
func splitLines(data []byte) []string { return workspace.Lines(string(data)) }

// diffLines returns the edits from a to b, in order, with an unchanged line between any two.
func diffLines(a, b []string) []edit { return slideDown(workspace.DiffLines(a, b), a, b) }

// slideDown moves each insertion or deletion among equal lines as far down as
// it goes. Two sides that made the same edit then agree on where it is.
func slideDown(edits []edit, a, b []string) []edit {
	var slid []edit
	for i, e := range edits {
		if n := len(slid) - 1; n >= 0 && slid[n].End == e.Start {
			e.Start, e.ReplStart, slid = slid[n].Start, slid[n].ReplStart, slid[:n]
		}
		limit := len(a)
		if i+1 < len(edits) {
			limit = edits[i+1].Start
		}
		for e.End < limit && (e.Start == e.End && b[e.ReplStart] == b[e.ReplEnd] || e.ReplStart == e.ReplEnd && a[e.Start] == a[e.End]) {
			e = edit{Start: e.Start + 1, End: e.End + 1, ReplStart: e.ReplStart + 1, ReplEnd: e.ReplEnd + 1}
		}
		slid = append(slid, e)
	}
	return slid
}

func appendLines(text []byte, lines []string) []byte {
	for _, line := range lines {
		text = append(text, line...)
	}
	return text
}
