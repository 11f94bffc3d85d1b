package harness

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// The editor counts positions by itself, so that a fault in the server's counting shows.

func (e *Editor) columns(text string) uint32 {
	switch e.config.Encoding {
	case protocol.PositionEncodingKindUTF8:
		return uint32(len(text))
	case protocol.PositionEncodingKindUTF32:
		return uint32(utf8.RuneCountInString(text))
	default:
		return uint32(len(utf16.Encode([]rune(text))))
	}
}

func (e *Editor) position(text string, offset int) protocol.Position {
	before := text[:offset]
	return protocol.Position{Line: uint32(strings.Count(before, "\n")), Character: e.columns(before[strings.LastIndex(before, "\n")+1:])}
}

func (e *Editor) offset(text string, pos protocol.Position) int {
	var at protocol.Position
	for i, r := range text {
		if at.Line == pos.Line && (at.Character >= pos.Character || r == '\n') {
			return i
		}
		if at.Character += e.columns(string(r)); r == '\n' {
			at = protocol.Position{Line: at.Line + 1}
		}
	}
	return len(text)
}

// differing returns where two texts start to differ and where that ends in each,
// without splitting a character or a CRLF.
func differing(a, b string) (start, endA, endB int) {
	whole := func(text string, i int) bool {
		return i == 0 || i == len(text) || utf8.RuneStart(text[i]) && text[i-1:i+1] != "\r\n"
	}
	for start < min(len(a), len(b)) && a[start] == b[start] {
		start++
	}
	for !whole(a, start) || !whole(b, start) {
		start--
	}
	for endA, endB = len(a), len(b); min(endA, endB) > start && a[endA-1] == b[endB-1]; {
		endA, endB = endA-1, endB-1
	}
	for !whole(a, endA) || !whole(b, endB) {
		endA, endB = endA+1, endB+1
	}
	return start, endA, endB
}
