package workspace

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// mapper owns every conversion between byte offsets and LSP positions.
//
// A position is a line and a count of code units within it, both from 0. The
// client chooses the unit: a byte (utf-8), a UTF-16 unit, of which a character
// past U+FFFF has two, or a code point (utf-32). A position past the end of its
// line or of the text means that end, and one inside a character means its start.
//
// Lines end at "\n" or "\r\n", and at "\r" in a text with no "\n". LSP lets "\r"
// end a line anywhere, but the editors that keep such mixed text (Vim's family)
// count every "\r" in it as a character, and the others never send it.
type mapper struct{ encoding protocol.PositionEncodingKind }

func (m mapper) units(r rune, size int) uint32 {
	switch m.encoding {
	case protocol.PositionEncodingKindUTF8:
		return uint32(size)
	case protocol.PositionEncodingKindUTF32:
		return 1
	default:
		return uint32(utf16.RuneLen(r))
	}
}

func lineBreak(text string) string {
	if !strings.Contains(text, "\n") && strings.Contains(text, "\r") {
		return "\r"
	}
	return "\n"
}

// offset also reports whether the position's line exists.
func (m mapper) offset(text string, pos protocol.Position) (int, bool) {
	end, rest := lineBreak(text), text
	for range pos.Line {
		var found bool
		if _, rest, found = strings.Cut(rest, end); !found {
			return len(text), false
		}
	}
	line, _, _ := strings.Cut(rest, end)
	column := 0
	for left := pos.Character; column < len(line); {
		r, size := utf8.DecodeRuneInString(line[column:])
		if m.units(r, size) > left {
			break
		}
		left -= m.units(r, size)
		column += size
	}
	if column == len(line) && len(line) < len(rest) && strings.HasSuffix(line, "\r") && LineEnd(text) == "\r\n" {
		column--
	}
	return len(text) - len(rest) + column, true
}

// advance returns the position that follows text, which starts at pos.
func (m mapper) advance(pos protocol.Position, text, end string) protocol.Position {
	if last := strings.LastIndex(text, end); last >= 0 {
		pos = protocol.Position{Line: pos.Line + uint32(strings.Count(text, end))}
		text = text[last+1:]
	}
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		pos.Character += m.units(r, size)
		text = text[size:]
	}
	return pos
}

// apply replaces a range of text.
func (m mapper) apply(text string, r protocol.Range, replacement string) string {
	start, exists := m.offset(text, r.Start)
	end, _ := m.offset(text, r.End)
	if !exists && replacement != "" && !strings.HasSuffix(text, lineBreak(text)) {
		// Neovim counts a final line end even when it has not sent one.
		replacement = WithLineEnd("\n", LineEnd(text)) + replacement
	}
	return text[:min(start, end)] + replacement + text[max(start, end):]
}

// edits returns small edits that turn before into after, so that cursors, marks
// and folds elsewhere stay where they are.
//
// To Neovim the final line end is not text, and writing one makes a blank line,
// unless the edit's range runs past the last line. So no edit touches a final
// line end that stays, and one that adds it runs past, which to others is the end.
func (m mapper) edits(before, after string) []protocol.TextEdit {
	had, has := FinalEnd(before), FinalEnd(after)
	if had == has && lineBreak(before) == lineBreak(strings.TrimSuffix(before, had)) {
		before, after = strings.TrimSuffix(before, had), strings.TrimSuffix(after, has)
	}
	edits := m.lineEdits(before, after)
	if had == "" && has != "" {
		last := &edits[len(edits)-1].Range
		last.End = protocol.Position{Line: last.End.Line + 1}
	}
	return edits
}

func (m mapper) lineEdits(before, after string) []protocol.TextEdit {
	a, b := Lines(before), Lines(after)
	var edits []protocol.TextEdit
	var pos protocol.Position
	end, line := lineBreak(before), 0
	for _, d := range DiffLines(a, b) {
		pos.Line += uint32(d.Start - line)
		old, text := strings.Join(a[d.Start:d.End], ""), strings.Join(b[d.ReplStart:d.ReplEnd], "")
		head, tail := commonEnds(old, text)
		for !boundary(old, head) || !boundary(text, head) {
			head--
		}
		for !boundary(old, len(old)-tail) || !boundary(text, len(text)-tail) {
			tail--
		}
		edits = append(edits, protocol.TextEdit{
			Range:   protocol.Range{Start: m.advance(pos, old[:head], end), End: m.advance(pos, old[:len(old)-tail], end)},
			NewText: text[head : len(text)-tail],
		})
		pos, line = m.advance(pos, old, end), d.End
	}
	return edits
}

// boundary reports whether a position can name an offset.
func boundary(text string, i int) bool {
	return i == 0 || i == len(text) || utf8.RuneStart(text[i]) && text[i-1:i+1] != "\r\n"
}

// Edited is what a client that counts UTF-16 units makes of text by applying an edit of the server's.
func Edited(text string, change *protocol.TextDocumentEdit) string {
	for _, element := range slices.Backward(change.Edits) {
		if edit, ok := element.(*protocol.TextEdit); ok {
			text = mapper{protocol.PositionEncodingKindUTF16}.apply(text, edit.Range, edit.NewText)
		}
	}
	return text
}
