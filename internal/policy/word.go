package policy

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// word is one word of a command.
type word struct {
	source  string
	value   string // Without quotes
	glob    bool   // It has an unquoted * or ?.
	dynamic bool   // Only running the command would give its value.
}

func (w word) equal(other word) bool {
	if w.dynamic || other.dynamic || w.glob || other.glob {
		return w.source == other.source
	}
	return w.value == other.value
}

func (w word) plain() bool { return !w.dynamic && !w.glob }
func (w word) flag() bool  { return len(w.value) > 1 && w.value[0] == '-' }

func sourceOf(text string, n syntax.Node) string {
	from, to := int(n.Pos().Offset()), min(int(n.End().Offset()), len(text))
	return text[min(from, to):to]
}

// readWord works out what bash would make of a word of text. The expansions
// that it does not follow (variables, ~, braces, brackets) make the word dynamic.
func readWord(text string, n *syntax.Word) word {
	w := word{source: sourceOf(text, n)}
	var value, bare strings.Builder
	for _, part := range n.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(unescape(part.Value, ""))
			bare.WriteString(part.Value)
		case *syntax.SglQuoted:
			value.WriteString(part.Value)
			w.dynamic = w.dynamic || part.Dollar
		case *syntax.DblQuoted:
			w.dynamic = !readQuoted(&value, part) || w.dynamic
		default:
			w.dynamic = true
		}
	}
	w.value = value.String()
	unquoted := bare.String()
	w.glob = strings.ContainsAny(unquoted, "*?")
	braces := strings.Contains(unquoted, "{") && (strings.Contains(unquoted, ",") || strings.Contains(w.value, ".."))
	w.dynamic = w.dynamic || braces || strings.HasPrefix(unquoted, "~") || strings.Contains(unquoted, "=~") ||
		strings.Contains(unquoted, "[") && w.value != "["
	return w
}

func readQuoted(value *strings.Builder, n *syntax.DblQuoted) (known bool) {
	known = !n.Dollar
	for _, part := range n.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			value.WriteString(unescape(lit.Value, "$`\"\\"))
		} else if text, ok := quotedDocument(part); ok {
			value.WriteString(text)
		} else {
			known = false
		}
	}
	return known
}

// unescape drops the backslash before the given characters, or before any if none is given.
func unescape(s, before string) string {
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (before == "" || strings.IndexByte(before, s[i+1]) >= 0) {
			i++
		}
		out.WriteByte(s[i])
	}
	return out.String()
}

// quotedDocument recognises $(cat <<'EOF' … EOF), the usual way to pass a commit message.
func quotedDocument(part syntax.WordPart) (string, bool) {
	sub, ok := part.(*syntax.CmdSubst)
	if !ok || len(sub.Stmts) != 1 || len(sub.Stmts[0].Redirs) != 1 {
		return "", false
	}
	call, ok := sub.Stmts[0].Cmd.(*syntax.CallExpr)
	doc := sub.Stmts[0].Redirs[0]
	if !ok || len(call.Args) != 1 || call.Args[0].Lit() != "cat" || doc.Op != syntax.Hdoc || doc.N != nil || doc.Hdoc == nil {
		return "", false
	}
	_, quoted := doc.Word.Parts[0].(*syntax.SglQuoted)
	return strings.TrimRight(doc.Hdoc.Lit(), "\n"), quoted
}
