package search

import (
	"bytes"
	"encoding/binary"
	"strings"
)

// A finder returns an offset within the first place that may hold one of its needles, or len(text).
type finder func(text []byte) int

func newFinder(needles []needle) finder {
	switch {
	case len(needles) == 0:
		return func([]byte) int { return 0 }
	case len(needles) == 1 && !needles[0].fold:
		return byRarestByte(needles[0].text)
	}
	return newSampler(needles).find
}

// byFrequency is the usual bytes of source code, commonest first.
const byFrequency = " et\n\tarniso0lc,du.p/()fm_xhg1=\"bv2y:-TSAERIC{}k3w4N6O8PDLM5F*VU97B;[]'G\\zHW><jXqK&+Y!%#`|$ZQJ?@~^"

func rarest(text string) (offset, rarity int) {
	for i := range len(text) {
		r := strings.IndexByte(byFrequency, text[i])
		if r < 0 {
			r = len(byFrequency)
		}
		if r > rarity {
			offset, rarity = i, r
		}
	}
	return offset, rarity
}

// byRarestByte leaves the work to bytes.IndexByte, which looks at many bytes at a time.
func byRarestByte(needle string) finder {
	want := []byte(needle)
	rare, _ := rarest(needle)
	return func(text []byte) int {
		last := len(text) - len(want)
		for at := 0; at <= last; at++ {
			i := bytes.IndexByte(text[at+rare:last+rare+1], want[rare])
			if i < 0 {
				break
			}
			if at += i; bytes.HasPrefix(text[at:], want) {
				return at
			}
		}
		return len(text)
	}
}

// sampler finds any number of needles, in either case, in one pass. It looks at a
// gram of up to four bytes every stride bytes, which is often enough for one to
// fall wholly within the shortest needle.
type sampler struct {
	stride int
	mask   uint32 // The bytes of a gram.
	maybe  [1 << hashBits]bool
	places map[uint32][]place
}

// place is where in a needle a gram stands.
type place struct {
	text   string
	offset int
}

const (
	hashBits = 14
	caseBit  = 0x20 // Set in every byte that is compared. That also confuses a few marks, at no cost but a closer look.
)

func newSampler(needles []needle) *sampler {
	shortest := maxNeedleSize
	for _, n := range needles {
		shortest = min(shortest, len(n.text))
	}
	size := min(shortest, 4)
	s := &sampler{stride: shortest - size + 1, mask: uint32(1<<(8*uint64(size)) - 1), places: map[uint32][]place{}}
	for _, n := range needles {
		for offset := range s.stride {
			gram := s.gram([]byte(n.text[offset:] + "   "))
			s.maybe[hash(gram)], s.places[gram] = true, append(s.places[gram], place{n.text, offset})
		}
	}
	return s
}

func (s *sampler) gram(text []byte) uint32 {
	return (binary.LittleEndian.Uint32(text) | caseBit*0x01010101) & s.mask
}

func hash(gram uint32) uint32 { return gram * 0x9e3779b1 >> (32 - hashBits) }

func (s *sampler) find(text []byte) int {
	at := 0
	for ; at+4 <= len(text); at += s.stride {
		if gram := s.gram(text[at : at+4]); s.maybe[hash(gram)] && s.holds(text, at, gram) {
			return at
		}
	}
	for ; at < len(text); at += s.stride {
		var padded [4]byte
		if copy(padded[:], text[at:]); s.holds(text, at, s.gram(padded[:])) {
			return at
		}
	}
	return len(text)
}

func (s *sampler) holds(text []byte, at int, gram uint32) bool {
	for _, p := range s.places[gram] {
		if at >= p.offset && startsWith(text[at-p.offset:], p.text) {
			return true
		}
	}
	return false
}

func startsWith(text []byte, needle string) bool {
	for i := range len(needle) {
		if i == len(text) || text[i]|caseBit != needle[i]|caseBit {
			return false
		}
	}
	return true
}
