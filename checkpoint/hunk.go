package checkpoint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// hunks is the difference between two versions of a text file, edit by edit.
type hunks struct {
	before, after []string
	edits         []edit
	ids           []string
}

// hunksOf returns no hunks unless both sides are text or absent.
func hunksOf(path string, before, after version) (h hunks) {
	for _, v := range [...]version{before, after} {
		if v.Kind != file && v.Kind != absent || !isText(v.data) {
			return h
		}
	}
	h.before, h.after = splitLines(before.data), splitLines(after.data)
	h.edits = diffLines(h.before, h.after)

	// Equal edits are told apart by how often their longest old line came before,
	// which stays the same when one of them is reverted. Insertions can only count.
	lines, repeats, done := map[string]int{}, map[kv.Hash]int{}, 0
	for _, e := range h.edits {
		lines[longest(h.before[e.Start:e.End])] = 0
	}
	for _, e := range h.edits {
		for ; done < e.Start; done++ {
			if n, counted := lines[h.before[done]]; counted {
				lines[h.before[done]] = n + 1
			}
		}
		old := h.before[e.Start:e.End]
		text := appendLines(fmt.Appendf(nil, "%s\x00%d\x00", path, lines[longest(old)]), old)
		sum := kv.Sum(appendLines(append(text, 0), h.after[e.ReplStart:e.ReplEnd]))
		h.ids = append(h.ids, fmt.Sprintf("%x%x", sum[:8], repeats[sum]))
		repeats[sum]++
	}
	return h
}

// longest returns "" for no lines. No line is empty, since each keeps its end.
func longest(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return slices.MaxFunc(lines, func(a, b string) int { return len(a) - len(b) })
}

// only narrows h to some hunks. The others become part of its before side.
func (h hunks) only(keep func(id string) bool) hunks {
	narrow, done := hunks{after: h.after}, 0
	for i, e := range h.edits {
		if keep(h.ids[i]) {
			narrow.before = append(narrow.before, h.after[done:e.ReplStart]...)
			start := len(narrow.before)
			narrow.before, done = append(narrow.before, h.before[e.Start:e.End]...), e.ReplEnd
			e.Start, e.End = start, len(narrow.before)
			narrow.edits, narrow.ids = append(narrow.edits, e), append(narrow.ids, h.ids[i])
		}
	}
	narrow.before = append(narrow.before, h.after[done:]...)
	return narrow
}

// reverted returns after with h's hunks taken out.
func (h hunks) reverted(after version) version {
	return fileVersion(appendLines(nil, h.before), after.Mode)
}

func (h hunks) list() (list []rpc.Hunk) {
	for i, e := range h.edits {
		list = append(list, rpc.Hunk{
			ID: h.ids[i], OldStart: e.Start + 1, NewStart: e.ReplStart + 1,
			OldLines: shownLines(h.before, e.Start, e.End), NewLines: shownLines(h.after, e.ReplStart, e.ReplEnd),
		})
	}
	return list
}

func shownLines(lines []string, start, end int) []string {
	shown := make([]string, 0, end-start)
	for i, line := range lines[start:end] {
		if start+i == 0 {
			line = strings.TrimPrefix(line, "\uFEFF")
		}
		shown = append(shown, wire(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
	return shown
}

func setOf[T comparable](values []T) map[T]bool {
	set := make(map[T]bool, len(values))
	for _, v := range values {
		set[v] = true
	}
	return set
}
