package threads_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// talk runs turns "q1"/"a1" and so on.
func talk(e *h.Editor, id rpc.ThreadID, from, to int) (turns []rpc.TurnID) {
	for i := from; i <= to; i++ {
		turns = append(turns, e.Run(id, fmt.Sprint("q", i), say(fmt.Sprint("a", i))))
	}
	return turns
}

func TestHistoryPagesInBothDirectionsAcrossBranches(t *testing.T) {
	_, e, id := open(t)
	turns := talk(e, id, 1, 3)
	dropped := e.State(id).LeafID
	e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turns[2]})
	talk(e, id, 4, 5)
	all := e.Entries(id)
	for i, entry := range all[1:] {
		equal(t, "parent and depth", []any{entry.ParentID, entry.Depth, len(entry.Hash)}, []any{all[i].ID, i + 1, 64})
	}

	var back, forth []rpc.Entry
	for params, more := (rpc.ThreadReadParams{ThreadID: id, Limit: 5}), true; more; params.Before = rpc.Cursor(back[0].ID) {
		page := h.Call(e, rpc.ThreadRead, params)
		back, more = slices.Concat(page.Entries, back), page.HasMore
	}
	for params, more := (rpc.ThreadReadParams{ThreadID: id, Limit: 4, Since: "0"}), true; more; {
		page := h.Call(e, rpc.ThreadRead, params)
		forth, more = append(forth, page.Entries...), page.HasMore
		params.Since = rpc.Cursor(strconv.FormatUint(forth[len(forth)-1].Seq, 10))
	}
	equal(t, "backwards", back, all)
	equal(t, "forwards", forth, all)
	h.Refused(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: id, Since: rpc.Cursor(dropped)}, rpc.CodeStaleCursor)
}

func TestABranchCanBeReturnedTo(t *testing.T) {
	p, e, id := open(t)
	turns := talk(e, id, 1, 2)
	plan := h.Call(e, rpc.RewindPlan, rpc.PlanParams{ThreadID: id, TurnID: turns[1]})
	equal(t, "the prompt handed back", plan.Prompt, "q2")
	h.Call(e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID})
	talk(e, id, 3, 3)
	h.Lacks(t, p.LastRequest().Text(), "q2", "system-note")

	branches := h.Call(e, rpc.ThreadBranches, of(id)).Branches
	equal(t, "branches", []string{branches[0].Title, branches[1].Title}, []string{"q3", "q2"})
	h.Call(e, rpc.ThreadSwitch, rpc.ThreadSwitchParams{ThreadID: id, LeafID: branches[1].LeafID})
	talk(e, id, 4, 4)
	equal(t, "dialogue", dialogue(e, id), []string{"q1", "a1", "q2", "a2", "q4", "a4"})
	h.Lacks(t, p.LastRequest().Text(), "q3")
	equal(t, "branches", len(h.Call(e, rpc.ThreadBranches, of(id)).Branches), 2)
	h.Refused(e, rpc.ThreadSwitch, rpc.ThreadSwitchParams{ThreadID: id, LeafID: turns[0]}, rpc.CodeNotFound)
}

func TestAPlanGoesStaleWhenTheConversationMovesOn(t *testing.T) {
	_, e, id := open(t)
	plan := h.Call(e, rpc.RewindPlan, rpc.PlanParams{ThreadID: id, TurnID: talk(e, id, 1, 1)[0]})
	turn := e.Start(id, "more", h.Shell("touch a"), say("ok"))
	asked := e.Approval()
	h.Refused(e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID}, rpc.CodeTurnActive)
	e.Reject(asked, "")
	e.Completed(turn)
	h.Refused(e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID}, rpc.CodeStalePlan)
}

func TestAPlanGoesStaleWhenItsTurnChangesMoreFiles(t *testing.T) {
	p, e, id := open(t)
	turn := e.Start(id, "go", h.Write("a.txt", "x"), held("never", "written"))
	asked := e.Approval()
	preview := func() rpc.ApplyParams {
		return rpc.ApplyParams{PlanID: h.Call(e, rpc.RewindPlan, rpc.PlanParams{ThreadID: id, TurnID: turn}).PlanID}
	}
	early := preview()
	e.Approve(asked)
	awaitText(e, "written")
	late := preview()
	h.Call(e, rpc.TurnCancel, of(id))
	h.Refused(e, rpc.RewindApply, early, rpc.CodeStalePlan)
	h.Call(e, rpc.RewindApply, late)
	p.Expect("a.txt", h.Absent)
}

