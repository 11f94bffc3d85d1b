package threads_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func TestARepeatedRequestRunsNothing(t *testing.T) {
	p, e, id := open(t)
	p.Model.Script(held("gate", "once"))
	params := rpc.InputParams{ThreadID: id, Input: rpc.Text("hello"), RequestID: "r1"}
	first := h.Call(e, rpc.TurnStart, params)
	replay := rpc.TurnResult{TurnID: first.TurnID, Replayed: true}
	equal(t, "a repeat while it runs", h.Call(e, rpc.TurnStart, params), replay)
	h.Refused(e, rpc.TurnStart, input(id, "another"), rpc.CodeTurnActive)
	p.Model.Release("gate")
	e.Completed(first.TurnID)

	p.Kill()
	e = e.Restart()
	equal(t, "a repeat after a restart", h.Call(e, rpc.TurnStart, params), replay)
	params.Input = rpc.Text("other words")
	h.Refused(e, rpc.TurnStart, params, rpc.CodeRequestConflict)
	equal(t, "dialogue", dialogue(e, id), []string{"hello", "once"})
	equal(t, "requests", len(p.Model.Requests()), 1)
}

func TestARefusedRequestChangesNothing(t *testing.T) {
	_, e, id := open(t)
	before := e.State(id)
	h.Refused(e, rpc.TurnStart, input(id, " \n"), rpc.CodeInvalidParams)
	h.Refused(e, rpc.TurnStart, rpc.InputParams{ThreadID: id, Input: []rpc.Part{{Type: rpc.PartFile, Path: "missing.txt"}}}, rpc.CodeInvalidParams)
	h.Refused(e, rpc.TurnStart, rpc.InputParams{ThreadID: id, Input: []rpc.Part{{Type: rpc.PartImage, Data: "bm90IGFuIGltYWdl"}}}, rpc.CodeInvalidParams)
	h.Refused(e, rpc.TurnStart, rpc.InputParams{ThreadID: id, Input: slices.Repeat(rpc.Text("x"), 101)}, rpc.CodeTooLarge)
	h.Refused(e, rpc.TurnSteer, input(id, "hello"), rpc.CodeNoActiveTurn)
	h.Refused(e, rpc.TurnResume, of(id), rpc.CodeNoActiveTurn)
	h.Refused(e, rpc.TurnRetry, rpc.RetryParams{ThreadID: id}, rpc.CodeTurnNotFound)
	h.Refused(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Title: new("new"), Model: "nobody/model"}, rpc.CodeInvalidParams)
	h.Refused(e, rpc.TurnStart, input("nosuchthread", "hello"), rpc.CodeThreadNotFound)
	h.Refused(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: "../" + id}, rpc.CodeThreadNotFound)
	equal(t, "the thread", e.State(id), before)
}

func TestSteeringJoinsAtTheNextStep(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "first", held("gate", "working"), say("noted"))
	awaitText(e, "working")
	equal(t, "the turn joined", h.Call(e, rpc.TurnSteer, input(id, "use tabs")).TurnID, turn)
	p.Model.Release("gate")
	e.Completed(turn)
	equal(t, "dialogue", dialogue(e, id), []string{"first", "working", "use tabs", "noted"})
	equal(t, "the second request's end", p.Request(2).Last().Text, "use tabs")
	equal(t, "turns", len(e.Entries(id, rpc.KindTurnEnd)), 1)
}

func TestQueuedInputIsDurableAndCanBeChanged(t *testing.T) {
	p, e, id := open(t)
	e.Start(id, "first", h.Shell("touch a"))
	approval := e.Approval()
	var queued []string
	for _, text := range []string{"second", "dropped", "third"} {
		in := input(id, text)
		in.Input = append(in.Input, rpc.Part{Type: rpc.PartSelection, Path: "a.txt", StartLine: 1, EndLine: 1, Text: "selected for " + text})
		queued = append(queued, h.Call(e, rpc.TurnQueue, in).QueueID)
	}
	h.Call(e, rpc.QueueEdit, rpc.QueueEditParams{ThreadID: id, QueueID: queued[0], Text: "second, edited"})
	h.Call(e, rpc.QueueWithdraw, rpc.QueueParams{ThreadID: id, QueueID: queued[1]})
	h.Refused(e, rpc.QueueWithdraw, rpc.QueueParams{ThreadID: id, QueueID: queued[1]}, rpc.CodeNotFound)

	p.Kill()
	e = e.Restart()
	equal(t, "waiting", len(e.State(id).Queued), 2)
	p.Model.Script(say("one"), say("two"), say("three"))
	e.Approve(approval)
	p.Eventually("the queue to empty", func() bool { return e.State(id).Status == rpc.ThreadIdle })
	equal(t, "dialogue", dialogue(e, id), []string{"first", "one", "second, edited", "two", "third", "three"})
	if sent := p.Request(3).Last().Text; !strings.Contains(sent, "selected for second") || !strings.HasSuffix(sent, "\n\nsecond, edited") {
		t.Errorf("the edited message reached the model as %q", sent)
	}
}

