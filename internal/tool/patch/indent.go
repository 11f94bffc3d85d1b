package patch

import (
	"slices"
	"strings"
)

const usualTab = 4

// indentation turns the model's indentation into the file's. It is the levels
// that a match showed, shallowest first. Nil changes nothing.
type indentation []level

type level struct{ model, file string }

// learnIndentation reports false if the quote is nested otherwise than the file,
// since in some languages it is then other code.
func learnIndentation(old, match string) (in indentation, consistent bool) {
	in = indentation{}
	quoted, found := strings.Split(old, "\n"), strings.Split(match, "\n")
	for i, line := range quoted {
		if l := (level{indentOf(line), indentOf(found[i])}); strings.TrimSpace(line) != "" && (i > 0 || l.model != "") {
			in = append(in, l)
		}
	}
	slices.SortStableFunc(in, func(a, b level) int { return width(a.model) - width(b.model) })
	in = slices.Compact(in)
	for i := 1; i < len(in); i++ {
		if width(in[i].model) == width(in[i-1].model) != (width(in[i].file) == width(in[i-1].file)) || width(in[i].file) < width(in[i-1].file) {
			return nil, false
		}
	}
	return in, true
}

func width(indent string) int { return len(indent) + strings.Count(indent, "\t")*(2*usualTab-1) }

// apply indents a line of the new text. A blank one is left alone, unless it is
// the last, which the rest of a line of the file follows.
func (in indentation) apply(line string, last bool) string {
	indent := indentOf(line)
	if len(in) == 0 || indent == line && (!last || line == "") {
		return line
	}
	base, deepest := in[0], in[len(in)-1]
	for _, l := range in {
		if l.model == indent {
			return l.file + line[len(indent):]
		}
		if len(l.model) < len(indent) {
			base = l
		}
	}
	if indent != "" && deepest.model != "" && indent[0] != deepest.model[0] || indent == "" && base.file == "" {
		return line // Not in the style of the quote, so already in the file's.
	}
	unit, model, file := in.scale(indent)
	more := (len(indent) - len(base.model)) * file
	if more < 0 {
		return base.file[:max(0, len(base.file)+more/model)] + line[len(indent):]
	}
	return base.file + strings.Repeat(unit, more/model) + strings.Repeat(" ", more%model/file) + line[len(indent):]
}

// scale returns the file's character of indentation, and how many of the model's
// stand for how many of those.
func (in indentation) scale(indent string) (unit string, model, file int) {
	first, last := in[0], in[len(in)-1]
	theirs := (last.model + indent + " ")[:1]
	unit = (last.file + theirs)[:1]
	model, file = len(last.model)-len(first.model), len(last.file)-len(first.file)
	switch {
	case model > 0 && file > 0:
		return unit, model, file
	case unit == theirs:
		return unit, 1, 1
	case last.model != "":
		return unit, len(last.model), len(last.file)
	case unit == "\t":
		return unit, usualTab, 1
	}
	return unit, 1, usualTab
}
