package search

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNeedles = 256
	// Of a longer literal the start will do, which also bounds the cost of a near miss.
	maxNeedleSize = 32
)

// needle is text that a match contains.
type needle struct {
	text string
	fold bool // Its ASCII letters may be in either case.
}

// required returns needles of which every match of re contains one, or nil.
func required(re *syntax.Regexp) []needle {
	switch re.Op {
	case syntax.OpLiteral:
		return literal(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []needle
		for _, sub := range re.Sub {
			if needles := required(sub); worth(needles) > worth(best) {
				best = needles
			}
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			needles := required(sub)
			if all = append(all, needles...); needles == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	default:
	}
	return nil
}

// literal returns the longest part of a literal that can be compared byte by byte.
// That leaves out letters past ASCII when case is ignored, and so a "k" or an "s"
// does not find the Kelvin sign or the long s.
func literal(runes []rune, fold bool) []needle {
	parts := strings.FieldsFunc(string(runes), func(r rune) bool {
		return r == utf8.RuneError || fold && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r
	})
	if len(parts) == 0 {
		return nil
	}
	longest := slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) })
	return []needle{{longest[:min(len(longest), maxNeedleSize)], fold}}
}

// worth estimates how few lines a set of needles lets through, and how fast.
func worth(needles []needle) int {
	if len(needles) == 0 {
		return 0
	}
	least := 1 << 30
	for _, n := range needles {
		_, rarity := rarest(n.text)
		least = min(least, 16*min(len(n.text), 12)+rarity)
	}
	return maxNeedles + least - len(needles)
}