func TestQueuedInputWaitsAfterACancel(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "first", held("never", "half a sent"))
	awaitText(e, "half")
	h.Call(e, rpc.TurnSteer, input(id, "steered"))
	h.Call(e, rpc.TurnCancel, of(id))
	equal(t, "status", e.Ended(turn).Status, rpc.StatusCancelled)
	equal(t, "dialogue", dialogue(e, id), []string{"first", "half a sent"})
	equal(t, "waiting", e.State(id).Queued[0].Text, "steered")
	h.Call(e, rpc.TurnCancel, of(id))

	p.Model.Script(say("ence"), say("next"))
	resumed := h.Call(e, rpc.TurnResume, of(id)).TurnID
	awaitOther(e, id, turn, resumed)
	equal(t, "dialogue", dialogue(e, id), []string{"first", "half a sent", "ence", "steered", "next"})
}

func TestQueueingOnAnIdleThreadStartsATurn(t *testing.T) {
	p, e, id := open(t)
	p.Model.Script(say("at once"))
	e.Completed(h.Call(e, rpc.TurnQueue, input(id, "hello")).TurnID)
	equal(t, "dialogue", dialogue(e, id), []string{"hello", "at once"})
}

func TestTheQueueIsBounded(t *testing.T) {
	_, e, id := open(t)
	e.Start(id, "first", held("never", "busy"))
	for i := range 64 {
		h.Call(e, rpc.TurnQueue, input(id, fmt.Sprint("message ", i)))
	}
	h.Refused(e, rpc.TurnQueue, input(id, "one more"), rpc.CodeTooLarge)
}

func TestTheQueuesTextIsBounded(t *testing.T) {
	_, e, id := open(t)
	e.Start(id, "first", held("never", "busy"))
	large := input(id, strings.Repeat("x", 600<<10))
	first := h.Call(e, rpc.TurnQueue, large).QueueID
	h.Refused(e, rpc.TurnSteer, large, rpc.CodeTooLarge)
	second := h.Call(e, rpc.TurnQueue, input(id, "small")).QueueID
	h.Refused(e, rpc.QueueEdit, rpc.QueueEditParams{ThreadID: id, QueueID: second, Text: large.Input[0].Text}, rpc.CodeTooLarge)
	h.Call(e, rpc.QueueEdit, rpc.QueueEditParams{ThreadID: id, QueueID: first, Text: large.Input[0].Text})
}

func TestAResumedTurnTellsTheModelToGoOnAndIsStillNamed(t *testing.T) {
	p, e, id := open(t)
	e.Start(id, "first", held("never", "busy"))
	awaitText(e, "busy")
	h.Call(e, rpc.TurnCancel, of(id))
	p.Model.ScriptSide(say("A fine title"))
	e.Completed(h.Call(e, rpc.TurnResume, of(id)).TurnID)
	h.Contains(t, p.LastRequest().Text(), "Continue from where")
	h.Await(e, rpc.ThreadUpdated, func(u rpc.ThreadResult) bool { return u.Thread.Title == "A fine title" })
}

func TestRetryLeavesTheFailedAttemptOutOfTheContext(t *testing.T) {
	p, e, id := open(t, full)
	first := e.Start(id, "do it", h.Write("a.txt", "attempt one"), fakemodel.Reply{Status: 400, Error: "bad day"})
	h.Contains(t, failedWith(t, e.Ended(first), rpc.FailProvider), "bad day")

	p.Model.Script(say("second attempt"))
	params := rpc.RetryParams{ThreadID: id, RequestID: "again"}
	retry := h.Call(e, rpc.TurnRetry, params).TurnID
	e.Completed(retry)
	equal(t, "a repeat", h.Call(e, rpc.TurnRetry, params), rpc.TurnResult{TurnID: retry, Replayed: true})
	equal(t, "dialogue", dialogue(e, id), []string{"do it", "second attempt"})
	h.Lacks(t, string(p.LastRequest().Body), "attempt one")
	h.Contains(t, p.LastRequest().Text(), "files were not")
	equal(t, "branches", len(h.Call(e, rpc.ThreadBranches, of(id)).Branches), 2)

	p.Expect("a.txt", "attempt one")
	e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: retry})
	p.Expect("a.txt", h.Absent)
}

func TestRetryFromTheLastStepKeepsWhatWasDone(t *testing.T) {
	p, e, id := open(t, full)
	e.Run(id, "do it", h.Shell("echo x >> count"), say("a poor answer"))
	p.Model.Script(say("a better answer"))
	e.Completed(h.Call(e, rpc.TurnRetry, rpc.RetryParams{ThreadID: id, From: rpc.FromStep}).TurnID)
	equal(t, "dialogue", dialogue(e, id), []string{"do it", "a better answer"})
	equal(t, "results", statuses(e, id), []rpc.CallStatus{rpc.CallCompleted})
	p.Expect("count", "x\n")
}

