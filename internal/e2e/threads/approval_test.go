package threads_test

import (
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func pending(e *h.Editor) []rpc.Approval {
	return h.Call(e, rpc.ApprovalList, rpc.ApprovalListParams{}).Approvals
}

func approve(a rpc.Approval) rpc.ResolveParams {
	return rpc.ResolveParams{ApprovalID: a.ID, Decision: rpc.Approve}
}

func TestAnApprovalSurvivesARestartAndContinuesItsTurn(t *testing.T) {
	p, e, id := open(t, h.Config{Files: h.Files{"a.txt": "old\n"}})
	turn := e.Start(id, "edit", h.Edit("a.txt", "old", "new"), h.Shell("echo $WHO > who"), say("done"))
	asked := e.Approval()
	h.Contains(t, asked.Diff, "-old", "+new")
	p.Kill()
	e = p.Editor(h.EditorConfig{Env: []string{"WHO=resumer"}})
	h.Call(e, rpc.StoreGC, rpc.Empty{})
	equal(t, "pending", pending(e), []rpc.Approval{asked})
	equal(t, "the text after", h.Call(e, rpc.ContentRead, rpc.ContentParams{Hash: asked.Edit.After}).Text, "new\n")
	equal(t, "status", e.State(id).Status, rpc.ThreadWaiting)
	h.Refused(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: "ask-nothing-1", Decision: rpc.Approve}, rpc.CodeApprovalNotFound)
	e.Approve(asked)
	e.Approve(e.Approval())
	e.Completed(turn)
	p.Expect("a.txt", "new\n")
	p.Expect("who", "resumer\n")
}

func TestAFileThatChangedDuringTheWaitIsNotOverwritten(t *testing.T) {
	p, e, id := open(t, h.Config{Files: h.Files{"a.txt": "old\n"}})
	turn := e.Start(id, "write", h.Read("a.txt"), h.Write("a.txt", "agent\n"), say("done"))
	asked := e.Approval()
	p.Kill()
	p.Write("a.txt", "user\n")
	e = e.Restart()
	e.Approve(asked)
	e.Completed(turn)
	p.Expect("a.txt", "user\n")
	equal(t, "results", statuses(e, id), []rpc.CallStatus{rpc.CallCompleted, rpc.CallFailed})
}

func TestEachApprovalEndsOnce(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "go", h.Together(h.Shell("touch a"), h.Shell("touch b"), h.Shell("touch c"), h.Shell("touch d")))
	a, b, c := e.Approval(), e.Approval(), e.Approval()

	decision := rpc.ResolveParams{ApprovalID: b.ID, Decision: rpc.Approve, DecisionID: "d1"}
	first := h.Call(e, rpc.ApprovalResolve, decision)
	equal(t, "revision", first.Approval.Revision, b.Revision+1)
	equal(t, "a repeat", h.Call(p.Editor(), rpc.ApprovalResolve, decision), rpc.Receipt{Approval: first.Approval, Replayed: true})
	h.Refused(e, rpc.ApprovalResolve, approve(b), rpc.CodeApprovalResolved)
	decision.Decision = rpc.Reject
	h.Refused(e, rpc.ApprovalResolve, decision, rpc.CodeRequestConflict)
	h.Refused(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: a.ID, Decision: rpc.Approve, Revision: 7}, rpc.CodeStaleRevision)
	equal(t, "files before the first call is decided", len(p.Files()), 0)

	e.Approve(a)
	p.Eventually("both to run", func() bool { return len(statuses(e, id)) == 2 })
	h.Call(e, rpc.TurnCancel, of(id))
	e.Ended(turn)
	h.Contains(t, h.Refused(e, rpc.ApprovalResolve, approve(c), rpc.CodeApprovalResolved), "cancelled")
	equal(t, "files", p.Files(), h.Files{"a": "", "b": ""})
	equal(t, "pending", len(pending(e)), 0)
	var endings []rpc.ApprovalStatus
	for _, n := range h.All(e, rpc.ApprovalResolved) {
		endings = append(endings, n.Approval.Status)
	}
	equal(t, "endings", endings, []rpc.ApprovalStatus{rpc.ApprovalApproved, rpc.ApprovalApproved, rpc.ApprovalCancelled, rpc.ApprovalCancelled})
}

