package acp

import (
	"cmp"
	"context"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxWholeDiff is the largest file that a permission request shows whole. Of a larger one it shows the hunks.
const maxWholeDiff = 256 << 10

// An offer is an option of a permission request, with the decision that it stands for.
type offer struct {
	id       string
	kind     sdk.PermissionOptionKind
	name     string
	decision rpc.ResolveParams // Without a decision: the user will type an answer.
}

// approval asks the client about a pending approval, and withdraws the request once it has ended.
func (t *turn) approval(a rpc.Approval) {
	withdraw, asked := t.asking[a.ID]
	if asked && a.Status != rpc.ApprovalPending {
		withdraw()
	}
	if asked || a.Status != rpc.ApprovalPending {
		return
	}
	ctx, withdraw := context.WithCancel(t.ctx)
	t.asking[a.ID] = withdraw
	t.askers.Go(func() {
		if err := t.ask(ctx, a); err != nil && ctx.Err() == nil {
			select {
			case t.outcomes <- err:
			default:
			}
		}
	})
}

func (t *turn) ask(ctx context.Context, a rpc.Approval) error {
	if a.Kind == rpc.AskQuestion && len(a.Choices) == 0 {
		return t.awaitAnswer(a)
	}
	call := sdk.ToolCallUpdate{ToolCallId: sdk.ToolCallId(a.CallID), Title: sdk.PatchSet(title(a)), Content: sdk.PatchSet(forSDK(t.subject(ctx, a)))}
	call.Kind = sdk.PatchSet(askedKind(a))
	if a.Edit != nil {
		call.Locations = sdk.PatchSet([]sdk.ToolCallLocation{{Path: t.clientPath(a.Edit.Path)}})
	}
	chosen, err := t.request(ctx, call, offers(a))
	decision := rpc.ResolveParams{Decision: rpc.Reject}
	switch {
	case ctx.Err() != nil || t.agent.gone():
		return nil
	case err != nil:
		decision.Reason = "The editor could not ask the user."
	case chosen == nil:
		t.cancel() // ACP has a client answer so only when the user has cancelled the prompt.
		return nil
	case chosen.decision.Decision == "":
		return t.awaitAnswer(a)
	default:
		decision = chosen.decision
	}
	decision.ApprovalID = a.ID
	if _, err := rpc.ApprovalResolve.Call(t.sure(), t.conn, decision); rpc.CodeOf(err) != rpc.CodeApprovalResolved {
		return err
	}
	return nil
}

// request asks the user to choose. It returns nil if the request was cancelled.
func (s *session) request(ctx context.Context, call sdk.ToolCallUpdate, offers []offer) (*offer, error) {
	params := sdk.RequestPermissionRequest{SessionId: s.id, ToolCall: call}
	for _, o := range offers {
		params.Options = append(params.Options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(o.id), Kind: o.kind, Name: o.name})
	}
	response, err := s.agent.peer.RequestPermission(ctx, params)
	if err != nil || response.Outcome.Selected == nil {
		return nil, err
	}
	for _, o := range offers {
		if o.id == string(response.Outcome.Selected.OptionId) {
			return &o, nil
		}
	}
	return nil, rpc.Errorf(rpc.CodeInvalidParams, "the client chose %.50q, which was not on offer", response.Outcome.Selected.OptionId)
}

// askedKind is always sent, or a client that allows reads unasked would guess the kind from the title.
func askedKind(a rpc.Approval) sdk.ToolKind {
	if a.Edit != nil {
		return sdk.ToolKindEdit
	}
	kinds := map[string]sdk.ToolKind{"shell": sdk.ToolKindExecute, "fetch": sdk.ToolKindFetch, "exit_plan": sdk.ToolKindSwitchMode}
	return cmp.Or(kinds[a.Tool], sdk.ToolKindOther)
}

func title(a rpc.Approval) string {
	if a.AgentID != "" {
		return a.Title + " (sub-agent: " + a.AgentTitle + ")"
	}
	return a.Title
}

