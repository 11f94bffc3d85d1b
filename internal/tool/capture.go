package tool

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"
)

// maxLive bounds the output that clients are shown while a command runs.
const maxLive = 1 << 20

// capture keeps the start and the end of a stream in bounded memory.
type capture struct {
	limit int
	live  func(text string) // May be nil

	mu   sync.Mutex
	kept ends

	shown int
	split []byte // The start of a character that live has not had yet
}

// ends is a stream without its middle.
type ends struct {
	head, tail []byte
	dropped    int64
}

// Write is called by one goroutine.
func (c *capture) Write(p []byte) (int, error) {
	c.show(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	half, k := c.limit/2, &c.kept
	n := min(len(p), half-len(k.head))
	k.head, k.tail = append(k.head, p[:n]...), append(k.tail, p[n:]...)
	if extra := len(k.tail) - half; extra > half {
		k.tail, k.dropped = append(k.tail[:0], k.tail[extra:]...), k.dropped+int64(extra)
	}
	return len(p), nil
}

func (c *capture) show(p []byte) {
	if c.live == nil || c.shown >= maxLive {
		return
	}
	c.shown += len(p)
	c.split = append(c.split, p...)
	whole := len(c.split)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(c.split[i:]) {
			whole = i
		}
	}
	text := printable(string(c.split[:whole]))
	if c.split = append(c.split[:0], c.split[whole:]...); c.shown >= maxLive {
		text += "\n[The rest is not shown as it comes]\n"
	}
	if text != "" {
		c.live(text)
	}
}

// take returns what has come since it was last called.
func (c *capture) take() ends {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.kept
	c.kept = ends{}
	return taken
}

// peek returns, in at most limit bytes, what take would.
func (c *capture) peek(limit int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kept.text(limit)
}

func (c *capture) contains(text string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return bytes.Contains(c.kept.head, []byte(text)) || bytes.Contains(c.kept.tail, []byte(text))
}

func (e ends) size() int64 { return int64(len(e.head)+len(e.tail)) + e.dropped }

// text returns the stream in about limit bytes, and says how much of its middle is left out.
func (e ends) text(limit int) string {
	all := string(e.head) + string(e.tail)
	if e.dropped == 0 {
		return printable(Shorten(all, limit))
	}
	const noteSize = 48
	half := min((limit-noteSize)/2, len(e.head)-utf8.UTFMax)
	head, tail := prefix(all, half), suffix(all, half)
	return printable(fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, e.size()-int64(len(head)+len(tail)), tail))
}

// printable replaces NUL and what is not UTF-8, never by more bytes.
func printable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "?"), "\x00", "?")
}
