package patch

import (
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// closest finds the lines most like a quote, in time linear in the text.
func closest(text, old string) *Miss {
	lines, quote := workspace.Lines(text), workspace.Lines(old)
	for i := range quote {
		quote[i] = strings.TrimSpace(quote[i])
	}
	longest := slices.MaxFunc(quote, func(a, b string) int { return len(a) - len(b) })
	start, weight := mostSharedLines(lines, quote)
	if weight < len(longest)/2+1 {
		line, ok := mostSimilar(lines, longest)
		if !ok && weight == 0 {
			return &Miss{}
		} else if ok {
			start = line - slices.Index(quote, longest)
		}
	}
	start = max(0, start)
	return &Miss{Line: start + 1, Lines: min(len(quote), len(lines)-start)}
}

// mostSharedLines returns where the quote would start for the most of it to agree, and how much that is.
func mostSharedLines(lines, quote []string) (start, weight int) {
	const maxRepeats = 4
	places := map[string][]int{}
	for i, line := range quote {
		if line != "" && len(places[line]) < maxRepeats {
			places[line] = append(places[line], i)
		}
	}
	weights := make([]int, len(quote)+len(lines))
	for n, line := range lines {
		line = strings.TrimSpace(line)
		for _, i := range places[line] {
			weights[len(quote)+n-i] += len(line)
		}
	}
	weight = slices.Max(weights)
	return slices.Index(weights, weight) - len(quote), weight
}

// mostSimilar compares lines by the pairs of bytes that they share with want.
func mostSimilar(lines []string, want string) (index int, ok bool) {
	pair := func(s string, i int) int { return int(s[i-1]|0x20)<<8 | int(s[i]|0x20) }
	lastSeen := make([]int32, 1<<16) // 0 for a pair that want lacks.
	pairs := 0
	for i := 1; i < len(want); i++ {
		if lastSeen[pair(want, i)] == 0 {
			lastSeen[pair(want, i)] = -1
			pairs++
		}
	}
	best := 0.4
	for n, line := range lines {
		line = strings.TrimSpace(line)
		shared := 0
		for i := 1; i < len(line); i++ {
			if seen := &lastSeen[pair(line, i)]; *seen != 0 && *seen != int32(n+1) {
				*seen = int32(n + 1)
				shared++
			}
		}
		// A quote is often part of a line, so what the line has besides counts for little.
		if score := float64(shared) / (float64(pairs) + float64(len(line)-shared+1)/8); score > best {
			best, index, ok = score, n, true
		}
	}
	return index, ok
}