// subject shows what is to be decided.
func (s *session) subject(ctx context.Context, a rpc.Approval) []content {
	if a.Kind != rpc.AskTool {
		return markdown(a.Detail)
	}
	shown := literal(a.Detail)
	if a.Edit != nil {
		shown = s.edit(ctx, *a.Edit, a.Diff)
	}
	return append(shown, literal(a.Why)...)
}

func (s *session) edit(ctx context.Context, e rpc.EditView, diff string) []content {
	read := func(hash string) *string {
		stored, err := rpc.ContentRead.Call(ctx, s.conn, rpc.ContentParams{Hash: hash})
		if err != nil || stored.Data != "" || len(stored.Text) > maxWholeDiff {
			return nil
		}
		return &stored.Text
	}
	whole := content{Type: "diff", Path: s.clientPath(e.Path), NewText: read(e.After)}
	if whole.NewText != nil && e.Before != "" {
		whole.OldText = read(e.Before)
	}
	if whole.NewText != nil && (whole.OldText != nil || e.Before == "") {
		return []content{whole}
	}
	if shown, _ := hunks(whole.Path, diff, e.Before == ""); len(shown) > 0 {
		return shown
	}
	return literal(diff)
}

func offers(a rpc.Approval) (all []offer) {
	const once, always = sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways
	refusal := "Reject"
	switch a.Kind {
	case rpc.AskQuestion:
		for i, choice := range a.Choices {
			all = append(all, offer{"choice-" + strconv.Itoa(i+1), once, choice, rpc.ResolveParams{Decision: rpc.Approve, Answer: choice}})
		}
		all, refusal = append(all, offer{id: "other", kind: once, name: "Type another answer"}), "Do not answer"
	case rpc.AskPlan:
		all, refusal = []offer{
			{"allow", once, "Follow the plan, and ask before changes", rpc.ResolveParams{Decision: rpc.Approve, Mode: rpc.ModeAsk}},
			{"auto", always, "Follow the plan in auto mode", rpc.ResolveParams{Decision: rpc.Approve, Mode: rpc.ModeAuto}},
		}, "Keep planning"
	default:
		all = []offer{{"allow", once, "Allow", rpc.ResolveParams{Decision: rpc.Approve}}}
		for _, match := range []rpc.RuleMatch{rpc.MatchExact, rpc.MatchPrefix} {
			if covers := client.Offer(a, match); covers != "" {
				decision := rpc.ResolveParams{Decision: rpc.Approve, Remember: rpc.ScopeWorkspace, Match: match}
				all = append(all, offer{"always-" + string(match), always, "Always allow " + covers, decision})
			}
		}
	}
	return append(all, offer{"reject", sdk.PermissionOptionKindRejectOnce, refusal, rpc.ResolveParams{Decision: rpc.Reject}})
}

// awaitAnswer puts a question in the conversation, because a permission request takes no text.
func (t *turn) awaitAnswer(a rpc.Approval) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.question == "" { // Another question is asked once this one has its answer.
		t.question = a.ID
		t.say(a.Detail)
	}
	return errAnswerNext
}

func (s *session) takeQuestion() (id rpc.ApprovalID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, s.question = s.question, ""
	return id
}

// answer gives input to the question that waits for it, if one still does, and returns that question's turn.
func (t *turn) answer(input []rpc.Part) (rpc.TurnID, error) {
	id := t.takeQuestion()
	if id == "" || len(input) == 0 {
		return "", nil
	}
	receipt, err := rpc.ApprovalResolve.Call(t.sure(), t.conn, rpc.ResolveParams{ApprovalID: id, Decision: rpc.Approve, Answer: input[0].Text})
	if rpc.CodeOf(err) == rpc.CodeApprovalResolved {
		return "", nil
	}
	return receipt.Approval.TurnID, err
}

// dropQuestion cancels a turn that waits for a typed answer.
func (s *session) dropQuestion(ctx context.Context) error {
	if s.takeQuestion() == "" {
		return nil
	}
	return s.cancelTurn(ctx)
}
