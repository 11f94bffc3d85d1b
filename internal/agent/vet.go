package agent

import (
	"fmt"
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// vet prepares a call and decides what becomes of it.
func (r *run) vet(caller *tool.Caller, open thread.Call) *call {
	c := &call{ToolCall: rpc.ToolCall{ID: open.ID}}
	if err := guarded(r.opts.Log, func() error { return r.judge(caller, open, c) }); err != nil {
		c.result = r.failed(c, err)
	}
	return c
}

func (r *run) judge(caller *tool.Caller, open thread.Call, c *call) (err error) {
	stored := r.window.Call(open.ID)
	if stored == nil {
		return fmt.Errorf("the record of this call is damaged, so it did not run")
	}
	c.ToolCall = *stored
	var approval *thread.Approval
	if open.Approval != "" {
		if approval, err = r.journal.Approval(thread.ApprovalOf(open.ID)); err != nil {
			return err
		}
		if approval.Status != rpc.ApprovalApproved {
			c.result = thread.Outcome(c.ID, rpc.CallRejected, refusal(approval))
			return nil
		}
	}
	if c.action, err = r.tools.Prepare(r.ctx, caller, c.Name, c.Arguments); err != nil {
		return err
	}
	c.verdict = r.policy.Decide(policy.Setting{
		Mode: caller.Mode, Thread: thread.RootOf(r.id), Config: r.cfg,
		CanSandbox: func() bool { return r.tools.CanSandbox(r.ctx, r.cfg) == nil },
	}, c.action.Access)
	switch {
	case c.verdict.Outcome == policy.Deny:
		c.result = thread.Outcome(c.ID, rpc.CallRejected, "Not run: "+c.verdict.Why)
	case approval == nil:
		c.asks = c.verdict.Outcome == policy.Ask || c.action.Question != nil
	case approval.ArgumentHash != c.action.Fingerprint:
		return fmt.Errorf("conflict: what this call would change is no longer what the user approved, so it did not run; read the file again first")
	default:
		c.answer, c.verdict.Sandbox = approval.Reason, c.verdict.Sandbox || approval.Sandbox
	}
	return nil
}

func refusal(a *thread.Approval) string {
	if a.Status == rpc.ApprovalTimedOut {
		return "Not run: the user did not answer in time."
	}
	text := map[rpc.ApprovalKind]string{
		rpc.AskTool:     "The user rejected this call, so it did not run. Do not try to get the same effect another way.",
		rpc.AskQuestion: "The user declined to answer.",
		rpc.AskPlan:     "The user rejected the plan, and plan mode is still on.",
	}[a.Kind]
	if a.Reason != "" {
		text += " They said: " + a.Reason
	}
	return text
}

// caller gives a sub-agent no more rights than any thread above it has now.
func (r *run) caller(s *thread.State) (*tool.Caller, error) {
	line, err := r.lineage(s)
	mode := s.Mode
	for _, above := range line {
		if slices.Index(modes, above.Mode) < slices.Index(modes, mode) {
			mode = above.Mode
		}
	}
	return &tool.Caller{
		Thread: r.id, Mode: mode, Config: r.cfg, Editor: r.client.Editor, Seen: r.window.Seen, Host: host{r},
		Room: resultLimit(s.ContextWindow),
	}, err
}
