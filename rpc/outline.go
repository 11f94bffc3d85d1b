package rpc

// The bounds of an outline.
const (
	outlineDepth  = 3
	outlineString = 4 << 10
	outlineSize   = 64 << 10
)

// An outline takes JSON of any size and keeps little of it: arrays, deep
// objects and long strings are emptied. What is left of a message that is too
// large still says what it was and who waits for its answer.
type outline struct {
	kept []byte

	depth    int
	skipFrom int // The depth of the container that is being emptied, or 0.

	inString, escaped bool
	start, length     int // Of the current string: where it is in kept, and its size so far.
}

func (o *outline) add(data []byte) {
	for _, c := range data {
		if o.inString {
			o.addToString(c)
			continue
		}
		if c == '}' || c == ']' {
			if o.depth == o.skipFrom {
				o.skipFrom = 0
			}
			o.depth--
		}
		if c > ' ' {
			o.keep(c)
		}
		switch c {
		case '"':
			o.inString, o.start, o.length = true, len(o.kept), 0
		case '{', '[':
			if o.depth++; o.skipFrom == 0 && (c == '[' || o.depth > outlineDepth) {
				o.skipFrom = o.depth
			}
		}
	}
}

func (o *outline) addToString(c byte) {
	o.inString = o.escaped || c != '"'
	o.escaped = !o.escaped && c == '\\'
	o.length++
	if o.length > outlineString {
		o.kept = o.kept[:o.start]
	}
	if o.length <= outlineString || !o.inString {
		o.keep(c)
	}
}

func (o *outline) keep(c byte) {
	if o.skipFrom == 0 && len(o.kept) < outlineSize {
		o.kept = append(o.kept, c)
	}
}
