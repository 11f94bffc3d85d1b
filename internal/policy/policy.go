package policy

import (
	"fmt"
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Policy decides for one workspace. It keeps no state outside the store and is
// safe for concurrent use.
type Policy struct {
	db *kv.DB
	ws *workspace.Workspace
}

// New returns the workspace's policy.
func New(db *kv.DB, ws *workspace.Workspace) *Policy { return &Policy{db, ws} }

// judge is the circumstances of one decision.
type judge struct {
	Setting
	ws          *workspace.Workspace
	allow, deny []rpc.Rule
	private     []string // See privatePaths.
}

// Decide says whether a call runs, asks or is refused. A deny rule holds in
// every mode, and nothing lifts the refusals of plan mode.
func (p *Policy) Decide(s Setting, a Access) Verdict {
	if a.Kind == Internal {
		return Verdict{Risk: rpc.RiskLow, ReadOnly: true}
	}
	rules, err := p.rules(s.Config, s.Thread)
	if err != nil {
		return Verdict{Outcome: Deny, Risk: rpc.RiskHigh, Why: "the user's rules cannot be read: " + err.Error()}
	}
	j := &judge{Setting: s, ws: p.ws, private: privatePaths(p.ws, s.Config.Env)}
	for _, r := range rules {
		if r.Deny {
			j.deny = append(j.deny, r)
		} else {
			j.allow = append(j.allow, r)
		}
	}
	switch a.Kind {
	case Command:
		return j.command(a)
	case Fetch:
		return j.fetch(a)
	case MCP:
		return j.mcp(a)
	default:
		return j.files(a)
	}
}

func (j *judge) fetch(a Access) Verdict {
	v := Verdict{Risk: rpc.RiskHigh, ReadOnly: true, OpenWorld: true, Resources: []string{a.Host}}
	return j.byRule(v, func(r rpc.Rule) bool { return matchHost(r, a.Host) },
		"no rule allows requests to "+a.Host, rpc.Rule{Tool: config.RuleFetch, Pattern: a.Host, Match: rpc.MatchExact})
}

// mcp lets a server's hint that a tool only reads make it eligible in plan
// mode, but never spare the question: the hint is the server's own word.
func (j *judge) mcp(a Access) Verdict {
	v := Verdict{Risk: rpc.RiskHigh, ReadOnly: a.ReadOnly, Destructive: a.Destructive, OpenWorld: a.OpenWorld}
	if a.ReadOnly {
		v.Risk = rpc.RiskLow
	} else if j.Mode == rpc.ModePlan {
		return v.planned(a.Tool + " may change something")
	}
	return j.byRule(v, func(r rpc.Rule) bool { return matchMCP(r, a.Tool) },
		"no rule allows the MCP tool "+a.Tool, rpc.Rule{Tool: a.Tool, Match: rpc.MatchExact})
}

func (j *judge) byRule(v Verdict, match func(rpc.Rule) bool, why string, offers ...rpc.Rule) Verdict {
	if i := slices.IndexFunc(j.deny, match); i >= 0 {
		return v.denied(j.deny[i])
	}
	if j.Mode == rpc.ModeFull || slices.ContainsFunc(j.allow, match) {
		return v
	}
	return v.ask(why, offers...)
}

func (v Verdict) ask(why string, offers ...rpc.Rule) Verdict {
	v.Outcome, v.Why, v.Offers = Ask, why, offers
	return v
}

func (v Verdict) denied(r rpc.Rule) Verdict {
	v.Outcome = Deny
	v.Why = fmt.Sprintf("the user's rule %s denies this; do not try another way to the same end, and tell the user if the task needs it", ruleText(r))
	return v
}

func (v Verdict) planned(why string) Verdict {
	v.Outcome = Deny
	v.Why = "plan mode runs only what plainly reads, and " + why +
		"; explore with read_file, grep and glob, then offer your plan with exit_plan"
	return v
}
