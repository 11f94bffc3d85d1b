package threads_test

import (
	"slices"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func task(prompt string) fakemodel.Reply {
	return use("task", h.Args{"prompt": prompt, "description": "Do " + prompt})
}

func childrenOf(e *h.Editor, id rpc.ThreadID) []rpc.Thread {
	return h.Call(e, rpc.ThreadList, rpc.ThreadListParams{ParentID: id}).Threads
}

func TestSubAgentsRunInParallelAndTheirChangesBelongToTheParent(t *testing.T) {
	p, e, id := open(t, full)
	for _, name := range []string{"left", "right"} {
		write := h.Write(name+".txt", name)
		write.Hold = "both"
		p.Model.Script(when(name, write, fakemodel.Reply{Text: name + " is written", Usage: &fakemodel.Usage{Output: 100_000}})...)
	}
	turn := e.Start(id, "parent secret", h.Together(task("left"), task("right"), h.Shell("cat left.txt right.txt")), say("all done"))
	h.Lacks(t, p.Request(3).Text(), "parent secret")
	p.Model.Release("both")
	equal(t, "their usage counts", e.Completed(turn).Usage.OutputTokens > 200_000, true)
	h.Contains(t, p.LastRequest().Text(), "left is written", "right is written", "leftright")

	equal(t, "roots", len(h.Call(e, rpc.ThreadList, rpc.ThreadListParams{}).Threads), 1)
	equal(t, "all", len(h.Call(e, rpc.ThreadList, rpc.ThreadListParams{RootOnly: new(false)}).Threads), 3)
	children := childrenOf(e, id)
	equal(t, "children", titles(children), []string{"Do right", "Do left"})
	equal(t, "source", e.Entries(children[0].ID)[0].Source, rpc.SourceParent)
	equal(t, "checkpoints", len(h.Call(e, rpc.CheckpointList, rpc.CheckpointListParams{}).Checkpoints), 2)

	e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn})
	equal(t, "files", p.Files(), h.Files{})
	h.Refused(e, rpc.ThreadDelete, of(children[0].ID), rpc.CodeInvalidParams)
	h.Call(e, rpc.ThreadDelete, of(id))
	h.Refused(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: children[0].ID}, rpc.CodeThreadDeleted)
}

func TestANestedSubAgentAsksTheRootAcrossARestart(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "go", task("outer"), h.Shell("touch first"), task("inner"), h.Shell("touch marker"), say("inner done"), say("outer done"), say("done"))
	asked := e.Approval()
	equal(t, "who asks first", []any{asked.ThreadID, asked.TurnID, asked.AgentTitle}, []any{id, turn, "Do outer"})
	e.Approve(asked)
	asked = e.Approval()
	equal(t, "who asks", []any{asked.ThreadID, asked.TurnID, asked.AgentTitle}, []any{id, turn, "Do inner"})
	p.Kill()
	e = e.Restart()
	equal(t, "status", e.State(id).Status, rpc.ThreadWaiting)
	equal(t, "the root's queue", len(h.Call(e, rpc.ApprovalList, rpc.ApprovalListParams{ThreadID: id}).Approvals), 1)
	e.Approve(asked)
	e.Completed(turn)
	p.Expect("marker", "")
	equal(t, "dialogue", dialogue(e, id), []string{"go", "done"})
}

func TestPlanModeLimitsEveryDescendant(t *testing.T) {
	p, e, id := open(t, h.Config{Mode: rpc.ModePlan})
	e.Run(id, "go", task("outer"), task("inner"),
		h.Together(h.Write("a.txt", "x"), h.Shell("touch marker"), use("exit_plan", h.Args{"plan": "let me"})),
		say("inner"), say("outer"), h.Shell("touch marker"), say("done"))
	equal(t, "files", p.Files(), h.Files{})

	child := childrenOf(e, id)[0].ID
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: child, Mode: rpc.ModeFull})
	e.Run(child, "directly", h.Shell("touch marker"), say("refused"))
	equal(t, "files", p.Files(), h.Files{})
}

