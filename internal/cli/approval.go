package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// approval draws everything that the user is asked to decide. Nothing is cut.
func (t *transcript) approval(a rpc.Approval) {
	title := a.Title
	if a.AgentID != "" {
		title += " (sub-agent: " + a.AgentTitle + ")"
	}
	t.head(a.CallID, title)
	if !strings.Contains(title, a.Detail) || strings.Contains(a.Detail, "\n") {
		t.doings.indented(plain, "  ", a.Detail)
	}
	t.doings.diff("  ", hunks(a.Diff))
	c := t.call(a.CallID)
	c.diff, c.introduced = a.Diff, true
	for i, choice := range a.Choices {
		t.doings.line(plain, "  %d. %s", i+1, oneLine(choice))
	}
	if a.Why != "" && a.Kind == rpc.AskTool {
		t.doings.line(dim, "  %s risk: %s", a.Risk, oneLine(a.Why))
	}
}

// An option is an answer that approves.
type option struct {
	key, word string
	help      string
	params    rpc.ResolveParams
}

func options(a rpc.Approval) []option {
	if a.Kind == rpc.AskPlan {
		return []option{
			{"y", "yes", "carry it out, asking before edits and commands", rpc.ResolveParams{Mode: rpc.ModeAsk}},
			{"a", "auto", "carry it out in auto mode", rpc.ResolveParams{Mode: rpc.ModeAuto}},
		}
	}
	all := []option{{"y", "yes", "allow it this once", rpc.ResolveParams{}}}
	remember := func(key, word string, match rpc.RuleMatch) {
		if covers := client.Offer(a, match); covers != "" {
			params := rpc.ResolveParams{Remember: rpc.ScopeWorkspace, Match: match}
			all = append(all, option{key, word, "always allow, in this workspace: " + covers, params})
		}
	}
	remember("a", "always", rpc.MatchExact)
	remember("s", "similar", rpc.MatchPrefix)
	return all
}

// prompt is the line that asks for a decision.
func prompt(a rpc.Approval) string {
	if a.Kind == rpc.AskQuestion {
		if len(a.Choices) > 0 {
			return "  Answer with a number or your own words:"
		}
		return "  Answer:"
	}
	question := "  Allow?"
	if a.Kind == rpc.AskPlan {
		question = "  Follow this plan?"
	}
	for _, o := range options(a) {
		question += " [" + o.key + "]" + o.word[1:]
		if o.params.Match == rpc.MatchPrefix {
			question += " (" + oneLine(prefixes(a)) + ")"
		}
		question += ","
	}
	return question + " [n]o, [?]:"
}

// prefixes says what counts as similar, which must be seen before it is allowed.
func prefixes(a rpc.Approval) string {
	var all []string
	for _, r := range a.Rules {
		if r.Match == rpc.MatchPrefix {
			all = append(all, strings.TrimPrefix(client.Covers(r), r.Tool+" "))
		}
	}
	return strings.Join(all, ", ")
}

// explain lists the answers that a prompt takes.
func explain(p *printer, a rpc.Approval) {
	if a.Kind == rpc.AskQuestion {
		p.line(dim, "    Type an answer, or press Ctrl-D to give none.")
		return
	}
	for _, o := range options(a) {
		p.line(dim, "    %-9s %s", o.key, oneLine(o.help))
	}
	p.line(dim, "    %-9s %s", "n", "reject it")
	p.line(dim, "    %-9s %s", "n REASON", "reject it, and tell the model why")
}

// decision reads an answer. It is not ok if the answer is none of those on offer.
func decision(a rpc.Approval, typed answer) (p rpc.ResolveParams, ok bool) {
	if typed.eof {
		return rpc.ResolveParams{Decision: rpc.Reject}, true
	}
	if a.Kind == rpc.AskQuestion {
		if n, err := strconv.Atoi(typed.text); err == nil && n >= 1 && n <= len(a.Choices) {
			p.Answer = a.Choices[n-1]
		}
		return rpc.ResolveParams{Decision: rpc.Approve, Answer: cmp.Or(p.Answer, typed.text)}, typed.text != ""
	}
	word, reason, _ := strings.Cut(typed.text, " ")
	word = strings.ToLower(strings.TrimRight(word, ",:"))
	if word == "n" || word == "no" {
		return rpc.ResolveParams{Decision: rpc.Reject, Reason: strings.TrimSpace(reason)}, true
	}
	for _, o := range options(a) {
		if reason == "" && (word == o.key || word == o.word) {
			o.params.Decision = rpc.Approve
			return o.params, true
		}
	}
	return p, false
}
