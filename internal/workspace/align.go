package workspace

import (
	"slices"
	"sort"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// exactLimit is how many inserted and deleted lines lcs looks through. Past that,
// it reports the rest as one replacement.
const exactLimit = 100

// DiffLines returns, in order, the replacements that turn a into b. They are
// minimal when few. Otherwise the texts are first aligned on the lines that each
// has once, so that many scattered changes still come out one by one.
func DiffLines(a, b []string) []lcs.Diff {
	diffs := lcs.DiffLines(a, b)
	cost := 0
	for _, d := range diffs {
		cost += d.End - d.Start + d.ReplEnd - d.ReplStart
	}
	if cost < exactLimit || len(a) == 0 || len(b) == 0 {
		return diffs
	}
	diffs = nil
	var from pair
	for _, to := range append(anchors(a, b), pair{len(a), len(b)}) {
		if x, y := a[from.a:to.a], b[from.b:to.b]; !slices.Equal(x, y) {
			for _, d := range lcs.DiffLines(x, y) {
				diffs = append(diffs, lcs.Diff{
					Start: from.a + d.Start, End: from.a + d.End,
					ReplStart: from.b + d.ReplStart, ReplEnd: from.b + d.ReplEnd,
				})
			}
		}
		from = pair{to.a + 1, to.b + 1}
	}
	return diffs
}

// pair is the index of one line in both texts.
type pair struct{ a, b int }

// anchors returns the longest run, in the same order in both texts, of lines that each has once.
func anchors(a, b []string) []pair {
	const none, many = -1, -2
	index := make(map[string]int, len(a))
	inB := make([]int, len(a))
	for i, line := range a {
		inB[i] = none
		if first, ok := index[line]; ok {
			inB[first] = many
		} else {
			index[line] = i
		}
	}
	for j, line := range b {
		if i, ok := index[line]; ok && inB[i] == none {
			inB[i] = j
		} else if ok {
			inB[i] = many
		}
	}
	var tails []int // tails[n] ends the best run of n+1 lines.
	previous := make([]int, len(a))
	for i, j := range inB {
		if j < 0 {
			continue
		}
		n := sort.Search(len(tails), func(n int) bool { return inB[tails[n]] > j })
		if n > 0 {
			previous[i] = tails[n-1]
		}
		if n == len(tails) {
			tails = append(tails, i)
		}
		tails[n] = i
	}
	run := make([]pair, len(tails))
	for n := len(run) - 1; n >= 0; n-- {
		run[n] = pair{tails[n], inB[tails[n]]}
		if n > 0 {
			tails[n-1] = previous[tails[n]]
		}
	}
	return run
}