func TestSubAgentsAreLimitedInDepthAndNumber(t *testing.T) {
	p, e, id := open(t, h.Config{Settings: "[limits]\nagent_depth = 1\nagents = 2"})
	p.Model.Script(when("first", task("deeper"), held("gate", "one"))...)
	p.Model.Script(when("second", held("gate", "two"))...)
	turn := e.Start(id, "go", h.Together(task("first"), task("second"), task("third")), say("done"))
	p.Eventually("the third to be refused", func() bool { return len(statuses(e, id)) == 1 })
	p.Model.Release("gate")
	e.Completed(turn)
	h.Contains(t, p.LastRequest().Text(), "2 sub-agents are already at work")
	first := childrenOf(e, id)[1].ID
	h.Contains(t, e.Texts(first, rpc.KindToolResult)[0], "nest only 1 deep")
}

func TestASubAgentCanInheritContextAndTakeMoreInput(t *testing.T) {
	p, e, id := open(t, h.Config{Files: h.Files{"a.txt": "what the parent read"}})
	turn := e.Run(id, "go", h.Read("a.txt"), use("task", h.Args{"prompt": "carry on", "inherit_context": true}), say("first report"), say("ok"))
	h.Contains(t, p.Request(3).Text(), "what the parent read", "carry on")
	child := e.Results(turn)[1].Result.ThreadID

	e.Run(id, "more", h.Together(taskFor(child, "second"), taskFor(child, "third"), taskFor(e.Thread(), "stray")), say("second report"), say("third report"), say("ok"))
	equal(t, "the child", dialogue(e, child), []string{"go", "carry on", "first report", "second", "second report", "third", "third report"})
	h.Contains(t, p.LastRequest().Text(), "second report", "third report", "not a sub-agent that you started")
}

func TestABackgroundSubAgentReportsAsInput(t *testing.T) {
	p, e, id := open(t)
	p.Model.Script(when("slow job", held("gate", "the findings"))...)
	turn := e.Run(id, "go", use("task", h.Args{"prompt": "slow job", "background": true}), say("meanwhile"), say("thanks"))
	p.Model.Release("gate")
	awaitOther(e, id, turn)
	inputs := e.Entries(id, rpc.KindUser)
	equal(t, "inputs", []any{len(inputs), inputs[1].Source}, []any{2, rpc.SourceTask})
	h.Contains(t, p.LastRequest().Last().Text, "the findings")
}

func TestTheModelCanStopABackgroundSubAgent(t *testing.T) {
	p, e, id := open(t)
	p.Model.Script(when("endless", held("never", "working"))...)
	turn := e.Run(id, "go", use("task", h.Args{"prompt": "endless", "background": true}), say("started"))
	child := e.Results(turn)[0].Result.ThreadID
	awaitText(e, "working")
	e.Run(id, "stop it", use("stop_task", h.Args{"agent_id": child}), say("stopped"))
	equal(t, "the child", lastEnd(e, child).Status, rpc.StatusCancelled)
	h.Contains(t, p.LastRequest().Text(), "It was stopped")
}

func TestCancellingASubAgentLetsItsParentGoOn(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "go", task("endless"), held("never", "working"), say("I will do without"))
	awaitText(e, "working")
	h.Call(e, rpc.TurnCancel, of(childrenOf(e, id)[0].ID))
	e.Completed(turn)
	h.Contains(t, p.LastRequest().Last().Text, "It was stopped")
}

func TestCancelClosesTheSubtreeChildrenFirst(t *testing.T) {
	_, e, id := open(t)
	turn := e.Start(id, "go", task("outer"), task("inner"), held("never", "working"))
	awaitText(e, "working")
	h.Call(e, rpc.TurnCancel, of(id))
	e.Ended(turn)
	outer := childrenOf(e, id)[0].ID
	var order []rpc.ThreadID
	for _, end := range h.All(e, rpc.TurnCompleted) {
		order = append(order, end.ThreadID)
	}
	equal(t, "order", order, []rpc.ThreadID{childrenOf(e, outer)[0].ID, outer, id})
}

