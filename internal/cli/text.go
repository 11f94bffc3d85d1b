package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// steers reports whether a terminal would act on r, or reorder text by it, instead of showing it.
func steers(r rune) bool {
	return unicode.IsControl(r) || r >= '\u202a' && unicode.Is(unicode.Bidi_Control, r)
}

// harmless spells out every character that steers a terminal, except tabs and line ends.
func harmless(s string) string {
	return escape(s, func(r rune, rest string) string {
		if r == '\n' || r == '\t' || strings.HasPrefix(rest, "\r\n") {
			return string(r)
		}
		return spell(r, rest)
	})
}

// oneLine is harmless for a name or title, which must not start a line or column of its own.
func oneLine(s string) string { return escape(s, spell) }

// harmlessJSON escapes, in encoded JSON, the steering characters that encoders let through.
func harmlessJSON(s string) string {
	return escape(s, func(r rune, _ string) string { return fmt.Sprintf(`\u%04x`, r) })
}

func spell(r rune, _ string) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

// escape replaces steering characters. The replacer also gets the text from that character on.
func escape(s string, replace func(r rune, rest string) string) string {
	var b strings.Builder
	b.Grow(len(s))
	for i, r := range s {
		if steers(r) {
			b.WriteString(replace(r, s[i:]))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// brief cuts text to a line of at most width characters.
func brief(s string, width int) string {
	runes := []rune(oneLine(strings.Join(strings.Fields(s), " ")))
	if len(runes) <= width {
		return string(runes)
	}
	return string(runes[:width-1]) + "…"
}

// lines splits text into lines without their ends.
func lines(s string) []string {
	var all []string
	for line := range strings.Lines(s) {
		all = append(all, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return all
}

func when(millis int64) string { return time.UnixMilli(millis).Format("2006-01-02 15:04") }

func size(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	value, units := float64(bytes)/1024, "KMGT"
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", value, units[0])
}

func spent(u rpc.Usage) string {
	s := fmt.Sprintf("%d tokens in, %d out", u.InputTokens+u.CacheReadTokens+u.CacheWriteTokens, u.OutputTokens)
	if u.Cost > 0 {
		s += fmt.Sprintf(", $%.4f", u.Cost)
	}
	return s
}