func TestTheModelIsToldWhenFilesAndConversationPart(t *testing.T) {
	for scope, want := range map[rpc.RewindScope]string{rpc.RewindFiles: "rewound these files", rpc.RewindConversation: "files were not"} {
		t.Run(string(scope), func(t *testing.T) {
			p, e, id := open(t, full)
			turn := e.Run(id, "write", h.Write("a.txt", "x"), say("done"))
			e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn, Scope: scope})
			equal(t, "the file is gone", p.Read("a.txt") == h.Absent, scope == rpc.RewindFiles)
			equal(t, "the conversation is gone", len(dialogue(e, id)) == 0, scope == rpc.RewindConversation)
			talk(e, id, 1, 1)
			h.Contains(t, p.LastRequest().Text(), want)
		})
	}
}

func TestTheModelIsToldOfARewindHoweverItsNextTurnBegins(t *testing.T) {
	fork := func(e *h.Editor, id rpc.ThreadID) rpc.TurnID {
		return e.Start(h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: id}).Thread.ID, "go on")
	}
	resume := func(e *h.Editor, id rpc.ThreadID) rpc.TurnID { return h.Call(e, rpc.TurnResume, of(id)).TurnID }
	for name, begin := range map[string]func(*h.Editor, rpc.ThreadID) rpc.TurnID{"fork": fork, "resume": resume} {
		for _, target := range []string{"turn", "checkpoint"} {
			t.Run(name+" after a rewind to a "+target, func(t *testing.T) {
				p, e, id := open(t, full)
				plan := rpc.PlanParams{CheckpointID: h.Call(e, rpc.CheckpointCreate, rpc.CheckpointCreateParams{}).CheckpointID}
				turn := e.Start(id, "write", h.Write("a.txt", "x"), fakemodel.Reply{Status: 400, Error: "bad day"})
				e.Ended(turn)
				if target == "turn" {
					plan = rpc.PlanParams{ThreadID: id, TurnID: turn, Scope: rpc.RewindFiles}
				}
				e.Rewind(plan)
				e.Completed(begin(e, id))
				h.Contains(t, p.LastRequest().Text(), "The user rewound")
			})
		}
	}
}

func TestUndoingARewindPastNewWorkTellsTheModel(t *testing.T) {
	p, e, id := open(t, full)
	rewind := e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: talk(e, id, 1, 1)[0]})
	e.Run(id, "write", h.Write("a.txt", "x"), say("done"))
	e.Rewind(rpc.PlanParams{RewindID: rewind.RewindID})
	talk(e, id, 2, 2)
	p.Expect("a.txt", "x")
	h.Contains(t, p.LastRequest().Text(), "q1", "files were not")
}

func TestABranchThatIsReturnedToCanStillBeResumed(t *testing.T) {
	_, e, id := open(t)
	turn := e.Start(id, "go", fakemodel.Reply{Status: 400, Error: "bad day"})
	e.Ended(turn)
	rewind := e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn})
	h.Refused(e, rpc.TurnResume, of(id), rpc.CodeNoActiveTurn)
	e.Rewind(rpc.PlanParams{RewindID: rewind.RewindID})
	e.Completed(h.Call(e, rpc.TurnResume, of(id)).TurnID)
}

func TestRetriesOfASharedTurnAreRewoundApart(t *testing.T) {
	for _, rewound := range []string{"source", "fork"} {
		t.Run(rewound, func(t *testing.T) {
			p, e, source := open(t, full)
			turn := e.Run(source, "write", h.Write("shared.txt", "x"), say("done"))
			threads := map[string]rpc.ThreadID{"source": source, "fork": h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: source}).Thread.ID}
			want := h.Files{}
			for name, id := range threads {
				p.Model.Script(h.Write(name, "x"), say("done"))
				e.Completed(h.Call(e, rpc.TurnRetry, rpc.RetryParams{ThreadID: id}).TurnID)
				want[name] = "x"
			}
			e.Rewind(rpc.PlanParams{ThreadID: threads[rewound], TurnID: turn})
			delete(want, rewound)
			equal(t, "files", p.Files(), want)
		})
	}
}

