package policy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxNesting bounds scripts inside the arguments of scripts.
const maxNesting = 3

// deniesCommand finds a deny rule that a command meets. An allow rule has to
// be sure, and a deny rule only suspicious: it looks into loops, functions,
// wrappers such as sudo, and the scripts given to sh -c.
func (j *judge) deniesCommand(s *script) (rpc.Rule, bool) {
	if len(j.deny) == 0 {
		return rpc.Rule{}, false
	}
	var found mentions
	found.collect(s, maxNesting)
	for _, r := range j.deny {
		if r.Tool == config.RuleShell && (s.tree == nil || coversWhole([]rpc.Rule{r}, s)) || j.meets(r, s, found) {
			return r, true
		}
	}
	return rpc.Rule{}, false
}

// mentions is everything that a script might run or open.
type mentions struct {
	calls          [][]word
	named, written []word
}

func (m *mentions) collect(s *script, depth int) {
	if s.tree == nil {
		return
	}
	syntax.Walk(s.tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			var words []word
			for _, arg := range n.Args {
				words = append(words, readWord(s.text, arg))
			}
			m.add(words, depth)
		case *syntax.Redirect:
			file := readWord(s.text, n.Word)
			if m.named = append(m.named, file); strings.Contains(n.Op.String(), ">") {
				m.written = append(m.written, file)
			}
		}
		return true
	})
}

func (m *mentions) add(words []word, depth int) {
	if len(words) == 0 {
		return
	}
	m.calls, m.named = append(m.calls, words), append(m.named, words[1:]...)
	if !among(wrappers, path.Base(words[0].value)) {
		return
	}
	for i, w := range words[1:] {
		m.calls = append(m.calls, words[i+1:])
		if depth > 0 && strings.ContainsAny(w.value, " \t\n;|&") {
			m.collect(parseScript(w.value, ""), depth-1)
		}
	}
}

func (j *judge) meets(r rpc.Rule, s *script, m mentions) bool {
	switch r.Tool {
	case config.RuleRead:
		return j.namesDenied(r, s, m.named)
	case config.RuleEdit:
		return j.namesDenied(r, s, m.written)
	}
	want, ok := rulePart(r)
	if !ok {
		return false
	}
	// A rule about "echo a >file" is not one about every "echo a".
	for _, out := range want.redirects {
		if !slices.ContainsFunc(m.named, out.file.equal) {
			return false
		}
	}
	if len(want.words) == 0 {
		return slices.ContainsFunc(s.parts, func(p part) bool { return j.covers(want, r.Match, p) })
	}
	return slices.ContainsFunc(m.calls, func(call []word) bool { return resembles(want.words, r.Match, call) })
}

// resembles lets a prefix skip options and their values, and find its own
// options anywhere: "git push --force" meets "git -C app push origin --force".
func resembles(want []word, match rpc.RuleMatch, call []word) bool {
	if !want[0].equal(call[0]) && want[0].value != path.Base(call[0].value) {
		return false
	}
	if want = want[1:]; match != rpc.MatchPrefix {
		return slices.EqualFunc(want, call[1:], word.equal)
	}
	for i := 1; i < len(call) && len(want) > 0; i++ {
		if want[0].equal(call[i]) {
			want = want[1:]
		} else if !want[0].flag() && !call[i].flag() && !call[i-1].flag() {
			return false
		}
	}
	return len(want) == 0
}

func (j *judge) namesDenied(r rpc.Rule, s *script, words []word) bool {
	for _, dir := range append([]string{j.ws.Root()}, s.visited[min(1, len(s.visited)):]...) {
		for _, w := range words {
			names, _ := expand(dir, w)
			if strings.HasPrefix(w.value, "~/") {
				names = []string{j.Config.Env.ExpandHome(w.value)}
			}
			for _, name := range names {
				if p := j.resolve(dir, name); !w.flag() && (r.Tool == config.RuleEdit || workspace.Exists(p.Abs)) && matchPath(r, r.Tool, p, j.Config.Env) {
					return true
				}
			}
		}
	}
	return false
}
