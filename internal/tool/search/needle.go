package search

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNeedles = 16

// byFrequency is the usual bytes of source code, commonest first.
const byFrequency = " et\n\tarniso0lc,du.p/()fm_xhg1=\"bv2y:-TSAERIC{}k3w4N6O8PDLM5F*VU97B;[]'G\\zHW><jXqK&+Y!%#`|$ZQJ?@~^"

// needle is text to look for by its rarest byte, which bytes.IndexByte finds many at a time.
type needle struct {
	text   []byte
	fold   bool // In either case. text is then lower-case.
	rare   int
	rarity int
}

func newNeedle(text string, fold bool) needle {
	n := needle{text: []byte(text), fold: fold, rarity: -1}
	if fold {
		n.text = bytes.ToLower(n.text)
	}
	for i, c := range n.text {
		rarity := strings.IndexByte(byFrequency, c)
		if rarity < 0 {
			rarity = len(byFrequency)
		}
		if rarity > n.rarity {
			n.rare, n.rarity = i, rarity
		}
	}
	return n
}

// index returns the offset of the needle, or len(text).
func (n *needle) index(text []byte) int {
	c := n.text[n.rare]
	if !n.fold || c < 'a' || c > 'z' {
		return n.indexBy(text, c)
	}
	// In blocks, so that a case which never occurs is not sought to the end each time.
	const block = 16 << 10
	for from := 0; from < len(text); from += block {
		part := text[from:min(len(text), from+block+len(n.text)-1)]
		if at := min(n.indexBy(part, c), n.indexBy(part, c-'a'+'A')); at < len(part) {
			return from + at
		}
	}
	return len(text)
}

func (n *needle) indexBy(text []byte, rare byte) int {
	last := len(text) - len(n.text)
	for at, misses := 0, 0; at <= last; at++ {
		i := bytes.IndexByte(text[at+n.rare:last+n.rare+1], rare)
		if i < 0 {
			break
		}
		if at += i; n.at(text[at:]) {
			return at
		}
		// Where the byte is common after all, the library's search is faster, and never quadratic.
		if misses++; misses > 8+at/16 && !n.fold {
			if i = bytes.Index(text[at:], n.text); i >= 0 {
				return at + i
			}
			break
		}
	}
	return len(text)
}

func (n *needle) at(text []byte) bool {
	for i, want := range n.text {
		if c := text[i]; c != want && (!n.fold || c < 'A' || c > 'Z' || c+'a'-'A' != want) {
			return false
		}
	}
	return true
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
	return []needle{newNeedle(slices.MaxFunc(parts, func(a, b string) int { return len(a) - len(b) }), fold)}
}

// worth estimates how few lines a set of needles lets through, and how fast.
func worth(needles []needle) int {
	if len(needles) == 0 {
		return 0
	}
	least := 1 << 30
	for _, n := range needles {
		least = min(least, 16*min(len(n.text), 12)+n.rarity)
	}
	return maxNeedles + least - len(needles)
}
