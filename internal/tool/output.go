package tool

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Bounds on what a call returns, in bytes.
const (
	MaxText = 32 << 10 // What the model is sent.
	MaxFull = 8 << 20  // What is kept for it to page through.
)

const maxTitle = 120

// bounded makes Text valid UTF-8 of at most MaxText bytes, keeping the whole in Full.
func (r Result) bounded() Result {
	if r.Text = valid(r.Text); len(r.Text) > MaxText {
		if r.Full == nil {
			r.Full = []byte(Shorten(r.Text, MaxFull))
		}
		r.Text = Shorten(r.Text, MaxText)
	}
	return r
}

// Shorten fits text into limit bytes by leaving out its middle, and says how much
// that was. It cuts between lines if it can, and otherwise between characters.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	const noteSize, longLine = 48, 400
	half := max(0, limit-noteSize) / 2
	head, tail := prefix(text, half), suffix(text, half)
	if i := strings.LastIndexByte(head, '\n'); i >= 0 && len(head)-i < longLine {
		head = head[:i]
	}
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < longLine {
		tail = tail[i+1:]
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-len(head)-len(tail), tail)
}

// prefix returns at most the first n bytes of text, and splits no character.
func prefix(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for back := 0; back < utf8.UTFMax-1 && n > 0 && !utf8.RuneStart(text[n]); back++ {
		n--
	}
	return text[:n]
}

// suffix returns at most the last n bytes of text, and splits no character.
func suffix(text string, n int) string {
	text = text[max(0, len(text)-n):]
	for skip := 0; skip < utf8.UTFMax-1 && text != "" && !utf8.RuneStart(text[0]); skip++ {
		text = text[1:]
	}
	return text
}

func valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

// oneLine makes a short title that is safe to show anywhere.
func oneLine(text string) string {
	short := prefix(text, maxTitle)
	if len(short) < len(text) {
		short += "…"
	}
	return strings.Join(strings.FieldsFunc(valid(short), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	}), " ")
}

// plural returns a count with its noun, such as "2 lines".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// showPath quotes a name that would otherwise break a listing of one name a line.
func showPath(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == utf8.RuneError }) {
		return strconv.Quote(name)
	}
	return name
}