func TestATurnStopsAtItsLimits(t *testing.T) {
	costly := h.Read("a.txt")
	costly.Usage = &fakemodel.Usage{Input: 1000, Output: 1_000_000}
	for _, c := range []struct {
		code     rpc.FailureCode
		settings string
		reply    fakemodel.Reply
		requests int
	}{
		{rpc.FailStepLimit, "[limits]\nsteps = 3", h.Read("a.txt"), 3},
		{rpc.FailRepeatLimit, "", h.Read("missing.txt"), 4},
		{rpc.FailOutputLimit, "", fakemodel.Reply{Text: "on and on", Truncated: true}, 3},
		{rpc.FailCostLimit, "[limits]\ncost = 1.5\n[models.\"anthropic/scripted\"]\nwindow = 9000000\noutput_price = 1", costly, 2},
	} {
		t.Run(string(c.code), func(t *testing.T) {
			p, e, id := open(t, h.Config{Settings: c.settings, Files: h.Files{"a.txt": "a"}})
			failedWith(t, e.Ended(e.Start(id, "go", slices.Repeat([]fakemodel.Reply{c.reply}, c.requests)...)), c.code)
			equal(t, "requests", len(p.Model.Requests()), c.requests)
			e.Completed(h.Call(e, rpc.TurnResume, of(id)).TurnID)
		})
	}
}

func TestUsageIsCountedPerTurnAndPerThread(t *testing.T) {
	_, e, id := open(t, h.Config{Settings: "[models.\"anthropic/scripted\"]\ninput_price = 2\noutput_price = 10"})
	reply := fakemodel.Reply{Text: "ok", Usage: &fakemodel.Usage{Input: 5000, Output: 1000}}
	equal(t, "a turn", e.Completed(e.Start(id, "one", reply)).Usage, rpc.Usage{InputTokens: 5000, OutputTokens: 1000, Cost: 0.02})
	e.Run(id, "two", reply)
	equal(t, "the thread", e.State(id).Usage, rpc.Usage{InputTokens: 10000, OutputTokens: 2000, Cost: 0.04})
	equal(t, "the context", e.State(id).ContextTokens, 6000)
}

func TestDeltasAreNumberedAndALateClientCatchesUp(t *testing.T) {
	p, e, id := open(t)
	words := slices.Repeat([]string{"word "}, 5000)
	turn := e.Start(id, "talk", fakemodel.Reply{Deltas: append(words, "END"), Hold: "gate"})
	awaitText(e, "END")
	var text strings.Builder
	deltas := h.All(e, rpc.TurnDelta)
	for i, d := range deltas {
		equal(t, "seq", d.Seq, i+1)
		text.WriteString(d.Text)
	}
	want := strings.Join(words, "") + "END"
	equal(t, "streamed", text.String(), want)
	equal(t, "they come in batches", len(deltas) < len(words), true)
	late := h.Call(p.Editor(), rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: id})
	equal(t, "partial", *late.Partial, rpc.Partial{Text: want, Seq: len(deltas)})
	p.Model.Release("gate")
	e.Completed(turn)
}

func TestAPanicInAToolFailsThatCallAlone(t *testing.T) {
	t.Parallel()
	p := h.New(t, h.Config{Files: h.Files{"a.txt": "content"}})
	e := p.Editor(h.EditorConfig{Failpoint: "agent.tool=panic"})
	id := e.Thread()
	e.Run(id, "read", h.Read("a.txt"), h.Read("a.txt"), say("done"))
	equal(t, "results", statuses(e, id), []rpc.CallStatus{rpc.CallFailed, rpc.CallCompleted})
}

func TestManyThreadsRunAtOnce(t *testing.T) {
	p, e, _ := open(t, full)
	var turns []rpc.TurnID
	for i := range 12 {
		name := fmt.Sprintf("file-%02d", i)
		write := h.Write(name, name)
		write.Hold = "all"
		turns = append(turns, e.Start(e.Thread(), name, when(name, write, say("done"))...))
	}
	p.Request(12)
	p.Model.Release("all")
	for _, turn := range turns {
		e.Completed(turn)
	}
	equal(t, "files", len(p.Files()), 12)
}

func TestSettingChangesAreEntriesAndExtendTheRequest(t *testing.T) {
	p, e, id := open(t)
	e.Run(id, "one", say("1"))
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Mode: rpc.ModePlan})
	e.Run(id, "two", say("2"))
	equal(t, "the entry", *e.Entries(id, rpc.KindSettings)[0].Settings, rpc.Settings{Model: "anthropic/scripted", Mode: rpc.ModePlan})
	equal(t, "the first reply's tools", e.Entries(id, rpc.KindAssistant)[0].Settings.Tools, p.Request(1).Tools)
	equal(t, "the system prompt", p.Request(2).System, p.Request(1).System)
	h.Contains(t, p.Request(2).Text(), p.Request(1).Text(), "Plan mode is on")
}
