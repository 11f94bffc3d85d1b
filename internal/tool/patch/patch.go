// Package patch finds the text that a model quotes and replaces it, leaving every
// other byte as it is. Texts are bytes: they need not be UTF-8.
package patch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// Edit replaces Old with New, at its one place or at All of them.
type Edit struct {
	Old, New string
	All      bool
}

// Outcome is a text after an Edit.
type Outcome struct {
	Text  string
	Count int
	Line  int  // Of the first replacement, from 1.
	Loose bool // The match ignored indentation, and New was indented to suit.
}

// Miss is the error for an Old that is not in the text.
type Miss struct {
	Line, Lines int // The closest text: its first line, from 1, and how many. Zero if nothing is close.
}

func (*Miss) Error() string { return "old_text is not in the file" }

// span is a range of bytes.
type span struct{ start, end int }

var errNoChange = errors.New("new_text is the same as the text that it would replace, so there is nothing to change")

// Apply makes an edit. Either line end matches the other. If that finds nothing,
// one place that differs only in the space at the ends of its lines will do.
func Apply(text string, e Edit) (Outcome, error) {
	if e.Old == "" {
		return Outcome{}, errors.New("old_text is empty; quote the text to replace, or use write_file to create a file")
	}
	spans := findExact(text, e)
	if len(spans) > 1 && !e.All {
		return Outcome{}, ambiguous(text, spans, ", or set replace_all")
	}
	if len(spans) > 0 {
		return replace(text, e, spans, nil)
	}
	if strings.HasSuffix(e.Old, "\n") && !strings.HasSuffix(text, "\n") {
		// A page does not show that the last line has no end.
		end := endAround(text, len(text))
		outcome, err := Apply(text+end, e)
		outcome.Text = strings.TrimSuffix(outcome.Text, end)
		return outcome, err
	}
	if spans = findLoose(text, e.Old); len(spans) > 1 {
		return Outcome{}, ambiguous(text, spans, ", with their exact indentation")
	}
	if len(spans) == 1 {
		if indent, consistent := learnIndentation(e.Old, text, spans[0]); consistent {
			return replace(text, e, spans, indent)
		}
	}
	return Outcome{}, closest(text, e.Old)
}

func replace(text string, e Edit, spans []span, indent *indentation) (Outcome, error) {
	if len(spans) > maxReplacements {
		return Outcome{}, errors.New("old_text matches over a million places; replace it with a command")
	}
	if len(text)+len(spans)*(len(e.New)-len(e.Old)) > workspace.MaxFileSize {
		return Outcome{}, fmt.Errorf("the file would be %w", workspace.ErrTooLarge)
	}
	result := newSplice(e, indent).apply(text, spans)
	if result == text {
		return Outcome{}, errNoChange
	}
	return Outcome{result, len(spans), lineAt(text, spans[0].start), indent != nil}, nil
}

// findExact ignores the kind of line end, unless that alone tells two places apart.
func findExact(text string, e Edit) []span {
	if !strings.Contains(text, "\r") {
		return view{text: text}.find(workspace.WithLineEnd(e.Old, "\n"), e.All, nil)
	}
	spans := newView(text, withoutReturn).find(workspace.WithLineEnd(e.Old, "\n"), e.All, nil)
	if len(spans) != 1 && (!e.All || len(spans) == 0) {
		if same := (view{text: text}).find(e.Old, e.All, nil); len(same) == 1 || len(spans) == 0 {
			return same
		}
	}
	return spans
}

// findLoose matches whole words only, and a quote that starts indented only at the start of a line.
func findLoose(text, old string) []span {
	quote := newView(old, withoutSpace).text
	if strings.TrimSpace(quote) == "" {
		return nil
	}
	v, indented := newView(text, withoutSpace), indentOf(old) != "" && quote[0] != '\n'
	spans := v.find(quote, false, func(s span) bool {
		atLineStart := s.start == 0 || v.text[s.start-1] == '\n'
		return (atLineStart || !indented) && !splitsWord(v.text, s.start) && !splitsWord(v.text, s.end)
	})
	for i, s := range spans {
		if indented {
			spans[i].start = lineStart(text, s.start)
		}
		if strings.HasSuffix(old, "\n") {
			spans[i].end = lineStart(text, s.end)
		}
	}
	return spans
}

func splitsWord(text string, i int) bool {
	inWord := func(c byte) bool {
		return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return i > 0 && i < len(text) && inWord(text[i-1]) && inWord(text[i])
}

const (
	maxPlaces       = 10 // How many matches are looked for when only one is wanted.
	maxReplacements = 1_000_000
)

func ambiguous(text string, spans []span, advice string) error {
	var lines []string
	for _, s := range spans {
		lines = append(lines, strconv.Itoa(lineAt(text, s.start)))
	}
	count := strconv.Itoa(len(spans))
	if len(spans) == maxPlaces {
		count += " or more"
	}
	return fmt.Errorf("old_text matches %s places (lines %s); quote more of the lines around the one you mean%s",
		count, strings.Join(slices.Compact(lines), ", "), advice)
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

func lineStart(text string, offset int) int { return strings.LastIndexByte(text[:offset], '\n') + 1 }