func TestACrashEndsWorkingSubAgentsAndSparesWaitingOnes(t *testing.T) {
	p, e, id := open(t)
	p.Model.Script(slices.Concat(when("busy", held("never", "working")), when("asking", h.Shell("touch a"), say("made it")))...)
	turn := e.Start(id, "go", h.Together(task("busy"), task("asking")), say("done"))
	asked := e.Approval()
	awaitText(e, "working")
	p.Kill()
	e = e.Restart()
	equal(t, "results", statuses(e, id), []rpc.CallStatus{rpc.CallFailed})
	e.Approve(asked)
	e.Completed(turn)
	equal(t, "reports", strings.Count(p.LastRequest().Text(), "reports:"), 2)
	p.Expect("a", "")
}

func taskFor(child rpc.ThreadID, prompt string) fakemodel.Reply {
	return use("task", h.Args{"prompt": prompt, "agent_id": child})
}

func TestAParentGoesOnWhenTheTurnAheadOfItsTaskFails(t *testing.T) {
	p, e, id := open(t)
	e.Run(id, "go", task("first"), say("report"), say("ok"))
	child := childrenOf(e, id)[0].ID
	e.Start(child, "directly", fakemodel.Reply{Text: "busy", Hold: "gate", Truncated: true})
	awaitText(e, "busy")
	p.Model.Script(when("first", fakemodel.Reply{Status: 400, Error: "bad day"})...)
	turn := e.Start(id, "again", taskFor(child, "second"), say("I will do without"))
	p.Eventually("the task to wait", func() bool { return len(e.State(child).Queued) == 1 })
	p.Model.Release("gate")
	e.Completed(turn)
	h.Contains(t, p.LastRequest().Last().Text, "It was stopped")
}

func TestAParentGoesOnWhenASubAgentFromBeforeARestartTimesOut(t *testing.T) {
	p, e, id := open(t, h.Config{Settings: "[limits]\napproval_seconds = 3"})
	p.Model.Script(when("asking", h.Shell("touch a"), held("restarted", "too late"))...)
	first := e.Run(id, "go", use("task", h.Args{"prompt": "asking", "background": true}), say("started"))
	child := e.Results(first)[0].Result.ThreadID
	e.Approval()
	p.Kill()
	p.Model.Release("restarted")
	e = e.Restart()
	e.Completed(e.Start(id, "again", taskFor(child, "more"), say("done")))
	p.Expect("a", h.Absent)
}

func TestASubAgentFollowsItsParentsMode(t *testing.T) {
	p, e, id := open(t, h.Config{Mode: rpc.ModePlan})
	e.Run(id, "go", task("look"), say("report"), say("ok"))
	child := childrenOf(e, id)[0].ID
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Mode: rpc.ModeAsk})
	write := h.Write("a.txt", "x")
	write.Text, write.Hold = "writing", "gate"
	turn := e.Start(id, "now do it", taskFor(child, "write"), write, say("written"), say("done"))
	awaitText(e, "writing")
	equal(t, "when given more work", e.State(child).Mode, rpc.ModeAsk)
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Mode: rpc.ModeFull})
	equal(t, "while at work", e.State(child).Mode, rpc.ModeFull)
	p.Model.Release("gate")
	e.Completed(turn)
	p.Expect("a.txt", "x")
}

func TestASubAgentsReportCountsAsASuccessBetweenFailures(t *testing.T) {
	_, e, id := open(t)
	attempt := []fakemodel.Reply{h.Read("absent.txt"), task("fix it"), say("tried")}
	e.Run(id, "go", append(slices.Repeat(attempt, 4), say("done"))...)
	equal(t, "sub-agents", len(childrenOf(e, id)), 4)
}
