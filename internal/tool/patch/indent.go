package patch

import (
	"cmp"
	"slices"
	"strings"
)

const usualTab = 4

// indentation turns the model's indentation into the file's. It is the levels
// that a match showed, shallowest first.
type indentation struct{ levels []level }

type level struct{ model, file string }

// learnIndentation reports false if the quote is nested otherwise than the file,
// since in some languages it is then other code.
func learnIndentation(old, text string, match span) (in *indentation, consistent bool) {
	var levels []level
	start := lineStart(text, match.start)
	quoted, found := strings.Split(old, "\n"), strings.Split(text[start:match.end], "\n")
	for i, line := range quoted {
		if strings.TrimSpace(line) != "" {
			levels = append(levels, level{indentOf(line), indentOf(found[i])})
		}
	}
	if indentOf(old) != "" || strings.TrimSpace(quoted[0]) == "" {
		return ordered(levels)
	}
	// A first line that is not indented may show the quote's outermost level, or
	// only that the quote starts where the words do.
	if strings.TrimSpace(text[start:match.start]) == "" {
		if in, ok := ordered(slices.Clone(levels)); ok && in.even() {
			return in, true
		}
	}
	return ordered(levels[1:])
}

func ordered(levels []level) (in *indentation, consistent bool) {
	slices.SortStableFunc(levels, func(a, b level) int { return width(a.model) - width(b.model) })
	levels = slices.Compact(levels)
	for i := 1; i < len(levels); i++ {
		a, b := levels[i-1], levels[i]
		if cmp.Compare(width(a.model), width(b.model)) != cmp.Compare(width(a.file), width(b.file)) {
			return nil, false
		}
	}
	return &indentation{levels}, true
}

// even reports whether the quote steps in from its first line no further than the file does.
func (in *indentation) even() bool {
	if len(in.levels) < 2 || in.levels[0].file == "" {
		return true
	}
	a, b := in.levels[0], in.levels[1]
	return width(b.model)-width(a.model) <= width(b.file)-width(a.file)
}

func width(indent string) int { return len(indent) + strings.Count(indent, "\t")*(usualTab-1) }

// apply indents a line of the new text. A blank one is left alone, unless it is
// the last, which the rest of a line of the file follows.
func (in *indentation) apply(line string, last bool) string {
	indent := indentOf(line)
	if len(in.levels) == 0 || indent == line && (!last || line == "") {
		return line
	}
	base, deepest := in.levels[0], in.levels[len(in.levels)-1]
	for _, l := range in.levels {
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
func (in *indentation) scale(indent string) (unit string, model, file int) {
	first, last := in.levels[0], in.levels[len(in.levels)-1]
	theirs := (last.model + indent + " ")[:1]
	unit = (last.file + theirs)[:1]
	model, file = len(last.model)-len(first.model), len(last.file)-len(first.file)
	switch {
	case model > 0 && file > 0:
		return unit, model, file
	case unit == theirs:
		return unit, 1, 1
	case last.model != "" && last.file != "":
		return unit, len(last.model), len(last.file)
	case unit == "\t":
		return unit, usualTab, 1
	}
	return unit, 1, usualTab
}
