package policy

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Programs whose name alone says too little about what they will do.
const (
	// The next word says it: a subcommand or a script.
	dispatchers = "git go npm pnpm yarn bun deno npx cargo make just docker podman kubectl helm gh pip pip3 uv uvx poetry " +
		"python python3 node ruby perl php bundle rake mix dotnet gradle gradlew mvn swift zig terraform aws gcloud az apt apt-get brew systemctl"
	// They run a command that is somewhere among their arguments.
	wrappers = "env sudo doas su nice nohup time timeout xargs command builtin exec eval watch stdbuf setsid ionice flock " +
		"sh bash zsh dash ksh fish ssh find source ."
)

func among(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

// offers returns an exact and a prefix rule for each doubt. Where rules for
// parts would not cover the command, or would cover more than was shown, the
// only offer is its whole text.
func (j *judge) offers(s *script, doubts []doubt) []rpc.Rule {
	var exact, prefix []rpc.Rule
	for _, d := range doubts {
		exact = addRule(exact, d.String(), rpc.MatchExact)
		prefix = addRule(prefix, d.text(j.prefixLength(d.part)), rpc.MatchPrefix)
	}
	if s.unclear != "" || slices.ContainsFunc(doubts, func(d doubt) bool { return d.fed }) || len(j.uncovered(exact, s, doubts)) > 0 {
		exact = addRule(nil, s.text, rpc.MatchExact)
	}
	if len(j.uncovered(prefix, s, doubts)) > 0 {
		prefix = nil
	}
	return append(exact, prefix...)
}

func addRule(rules []rpc.Rule, pattern string, match rpc.RuleMatch) []rpc.Rule {
	if r := (rpc.Rule{Tool: config.RuleShell, Pattern: pattern, Match: match}); pattern != "" && !slices.Contains(rules, r) {
		return append(rules, r)
	}
	return rules
}

// prefixLength counts the words that say what a part does: "go test", "npm run lint".
func (j *judge) prefixLength(p part) int {
	all := len(p.words)
	if all <= 1 {
		return all
	}
	name, n := path.Base(p.words[0].value), 1
	if among(dispatchers, name) {
		if n = 2; among("run exec x tool compose -m", p.words[1].value) {
			n = min(3, all)
		}
	}
	if among(wrappers, name) || p.words[n-1].flag() || j.checkArguments(p, p.words[n:]) != "" {
		return all
	}
	return n
}

func isSimple(n *syntax.Stmt) bool {
	_, call := n.Cmd.(*syntax.CallExpr)
	return call || n.Cmd == nil
}
