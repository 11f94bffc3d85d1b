package workspace

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const diffContext = 3

// Diff returns a unified diff in valid UTF-8, or "" if nothing differs. Its time
// grows about linearly, however little the two sides share.
func Diff(path string, before, after []byte) string {
	if bytes.Equal(before, after) {
		return ""
	}
	from, to := diffLabel("a", path), diffLabel("b", path)
	oldText, oldOK := DecodeBytes(before)
	newText, newOK := DecodeBytes(after)
	if !oldOK || !newOK {
		return fmt.Sprintf("Binary files %s and %s differ\n", from, to)
	}
	if bytes.Equal(oldText, newText) {
		return fmt.Sprintf("The encodings of %s and %s differ\n", from, to)
	}
	skipped, a, b := differingLines(oldText, newText)
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", from, to)
	for diffs := DiffLines(a, b); len(diffs) > 0; {
		n := 1
		for n < len(diffs) && diffs[n].Start-diffs[n-1].End <= 2*diffContext {
			n++
		}
		writeHunk(&out, skipped, a, b, diffs[:n])
		diffs = diffs[n:]
	}
	return strings.ToValidUTF8(out.String(), "\uFFFD")
}

func diffLabel(side, path string) string {
	label := side + "/" + strings.TrimPrefix(path, "/")
	if !utf8.ValidString(label) || strings.ContainsFunc(label, func(r rune) bool { return r < ' ' }) {
		return strconv.Quote(label)
	}
	return label
}

// differingLines splits only the part of two texts that differs, with its
// context, and says how many lines come before it.
func differingLines(before, after []byte) (skipped int, a, b []string) {
	head, tail := commonEnds(before, after)
	for i := 0; i <= diffContext && head >= 0; i++ {
		head = bytes.LastIndexByte(before[:head], '\n')
	}
	head++
	for i := 0; i <= diffContext && tail > 0; i++ {
		if n := bytes.IndexByte(before[len(before)-tail:], '\n'); n >= 0 {
			tail -= n + 1
		} else {
			tail = 0
		}
	}
	return bytes.Count(before[:head], []byte("\n")),
		Lines(string(before[head : len(before)-tail])), Lines(string(after[head : len(after)-tail]))
}

// commonEnds returns the lengths of a common prefix and suffix that do not overlap.
func commonEnds[T ~string | ~[]byte](a, b T) (head, tail int) {
	const stride = 256
	n := min(len(a), len(b))
	for head+stride <= n && string(a[head:head+stride]) == string(b[head:head+stride]) {
		head += stride
	}
	for head < n && a[head] == b[head] {
		head++
	}
	for head+tail+stride <= n && string(a[len(a)-tail-stride:len(a)-tail]) == string(b[len(b)-tail-stride:len(b)-tail]) {
		tail += stride
	}
	for head+tail < n && a[len(a)-tail-1] == b[len(b)-tail-1] {
		tail++
	}
	return head, tail
}

func writeHunk(out *strings.Builder, skipped int, a, b []string, diffs []lcs.Diff) {
	first, last := diffs[0], diffs[len(diffs)-1]
	lead, trail := min(diffContext, first.Start), min(diffContext, len(a)-last.End)
	fmt.Fprintf(out, "@@ -%s +%s @@\n",
		lineRange(skipped+first.Start-lead, skipped+last.End+trail),
		lineRange(skipped+first.ReplStart-lead, skipped+last.ReplEnd+trail))
	at := first.Start - lead
	for _, d := range diffs {
		writeLines(out, ' ', a[at:d.Start])
		writeLines(out, '-', a[d.Start:d.End])
		writeLines(out, '+', b[d.ReplStart:d.ReplEnd])
		at = d.End
	}
	writeLines(out, ' ', a[at:at+trail])
}

func lineRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return strconv.Itoa(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func writeLines(out *strings.Builder, mark byte, lines []string) {
	for _, line := range lines {
		out.WriteByte(mark)
		out.WriteString(line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}
