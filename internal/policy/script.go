package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// Past these, a command is not taken apart.
const (
	maxParts = 200
	maxWords = 1000
	maxDirs  = 16
)

// part is a simple command with its redirections.
type part struct {
	assigns   []string
	words     []word
	redirects []redirect // Those that name a file
	fed       bool       // It reads a pipe or a here-document, which may be a program.
	dirs      []string   // The folders that it may run in; nil if they are unknown
}

type redirect struct {
	op   string
	file word
}

func (r redirect) writes() bool { return strings.Contains(r.op, ">") }

// text writes the part with its first n words.
func (p part) text(n int) string {
	pieces := slices.Clone(p.assigns)
	for _, w := range p.words[:n] {
		pieces = append(pieces, w.source)
	}
	for _, r := range p.redirects {
		pieces = append(pieces, r.op+r.file.source)
	}
	return strings.Join(pieces, " ")
}

func (p part) String() string { return p.text(len(p.words)) }

// script is a command, taken apart as bash would. Lists, pipelines, groups and
// substitutions are followed. Whatever else can bind a name or evaluate text
// (loops, functions, arithmetic, most forms of ${…}) makes the whole unclear.
type script struct {
	text    string
	tree    *syntax.File // Nil if the text does not parse
	parts   []part
	unclear string // Why the parts do not tell the whole story

	// While walking: the words so far, and the possible folders now and so far.
	words         int
	here, visited []string
}

func parseScript(text, root string) *script {
	s := &script{text: text, here: []string{root}, visited: []string{root}}
	tree, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		s.unclear = fmt.Sprintf("the command cannot be parsed (%v)", err)
		return s
	}
	s.tree = tree
	// In these the parser and bash can disagree on where a word, comment or document ends.
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		s.unclear = "the command holds control characters"
	} else if strings.Contains(text, "\\\n") && (strings.Contains(text, "#") || strings.Contains(text, "<<") || strings.Contains(text, "$")) {
		s.unclear = "the command has a continued line beside a comment, an expansion or a here-document"
	}
	s.list(tree.Stmts)
	return s
}

func (s *script) giveUp(n syntax.Node) {
	if s.unclear == "" {
		s.unclear = fmt.Sprintf("what `%s` would run cannot be told beforehand", brief(sourceOf(s.text, n)))
	}
}

// list walks statements that run whether or not the one before succeeded.
func (s *script) list(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		s.stmt(stmt, false)
		s.here = s.visited
	}
}

func (s *script) stmt(n *syntax.Stmt, fed bool) {
	if len(s.parts) >= maxParts {
		s.giveUp(n)
	}
	if s.unclear != "" {
		return
	}
	p := part{fed: fed, dirs: s.here}
	for _, r := range n.Redirs {
		s.redirect(&p, r)
	}
	switch cmd := n.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		s.call(&p, cmd)
	case *syntax.BinaryCmd:
		s.binary(cmd, p.fed)
	case *syntax.Subshell:
		s.list(cmd.Stmts)
	case *syntax.Block:
		s.list(cmd.Stmts)
	default:
		s.giveUp(cmd)
	}
	if len(p.assigns)+len(p.words)+len(p.redirects) > 0 {
		s.parts = append(s.parts, p)
	}
	if n.Negated {
		s.here = s.visited
	}
}

// binary knows the folder after "cd x &&", and otherwise assumes any so far.
func (s *script) binary(n *syntax.BinaryCmd, fed bool) {
	before := s.here
	s.stmt(n.X, fed)
	switch n.Op {
	case syntax.AndStmt:
		s.stmt(n.Y, fed)
		return
	case syntax.OrStmt:
		s.here = s.visited
		s.stmt(n.Y, fed)
	default:
		s.here = before
		s.stmt(n.Y, true)
	}
	s.here = s.visited
}

func (s *script) call(p *part, n *syntax.CallExpr) {
	for _, a := range n.Assigns {
		if a.Index != nil || a.Array != nil {
			s.giveUp(a)
		}
		s.expansions(a.Value)
		p.assigns = append(p.assigns, sourceOf(s.text, a))
	}
	if s.words += len(n.Args); s.words > maxWords {
		s.giveUp(n)
	}
	for _, arg := range n.Args {
		s.expansions(arg)
		p.words = append(p.words, readWord(s.text, arg))
	}
	if len(p.words) > 0 && slices.Contains([]string{"cd", "pushd", "popd"}, p.words[0].value) {
		s.enter(p.words)
	}
}

func (s *script) redirect(p *part, n *syntax.Redirect) {
	s.expansions(n.Word)
	s.expansions(n.Hdoc)
	op, file := n.Op.String(), readWord(s.text, n.Word)
	if n.N != nil {
		if op = n.N.Value + op; !isNumber(n.N.Value) {
			s.giveUp(n)
		}
	}
	p.fed = p.fed && op[0] != '<' && op[0] != '0' // This takes the pipe's place.
	switch {
	case strings.Contains(op, "<<"):
		p.fed = true
		// What a variable holds is not for the model to read unasked.
		if file.dynamic || n.Hdoc != nil && n.Hdoc.Lit() == "" {
			s.giveUp(n)
		}
	case file.plain() && strings.HasSuffix(op, "&") && (isNumber(file.value) || file.value == "-"):
	case file.plain() && file.value == os.DevNull:
	default:
		p.redirects = append(p.redirects, redirect{op, file})
	}
}

// expansions walks the commands inside a word.
func (s *script) expansions(w *syntax.Word) {
	if w == nil {
		return
	}
	syntax.Walk(w, func(n syntax.Node) bool {
		switch n := n.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
			return true
		case *syntax.CmdSubst:
			if n.Backquotes || n.TempFile || n.ReplyVar {
				s.giveUp(n)
			}
			s.list(n.Stmts)
		case *syntax.ParamExp:
			if n.Param == nil || !slices.Contains([]string{"$" + n.Param.Value, "${" + n.Param.Value + "}"}, sourceOf(s.text, n)) {
				s.giveUp(n)
			}
		default:
			s.giveUp(n)
		}
		return false
	})
}

// enter follows a cd to a folder that is reached through no link, where the
// shell's idea of ".." and the kernel's agree.
func (s *script) enter(words []word) {
	known := len(words) == 2 && words[0].value == "cd" && words[1].plain() && !strings.HasPrefix(words[1].value, "-") && s.here != nil
	var next []string
	for _, dir := range s.here {
		if known {
			target := under(dir, words[1].value)
			resolved, err := filepath.EvalSymlinks(target)
			known = err == nil && resolved == filepath.Clean(target) || !workspace.Exists(target) && !workspace.Exists(filepath.Clean(target))
			next = append(next, filepath.Clean(target))
		}
	}
	if !known || s.visited == nil || len(s.visited) > maxDirs {
		s.here, s.visited = nil, nil
		return
	}
	s.here, s.visited = next, slices.Concat(s.visited, next)
}

// under joins without cleaning, since ".." after a link is not the link's folder.
func under(dir, name string) string {
	if filepath.IsAbs(name) || strings.HasPrefix(name, "/") {
		return name
	}
	return dir + string(filepath.Separator) + name
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// brief shortens a piece of a command to fit in a sentence.
func brief(s string) string {
	if line, _, more := strings.Cut(s, "\n"); more || len(s) > 200 {
		return strings.ToValidUTF8(line[:min(len(line), 200)], "") + "…"
	}
	return s
}
