package cli

import (
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// previewLines is how much of each file's diff a preview shows.
const previewLines = 40

func (a *app) preview(target string, plan rpc.Plan, outcome client.Outcome) {
	a.out.line(bold, "%s", oneLine(target))
	for _, f := range outcome.Change {
		a.planFile(cyan, string(f.Action), f)
		diff := lines(hunks(f.Diff))
		a.out.diff("          ", strings.Join(diff[:min(len(diff), previewLines)], "\n"))
		if hidden := len(diff) - previewLines; hidden > 0 {
			a.out.line(dim, "          … %s", client.Count(hidden, "more line"))
		}
	}
	for _, f := range outcome.Leave {
		a.planFile(yellow, "leave", f)
	}
	if outcome.Forcible {
		a.out.line(yellow, "Add --force to revert held and conflicting files too. What that overwrites is saved, and --undo brings it back.")
	}
	if len(plan.Untracked) > 0 {
		a.out.line(bold, "Beyond a rewind's reach:")
	}
	for _, sentence := range plan.Untracked {
		a.out.line(plain, "  %s", oneLine(sentence))
	}
}

func (a *app) planFile(st style, action string, f rpc.PlanFile) {
	status := ""
	if f.Status != rpc.FileOK {
		status = "  (" + strings.TrimSuffix(string(f.Status)+": "+f.Reason, ": ") + ")"
	}
	a.out.line(st, "  %-7s %s", action, oneLine(f.Path+status))
}

func (a *app) rewound(plan rpc.Plan, result rpc.ApplyResult, outcome client.Outcome, undid bool) {
	did, undo := "Rewound", "--undo"
	if undid {
		did, undo = "Brought back", "--undo="+result.RewindID
	}
	if scope := outcome.Scope(plan.Conversation); scope != "" {
		a.out.line(green, "%s %s. To undo this: agent-lsp rewind %s", did, scope, undo)
	}
	if len(outcome.Leave) > 0 {
		a.out.line(yellow, "Left %s alone:", client.Count(len(outcome.Leave), "file"))
	}
	for _, f := range outcome.Leave {
		a.planFile(yellow, "left", f)
	}
	if plan.Conversation && plan.Prompt != "" {
		a.out.line(dim, "Your prompt, to edit and send again with agent-lsp run --continue:")
		a.out.indented(plain, "  ", plan.Prompt)
	}
}
