package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func (j *judge) command(a Access) Verdict {
	s := parseScript(a.Command, j.ws.Root())
	v := Verdict{Risk: rpc.RiskHigh, OpenWorld: true, Destructive: true}
	if r, ok := j.deniesCommand(s); ok {
		if s.tree == nil {
			v.Outcome, v.Why = Deny, s.unclear+", so it cannot be checked against the user's deny rules; write it more plainly"
			return v
		}
		return v.denied(r)
	}
	if j.Mode == rpc.ModeAuto && a.Unsandboxed {
		return v.ask("the model asks to run this outside the sandbox")
	}
	doubts := j.doubts(s)
	if s.unclear == "" && len(doubts) == 0 {
		v = Verdict{Risk: rpc.RiskLow, ReadOnly: true}
	}
	switch {
	case j.confines():
		// Read-only commands too: an earlier confined one may have prepared a trap for them.
		if v.Sandbox, v.OpenWorld, v.Destructive = true, false, false; !v.ReadOnly {
			v.Risk = rpc.RiskMedium
		}
		return v
	case j.Mode == rpc.ModeFull || v.ReadOnly:
		return v
	case j.Mode == rpc.ModePlan:
		return v.planned(explain(s, doubts))
	}
	if doubts = j.uncovered(j.allow, s, doubts); len(doubts) == 0 && s.unclear == "" || coversWhole(j.allow, s) {
		return v
	}
	why := explain(s, doubts)
	if j.Mode == rpc.ModeAuto {
		why = "the sandbox cannot be used here (`agent-lsp doctor` says why), and " + why
	}
	return v.ask(why, j.offers(s, doubts)...)
}

func (j *judge) confines() bool {
	return j.Mode == rpc.ModeAuto && j.CanSandbox != nil && j.CanSandbox()
}

// runsAnyway reports whether no file that a command reads could make it ask.
func (j *judge) runsAnyway() bool { return j.Mode == rpc.ModeFull || j.confines() }

// doubt is a part that is not plainly read-only.
type doubt struct {
	part
	why string // What more there is to say than that
}

func (j *judge) doubts(s *script) []doubt {
	if s.unclear != "" {
		return nil
	}
	var doubts []doubt
	for _, p := range s.parts {
		if why, ok := j.readOnly(p); !ok {
			doubts = append(doubts, doubt{p, why})
		}
	}
	return doubts
}

func explain(s *script, doubts []doubt) string {
	if s.unclear != "" {
		return s.unclear
	}
	var lines []string
	for _, d := range doubts {
		line := fmt.Sprintf("no rule allows `%s`", brief(d.String()))
		if d.why != "" {
			line += " (" + d.why + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

// coversWhole finds a rule for every command, or for exactly this text.
func coversWhole(rules []rpc.Rule, s *script) bool {
	return slices.ContainsFunc(rules, func(r rpc.Rule) bool {
		return r.Tool == config.RuleShell && (r.Pattern == "" || r.Pattern == s.text)
	})
}

// uncovered returns the doubts that no rule settles.
func (j *judge) uncovered(rules []rpc.Rule, s *script, doubts []doubt) []doubt {
	doubts = slices.Clone(doubts)
	for _, r := range rules {
		if want, ok := rulePart(r); ok && s.unclear == "" {
			doubts = slices.DeleteFunc(doubts, func(d doubt) bool { return j.covers(want, r.Match, d.part) })
		}
	}
	return doubts
}

// rulePart parses a shell rule whose pattern is one simple command.
func rulePart(r rpc.Rule) (part, bool) {
	if r.Tool != config.RuleShell {
		return part{}, false
	}
	s := parseScript(r.Pattern, "")
	if s.unclear != "" || len(s.parts) == 0 || len(s.tree.Stmts) != 1 || !isSimple(s.tree.Stmts[0]) {
		return part{}, false
	}
	last := s.parts[len(s.parts)-1] // Those before it are its substitutions.
	return last, !last.fed
}

// covers compares by meaning, not by spelling. A prefix leaves only further
// arguments open, and not those that name what always asks.
func (j *judge) covers(want part, match rpc.RuleMatch, p part) bool {
	n := len(want.words)
	if !slices.Equal(want.assigns, p.assigns) || len(p.words) < n || !slices.EqualFunc(want.words, p.words[:n], word.equal) {
		return false
	}
	extra := slices.DeleteFunc(slices.Clone(p.redirects), func(r redirect) bool {
		return slices.ContainsFunc(want.redirects, func(w redirect) bool { return w.op == r.op && w.file.equal(r.file) })
	})
	if match != rpc.MatchPrefix || n == 0 {
		return len(p.words) == n && len(extra) == 0
	}
	return j.checkRedirects(p, extra) == "" && j.checkArguments(p, p.words[n:]) == ""
}
