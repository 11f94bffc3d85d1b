package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxReason bounds a rejection's reason and a question's answer.
const maxReason = 64 << 10

// askApprovals queues, in one commit, the approval of first and of each later
// call that can already be shown. One that builds on an earlier call asks when
// its turn comes.
func (r *run) askApprovals(caller *tool.Caller, first *call, later []thread.Call) error {
	batch := []*call{first}
	for _, open := range later {
		if open.Approval == "" {
			if c := r.vet(caller, open); c.asks {
				batch = append(batch, c)
			}
		}
	}
	return r.update(func(t *thread.Thread) error {
		for _, c := range batch {
			a := c.approval()
			if edit := c.action.Edit; edit != nil {
				a.Diff = edit.Diff
				a.Edit = &rpc.EditView{Path: edit.Path.Rel, After: t.Tx.Batch.PutBlob(edit.New).String()}
				if edit.Old.Exists {
					a.Edit.Before = t.Tx.Batch.PutBlob(edit.Old.Data).String()
				}
			}
			if seconds := r.cfg.Limits.ApprovalSeconds; seconds > 0 {
				a.Deadline = time.Now().Add(time.Duration(seconds) * time.Second).UnixMilli()
				t.Tx.Then(func() { r.expireLater(a) })
			}
			if err := t.Ask(a); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *call) approval() *thread.Approval {
	v := c.verdict
	a := &thread.Approval{Sandbox: v.Sandbox, Approval: rpc.Approval{
		CallID: c.ID, Kind: rpc.AskTool, Tool: c.Name, Title: c.Title, Why: v.Why, Detail: c.action.Detail,
		Risk: cmp.Or(v.Risk, rpc.RiskLow), ReadOnly: v.ReadOnly, Destructive: v.Destructive, OpenWorld: v.OpenWorld,
		Resources: v.Resources, ArgumentHash: c.action.Fingerprint, Rules: v.Offers,
	}}
	if q := c.action.Question; q != nil {
		a.Kind, a.Choices, a.Why, a.Rules = q.Kind, q.Choices, "", nil
	}
	return a
}

// ApprovalList answers approval/list.
func (a *Agent) ApprovalList(_ context.Context, _ Client, p rpc.ApprovalListParams) (rpc.ApprovalListResult, error) {
	return a.journal.Approvals(p)
}

// ApprovalResolve answers approval/resolve.
func (a *Agent) ApprovalResolve(_ context.Context, c Client, p rpc.ResolveParams) (rpc.Receipt, error) {
	status, reason := rpc.ApprovalApproved, cmp.Or(p.Answer, p.Reason)
	switch {
	case p.Decision == rpc.Reject:
		status = rpc.ApprovalRejected
	case p.Decision != rpc.Approve:
		return rpc.Receipt{}, invalid("decision is %.40q; give approve or reject", p.Decision)
	}
	if len(reason) > maxReason {
		return rpc.Receipt{}, rpc.Errorf(rpc.CodeTooLarge, "a reason or answer holds at most %d KiB; shorten it", maxReason>>10)
	}
	return a.journal.Resolve(p, status, reason, func(t *thread.Thread, approval *thread.Approval) error {
		if approval.Kind == rpc.AskPlan && status == rpc.ApprovalApproved {
			mode := cmp.Or(p.Mode, rpc.ModeAsk)
			if err := cmp.Or(checkMode(mode), t.SetMode(mode)); err != nil {
				return err
			}
		}
		a.wake(t, c)
		return a.remember(t, approval, p)
	})
}

// remember saves the rules that an approval offered. Where it offered none, the decision holds for this call alone.
func (a *Agent) remember(t *thread.Thread, approval *thread.Approval, p rpc.ResolveParams) error {
	if p.Remember == "" {
		return nil
	}
	if p.Remember != rpc.ScopeThread && p.Remember != rpc.ScopeWorkspace {
		return invalid("remember is %.40q; give thread or workspace", p.Remember)
	}
	rules := policy.Chosen(approval.Rules, p.Match)
	for i := range rules {
		rules[i].Scope, rules[i].Deny = p.Remember, p.Decision == rpc.Reject
		if p.Remember == rpc.ScopeThread {
			rules[i].ThreadID = approval.ThreadID
		}
	}
	a.policy.Remember(t.Tx.Batch, rules)
	return nil
}

// expireLater times an approval out at its deadline, if it has one.
func (a *Agent) expireLater(approval *thread.Approval) {
	if approval.Deadline == 0 {
		return
	}
	id := approval.ID
	expire := func(context.Context) error {
		_, err := a.journal.Resolve(rpc.ResolveParams{ApprovalID: id}, rpc.ApprovalTimedOut, "", func(t *thread.Thread, _ *thread.Approval) error {
			return a.wakeOrPark(t)
		})
		if rpc.CodeOf(err) == rpc.CodeApprovalResolved {
			return nil
		}
		return err
	}
	time.AfterFunc(time.Until(time.UnixMilli(approval.Deadline)), func() { a.chore("time out an approval", expire) })
}

// RuleList answers rule/list.
func (a *Agent) RuleList(_ context.Context, c Client, p rpc.RuleListParams) (rpc.RuleListResult, error) {
	cfg, err := a.config(c)
	if err != nil {
		return rpc.RuleListResult{}, err
	}
	return rpc.RuleListResult{Rules: a.policy.Rules(cfg, thread.RootOf(p.ThreadID))}, nil
}

// RuleRevoke answers rule/revoke.
func (a *Agent) RuleRevoke(_ context.Context, _ Client, p rpc.RuleRevokeParams) (rpc.Empty, error) {
	return rpc.Empty{}, a.policy.Revoke(p.RuleID)
}