func TestAForkIsAtOrBeforeATurnAndIdempotent(t *testing.T) {
	_, e, id := open(t)
	turns := talk(e, id, 1, 3)
	fork := func(p rpc.ThreadForkParams) rpc.ThreadID {
		p.ThreadID = id
		return h.Call(e, rpc.ThreadFork, p).Thread.ID
	}
	at := rpc.ThreadForkParams{TurnID: turns[1], RequestID: "f"}
	equal(t, "at", dialogue(e, fork(at)), []string{"q1", "a1", "q2", "a2"})
	equal(t, "a repeat", fork(at), fork(at))
	equal(t, "before", dialogue(e, fork(rpc.ThreadForkParams{TurnID: turns[1], Position: rpc.ForkBefore})), []string{"q1", "a1"})
	h.Refused(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: id, RequestID: "f"}, rpc.CodeRequestConflict)

	running := e.Start(id, "q4", h.Shell("touch a"))
	e.Approval()
	equal(t, "during a turn", len(dialogue(e, fork(rpc.ThreadForkParams{}))), 6)
	h.Refused(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: id, TurnID: running}, rpc.CodeTurnActive)
}

func TestAForkOutlivesItsSourceAndTheRestIsErased(t *testing.T) {
	p, e, source := open(t, h.Config{Mode: rpc.ModeFull, Settings: "auto_title = false"})
	first := e.Run(source, "start", h.Shell("seq 1 20000; echo x > a.txt"), say("shared-words"))
	e.Run(source, "later", say("private-words"))
	artifact := e.Results(first)[0].Result.ArtifactID
	middle := h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: source, TurnID: first}).Thread.ID
	talk(e, middle, 1, 1)
	last := h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: middle}).Thread.ID
	h.Call(e, rpc.ThreadDelete, of(source))
	h.Call(e, rpc.ThreadDelete, of(middle))
	h.Call(e, rpc.StoreGC, rpc.Empty{})
	h.Refused(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: source}, rpc.CodeThreadDeleted)
	equal(t, "what no fork shares is stored", stored(p, "private-words"), false)

	e = e.Restart()
	equal(t, "dialogue", dialogue(e, last), []string{"start", "shared-words", "q1", "a1"})
	h.Contains(t, h.Call(e, rpc.ArtifactRead, rpc.ArtifactReadParams{ThreadID: last, ArtifactID: artifact, Offset: 48000}).Text, "\n10000\n")
	e.Rewind(rpc.PlanParams{ThreadID: last, TurnID: first})
	p.Expect("a.txt", h.Absent)
	h.Call(e, rpc.ThreadDelete, of(last))
	equal(t, "what was shared is stored", stored(p, "shared-words"), false)
}

func TestDeletingStopsARunningThread(t *testing.T) {
	_, e, id := open(t)
	turn := e.Start(id, "go", h.Shell("touch a"))
	asked := e.Approval()
	h.Call(e, rpc.ThreadDelete, of(id))
	equal(t, "status", e.Ended(turn).Status, rpc.StatusCancelled)
	h.Await(e, rpc.ThreadDeleted, nil)
	h.Refused(e, rpc.ApprovalResolve, approve(asked), rpc.CodeApprovalNotFound)
	h.Refused(e, rpc.ThreadDelete, of(id), rpc.CodeThreadDeleted)
}

func TestListsArePagedFilteredAndSearched(t *testing.T) {
	t.Parallel()
	e := h.New(t).Editor()
	ids := map[string]rpc.ThreadID{}
	for _, title := range []string{"one", "two", "three", "four", "Ünïcode five"} {
		ids[title] = h.Call(e, rpc.ThreadCreate, rpc.ThreadCreateParams{Title: title, RequestID: title}).Thread.ID
	}
	equal(t, "a repeat", h.Call(e, rpc.ThreadCreate, rpc.ThreadCreateParams{Title: "one", RequestID: "one"}).Thread.ID, ids["one"])
	e.Run(ids["two"], "hello", say("the Needle is here"))
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: ids["three"], Archived: new(true)})

	list := func(p rpc.ThreadListParams) []string { return titles(h.Call(e, rpc.ThreadList, p).Threads) }
	page := h.Call(e, rpc.ThreadList, rpc.ThreadListParams{Limit: 2})
	equal(t, "the first page", titles(page.Threads), []string{"two", "Ünïcode five"})
	e.Thread()
	page = h.Call(e, rpc.ThreadList, rpc.ThreadListParams{Limit: 2, Cursor: page.NextCursor})
	equal(t, "the last page", []any{titles(page.Threads), page.NextCursor}, []any{[]string{"four", "one"}, ""})
	equal(t, "archived", list(rpc.ThreadListParams{Archived: true}), []string{"three"})
	equal(t, "by text", list(rpc.ThreadListParams{Query: "nEEdle"}), []string{"two"})
	equal(t, "by title", list(rpc.ThreadListParams{Query: "üNÏ"}), []string{"Ünïcode five"})
	h.Refused(e, rpc.ThreadList, rpc.ThreadListParams{Cursor: "?"}, rpc.CodeStaleCursor)

	equal(t, "unread", e.State(ids["two"]).Unread, true)
	equal(t, "read", h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: ids["two"], Unread: new(false)}).Thread.Unread, false)
}

