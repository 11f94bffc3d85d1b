package acp

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const rewindHint = "[number of turns] [files|conversation] [force]"

// previewDiffs is how many files of a preview get a diff. All of them are named.
const previewDiffs = 20

func (t *turn) rewind(args []string) (string, error) {
	params, count, force := rpc.PlanParams{ThreadID: t.threadID()}, 1, false
	for _, arg := range args {
		switch n, err := strconv.Atoi(arg); {
		case err == nil && n > 0:
			count = n
		case arg == "force":
			force = true
		case arg == string(rpc.RewindFiles) || arg == string(rpc.RewindConversation):
			params.Scope = rpc.RewindScope(arg)
		default:
			return "Nothing was changed. Use " + code("/rewind "+rewindHint) + ".", nil
		}
	}
	turns, err := t.conn.Checkpoints(t.ctx, t.threadID(), count)
	if err != nil || len(turns) < count {
		return "Nothing was changed: this session has " + client.Count(len(turns), "turn") + " to take back.", err
	}
	params.TurnID = turns[count-1].TurnID
	return t.revert(params, fmt.Sprintf("Rewind to before “%s”", turns[count-1].Label), force)
}

func (t *turn) undo(args []string) (string, error) {
	id, err := t.conn.LastRewind(t.ctx, t.threadID())
	if errors.Is(err, client.ErrNoRewind) {
		return "There is no rewind to undo. To take back the last turn, send /rewind.", nil
	} else if err != nil {
		return "", err
	}
	return t.revert(rpc.PlanParams{RewindID: id}, "Undo the last rewind", len(args) == 1 && args[0] == "force")
}

// revert previews a rewind as a tool call, confirms it as a permission request, and applies it.
func (t *turn) revert(params rpc.PlanParams, title string, force bool) (string, error) {
	plan, err := rpc.RewindPlan.Call(t.ctx, t.conn, params)
	if err == nil && t.buffers.loadPlan(t.ctx, plan) {
		plan, err = rpc.RewindPlan.Call(t.ctx, t.conn, params)
	}
	if err != nil {
		return "", err
	}
	outcome := client.Foresee(plan, force)
	scope := outcome.Scope(plan.Conversation)
	if scope == "" {
		return "Nothing to rewind.\n\n" + summary(plan, outcome), nil
	}
	id, shown := rpc.CallID("rewind-"+plan.PlanID), t.preview(plan, outcome)
	t.agent.out.update(t.id, toolCall{Update: "tool_call", ID: id, Title: title, Kind: sdk.ToolKindEdit, Status: sdk.ToolCallStatusPending, Content: shown})
	status := sdk.ToolCallStatusFailed
	defer func() { t.view.updateCall(id, status, nil) }()

	call := sdk.ToolCallUpdate{ToolCallId: sdk.ToolCallId(id), Title: sdk.PatchSet(title), Kind: sdk.PatchSet(sdk.ToolKindEdit), Content: sdk.PatchSet(forSDK(shown))}
	chosen, err := t.request(t.ctx, call, []offer{
		{id: "allow", kind: sdk.PermissionOptionKindAllowOnce, name: "Rewind " + scope},
		{id: "reject", kind: sdk.PermissionOptionKindRejectOnce, name: "Leave everything as it is"},
	})
	if chosen == nil || chosen.id != "allow" {
		return "Nothing was changed.", err
	}
	t.buffers.loadPlan(t.ctx, plan) // Typing since the preview makes the plan stale.
	result, err := rpc.RewindApply.Call(t.sure(), t.conn, rpc.ApplyParams{PlanID: plan.PlanID, Force: outcome.Force})
	if err != nil {
		return "", err
	}
	status = sdk.ToolCallStatusCompleted
	return report(plan, client.Applied(result), params.RewindID == ""), nil
}

func (s *session) preview(plan rpc.Plan, outcome client.Outcome) []content {
	shown, room := markdown(summary(plan, outcome)), maxText
	for _, f := range outcome.Change[:min(len(outcome.Change), previewDiffs)] {
		if len(f.Diff) <= room {
			diffs, _ := hunks(s.clientPath(f.Path), f.Diff, f.Current == "")
			shown, room = append(shown, diffs...), room-len(f.Diff)
		}
	}
	return shown
}

func summary(plan rpc.Plan, outcome client.Outcome) string {
	var b strings.Builder
	list := func(action string, f rpc.PlanFile) {
		b.WriteString("- " + action + " " + code(f.Path))
		if f.Status != rpc.FileOK {
			b.WriteString(" (" + string(f.Status) + ") " + code(f.Reason))
		}
		b.WriteString("\n")
	}
	for _, f := range outcome.Change {
		list(string(f.Action), f)
	}
	for _, f := range outcome.Leave {
		list("leave", f)
	}
	for _, sentence := range plan.Untracked {
		b.WriteString("- beyond a rewind's reach: " + code(sentence) + "\n")
	}
	if outcome.Forcible {
		b.WriteString("\nAdd `force` to the command to revert held and conflicting files too.\n")
	}
	return b.String()
}

func report(plan rpc.Plan, outcome client.Outcome, undoable bool) string {
	said := "Nothing was rewound."
	if scope := outcome.Scope(plan.Conversation); scope != "" && undoable {
		said = "Rewound " + scope + ". Send /undo to undo this."
	} else if scope != "" {
		said = "Brought back " + scope + "."
	}
	if len(outcome.Leave) > 0 {
		said += "\n\n" + summary(rpc.Plan{}, client.Outcome{Leave: outcome.Leave})
	}
	if plan.Conversation && plan.Prompt != "" {
		said += "\n\nThe model has forgotten everything from this prompt on, though it still shows above:\n\n" + fenced(plan.Prompt)
	}
	return said
}
