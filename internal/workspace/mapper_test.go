package workspace

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

var encodings = []protocol.PositionEncodingKind{"utf-8", "utf-16", "utf-32"}

func TestColumnsCountTheClientsUnits(t *testing.T) {
	const text = "a\r\né😀x\r\n"
	for i, column := range []uint32{6, 3, 2} {
		m, pos := mapper{encodings[i]}, protocol.Position{Line: 1, Character: column}
		if got, _ := m.offset(text, pos); got != strings.Index(text, "x") {
			t.Errorf("%s: offset %d", m.encoding, got)
		}
		if got := m.advance(protocol.Position{}, "a\r\né😀", "\n"); got != pos {
			t.Errorf("%s: position %v", m.encoding, got)
		}
	}
}

func TestPositionsOutsideTheTextAreBroughtIn(t *testing.T) {
	for _, c := range []struct {
		name, text   string
		line, column uint32
		want         string
	}{
		{"past the line", "ab\r\nc\r\n", 0, 99, "ab|\r\nc\r\n"},
		{"inside a character", "😀b", 0, 1, "|😀b"},
		{"past the text", "a\n", 7, 0, "a\n|"},
		{"on a line that only Neovim counts", "a", 1, 0, "a\n|"},
		{"after a return that is a character", "a\r\nb\n", 0, 2, "a\r|\nb\n"},
		{"in lines that end with returns", "a\rb\r", 1, 1, "a\rb|\r"},
	} {
		pos := protocol.Position{Line: c.line, Character: c.column}
		if got := (mapper{"utf-16"}).apply(c.text, protocol.Range{Start: pos, End: pos}, "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestEditsCoverOnlyWhatDiffers(t *testing.T) {
	got := mapper{"utf-16"}.edits("😀 one\nsame\ntwo é\n", "😀 1\nsame\ntwo è\n")
	at := func(line, from, to uint32) protocol.Range {
		return protocol.Range{Start: protocol.Position{Line: line, Character: from}, End: protocol.Position{Line: line, Character: to}}
	}
	if want := []protocol.TextEdit{{Range: at(0, 3, 6), NewText: "1"}, {Range: at(2, 4, 5), NewText: "è"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEditsAtTheEndSuitNeovim(t *testing.T) {
	for before, end := range map[string]protocol.Position{"a\n": {Character: 1}, "a": {Line: 1}} {
		got := mapper{"utf-8"}.edits(before, "a\nb\n")
		if want := (protocol.Range{Start: protocol.Position{Character: 1}, End: end}); len(got) != 1 || got[0].Range != want {
			t.Errorf("%q: got %v, want one edit of %v", before, got, want)
		}
	}
}

func FuzzEditsLeadFromOneTextToTheOther(f *testing.F) {
	f.Add("a😀\r\nb\r\n", "a😁\r\nc\r\nb")
	f.Add("", "é\n")
	f.Add("a\nb", "a\nb\nc\n")
	f.Add("a\rb\r", "a\rc\r")
	f.Fuzz(func(t *testing.T, before, after string) {
		if !utf8.ValidString(before) || !utf8.ValidString(after) {
			return
		}
		for _, encoding := range encodings {
			m, text := mapper{encoding}, before
			for _, edit := range slices.Backward(m.edits(before, after)) {
				start, _ := m.offset(before, edit.Range.Start)
				end, _ := m.offset(before, edit.Range.End)
				text = text[:start] + edit.NewText + text[end:]
			}
			if text != after {
				t.Fatalf("%s: got %q", encoding, text)
			}
		}
	})
}