func TestATitleComesFromThePromptAndThenFromTheModel(t *testing.T) {
	p, e, id := open(t)
	p.Model.ScriptSide(fakemodel.Reply{Text: "\"A fine title\"\nand more", Hold: "title"})
	e.Run(id, "\n  Fix\tthe "+strings.Repeat("é", 300)+"\nsecond line", say("ok"))
	equal(t, "at once", e.State(id).Title, "Fix the "+strings.Repeat("é", 191)+"…")
	p.Model.Release("title")
	h.Await(e, rpc.ThreadUpdated, func(u rpc.ThreadResult) bool { return u.Thread.Title == "A fine title" })
	talk(e, id, 1, 1)
	equal(t, "side requests", len(p.Model.SideRequests()), 1)
}

func TestAManualTitleBeatsALateAutomaticOne(t *testing.T) {
	p, e, id := open(t)
	p.Model.ScriptSide(held("late", "Automatic"), say("Marker"))
	talk(e, id, 1, 1)
	_, _ = p.Model.AwaitSide(p.Context(), 1)
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Title: new("Mine")})
	p.Model.Release("late")
	talk(e, e.Thread(), 1, 1)
	h.Await(e, rpc.ThreadUpdated, func(u rpc.ThreadResult) bool { return u.Thread.Title == "Marker" })
	equal(t, "title", e.State(id).Title, "Mine")
}

func TestTodosAreReplacedByCompareAndSwap(t *testing.T) {
	_, e, id := open(t)
	e.Run(id, "plan", use("todo", h.Args{"todos": []h.Args{{"text": "read", "status": "in_progress"}}}), say("ok"))
	state := e.State(id)
	equal(t, "todos", state.Todos, []rpc.Todo{{Text: "read", Status: rpc.TodoInProgress}})
	mine := rpc.SetTodosParams{ThreadID: id, Todos: []rpc.Todo{{Text: "write", Status: rpc.TodoPending}}, Revision: state.TodosRevision}
	equal(t, "todos", h.Call(e, rpc.ThreadSetTodos, mine).Thread.Todos, mine.Todos)
	h.Refused(e, rpc.ThreadSetTodos, mine, rpc.CodeStaleRevision)
}

func TestLongOutputIsAnArtifactOfItsThreadAlone(t *testing.T) {
	p, e, id := open(t, full)
	result := e.Results(e.Run(id, "count", h.Shell("seq 1 30000 | sed s/$/é/"), say("ok")))[0]
	artifact := result.Result.ArtifactID
	h.Contains(t, result.Text, "1é\n2é", "30000é", artifact)
	h.Lacks(t, result.Text, "\n15000é")
	var whole strings.Builder
	for params := (rpc.ArtifactReadParams{ThreadID: id, ArtifactID: artifact, Limit: 9999}); ; {
		page := h.Call(e, rpc.ArtifactRead, params)
		if whole.WriteString(page.Text); page.NextOffset == 0 {
			break
		}
		params.Offset = page.NextOffset
	}
	h.Contains(t, whole.String(), p.Sh("seq 1 30000 | sed s/$/é/"))

	read := use("read_artifact", h.Args{"id": artifact, "offset": 105000})
	h.Contains(t, e.Results(e.Run(id, "more", read, say("ok")))[0].Text, "\n15000é", "Continue at offset")
	other := e.Thread()
	e.Run(other, "peek", read, say("ok"))
	equal(t, "another thread", statuses(e, other), []rpc.CallStatus{rpc.CallFailed})
}

func TestAVeryLargeMessageIsStoredWhole(t *testing.T) {
	p, e, id := open(t, h.Config{Settings: "[models.\"anthropic/scripted\"]\nwindow = 9000000"})
	text := strings.Repeat("0123456789", 1<<20)
	e.Run(id, "talk", say(text))
	h.Call(e, rpc.StoreGC, rpc.Empty{})
	p.Kill()
	equal(t, "it is whole", slices.Equal(dialogue(e.Restart(), id), []string{"talk", text}), true)
}