func TestApprovalsArePagedRiskiestFirstThenOldest(t *testing.T) {
	_, e, id := open(t)
	e.Start(id, "go", h.Together(h.Write("one", "1"), h.Shell("rm -r x"), h.Write("two", "2")))
	one, command, two := e.Approval(), e.Approval(), e.Approval()
	var got []rpc.ApprovalID
	for params := (rpc.ApprovalListParams{ThreadID: id, Limit: 2}); ; {
		page := h.Call(e, rpc.ApprovalList, params)
		for _, a := range page.Approvals {
			got = append(got, a.ID)
		}
		if params.Cursor = page.NextCursor; page.NextCursor == "" {
			break
		}
	}
	equal(t, "order", got, []rpc.ApprovalID{command.ID, one.ID, two.ID})
	equal(t, "another thread's", len(h.Call(e, rpc.ApprovalList, rpc.ApprovalListParams{ThreadID: e.Thread()}).Approvals), 0)
}

func TestAnEditThatBuildsOnAnEarlierOneAsksInItsTurn(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "go", h.Together(h.Write("a.txt", "one\n"), h.Edit("a.txt", "one", "two")), say("done"))
	e.Approve(e.Approval())
	second := e.Approval()
	h.Contains(t, second.Diff, "-one", "+two")
	e.Approve(second)
	e.Completed(turn)
	p.Expect("a.txt", "two\n")
}

func TestARejectionReachesTheModelAndTheTurnGoesOn(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "go", h.Shell("touch a"), say("understood"))
	e.Reject(e.Approval(), "use the other folder")
	e.Completed(turn)
	h.Contains(t, p.LastRequest().Last().Text, "rejected", "use the other folder")
	p.Expect("a", h.Absent)
}

func TestAnApprovalTimesOutIfALimitIsSet(t *testing.T) {
	p, e, id := open(t, h.Config{Settings: "[limits]\napproval_seconds = 1"})
	e.Run(id, "go", h.Shell("touch a"), say("never mind"))
	equal(t, "ending", h.All(e, rpc.ApprovalResolved)[0].Approval.Status, rpc.ApprovalTimedOut)
	p.Expect("a", h.Absent)
}

func TestSwitchingToPlanModeOverridesAnApproval(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "go", h.Shell("touch a"), say("ok"))
	asked := e.Approval()
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Mode: rpc.ModePlan})
	e.Approve(asked)
	e.Completed(turn)
	p.Expect("a", h.Absent)
}

func TestAQuestionAsksEvenInFullMode(t *testing.T) {
	p, e, id := open(t, full)
	turn := e.Start(id, "go", use("ask_user", h.Args{"question": "Which database?", "choices": []string{"SQLite", "Postgres"}}), say("ok"))
	asked := e.Approval()
	equal(t, "asked", []any{asked.Kind, asked.Detail, asked.Choices}, []any{rpc.AskQuestion, "Which database?", []string{"SQLite", "Postgres"}})
	h.Call(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: asked.ID, Decision: rpc.Approve, Answer: "Postgres"})
	e.Completed(turn)
	h.Contains(t, p.LastRequest().Last().Text, "answered: Postgres")
}

func TestAcceptingAPlanLeavesPlanMode(t *testing.T) {
	p, e, id := open(t, h.Config{Mode: rpc.ModePlan})
	plan := use("exit_plan", h.Args{"plan": "1. Write a.txt"})
	turn := e.Start(id, "go", plan, h.Write("early.txt", "x"), plan, h.Write("a.txt", "x"), say("done"))
	e.Reject(e.Approval(), "more detail")
	asked := e.Approval()
	equal(t, "asked", []any{asked.Kind, asked.Detail}, []any{rpc.AskPlan, "1. Write a.txt"})
	h.Call(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: asked.ID, Decision: rpc.Approve, Mode: rpc.ModeFull})
	e.Completed(turn)
	equal(t, "files", p.Files(), h.Files{"a.txt": "x"})
	equal(t, "mode", e.State(id).Mode, rpc.ModeFull)
	h.Contains(t, p.LastRequest().Text(), "Plan mode has ended")
}

func TestAnApprovedEditReplacesNoMoreThanItShowed(t *testing.T) {
	p, e, id := open(t, h.Config{Files: h.Files{"a.txt": "old\n"}})
	turn := e.Start(id, "go", use("edit_file", h.Args{"path": "a.txt", "old_text": "old", "new_text": "new", "replace_all": true}), say("done"))
	asked := e.Approval()
	p.Write("a.txt", "old\nmy own old line\n")
	e.Approve(asked)
	e.Completed(turn)
	p.Expect("a.txt", "old\nmy own old line\n")
	h.Contains(t, e.Results(turn)[0].Text, "conflict")
}
