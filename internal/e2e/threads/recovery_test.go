package threads_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

var threeCalls = h.Together(h.Shell("echo 1 >> log"), h.Shell("echo 2 >> log; echo started; sleep 600"), h.Shell("echo 3 >> log"))

func TestAKillDuringACallLeavesItUnknownAndNeverRepeatsIt(t *testing.T) {
	for _, provider := range []string{"anthropic", "openai", "openai-compatible"} {
		t.Run(provider, func(t *testing.T) {
			p, e, id := open(t, h.Config{Mode: rpc.ModeFull, Provider: provider})
			turn := e.Start(id, "go", threeCalls)
			awaitText(e, "started")
			p.Kill()
			e = e.Restart()
			equal(t, "status", e.State(id).Status, rpc.ThreadInterrupted)
			equal(t, "results", statuses(e, id), []rpc.CallStatus{rpc.CallCompleted, rpc.CallUnknown, rpc.CallCancelled})
			failedWith(t, lastEnd(e, id), rpc.FailEffectUnknown)

			recovered := e.Entries(id)
			p.Kill()
			e = e.Restart()
			equal(t, "a second recovery", e.Entries(id), recovered)
			equal(t, "requests before the user goes on", len(p.Model.Requests()), 1)

			e.Completed(h.Call(e, rpc.TurnResume, of(id)).TurnID)
			h.Contains(t, p.LastRequest().Text(), "Outcome unknown", "Not run")
			p.Expect("log", "1\n2\n")
			e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn}, "log")
			p.Expect("log", h.Absent)
		})
	}
}

func TestCancelGivesEachCallOneResult(t *testing.T) {
	p, e, id := open(t, full)
	turn := e.Start(id, "go", threeCalls)
	awaitText(e, "started")
	h.Call(e, rpc.TurnCancel, of(id))
	equal(t, "status", e.Ended(turn).Status, rpc.StatusCancelled)
	equal(t, "results", statuses(e, id), []rpc.CallStatus{rpc.CallCompleted, rpc.CallCancelled, rpc.CallCancelled})
	e.Run(id, "something else", say("fine"))
	p.Expect("log", "1\n2\n")
}

func TestACrashAroundAnEditLeavesItWholeOrAbsent(t *testing.T) {
	for point, want := range map[string]string{"agent.dispatched": "old\n", "agent.caused": "new\n"} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			p := h.New(t, h.Config{Mode: rpc.ModeFull, Files: h.Files{"a.txt": "old\n"}})
			id := p.Editor().Thread()
			e := p.Editor(h.EditorConfig{Failpoint: point + "=kill"})
			p.Model.Script(h.Edit("a.txt", "old", "new"))
			_, _ = h.Try(e, rpc.TurnStart, input(id, "edit"))
			e.Exited()
			e = e.Restart()
			equal(t, "results", statuses(e, id), []rpc.CallStatus{rpc.CallUnknown})
			p.Expect("a.txt", want)
			e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: e.Entries(id)[0].TurnID})
			p.Expect("a.txt", "old\n")
		})
	}
}

func TestAStoppedOwnerParksItsTurns(t *testing.T) {
	p, e, id := open(t)
	e.Start(id, "go", held("never", "so far"))
	awaitText(e, "so far")
	p.Stop()
	e = e.Restart()
	failedWith(t, lastEnd(e, id), rpc.FailInterrupted)
	p.Model.Script(say("and the rest"))
	e.Completed(h.Call(e, rpc.TurnResume, of(id)).TurnID)
	equal(t, "dialogue", dialogue(e, id), []string{"go", "so far", "and the rest"})
}

func TestAJobThatDiedWithTheOwnerIsReportedOnce(t *testing.T) {
	p, e, id := open(t, full)
	e.Run(id, "serve", use("shell", h.Args{"command": "sleep 600", "background": true}), say("started"))
	for range 2 {
		p.Kill()
		e = e.Restart()
	}
	e.Run(id, "and now?", say("gone"))
	equal(t, "reports", strings.Count(p.LastRequest().Text(), "ended when the agent stopped"), 1)
}

func TestADamagedEntryIsSkippedAndReported(t *testing.T) {
	p, e, id := open(t, h.Config{Damaged: true, Files: h.Files{"a.txt": "content"}})
	e.Run(id, "first", h.Read("a.txt"), say("reply one"))
	e.Run(id, "second", say("reply two"))
	result := e.Entries(id, rpc.KindToolResult)[0]
	key := kv.Threads.Dir(string(id)).Dir("e").Num(result.Seq)
	var damaged []byte
	inStore(p, func(db *kv.DB) {
		value, _ := db.Get(key)
		damaged = []byte(strings.Replace(string(value), "content", "c0ntent", 1))
		equal(t, "error", db.Update(func(b *kv.Batch) error { b.Set(key, damaged); return nil }), nil)
	})

	e = e.Restart()
	equal(t, "unreadable", h.Call(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: id}).Unreadable, 1)
	e.Run(id, "third", say("reply three"))
	h.Contains(t, p.LastRequest().Text(), "first", "no longer available", "reply two")
	h.Contains(t, e.Texts(id, rpc.KindWarning)[0], "damaged")
	h.Contains(t, strings.Join(h.Call(e, rpc.StoreCheck, rpc.Empty{}).Problems, "\n"), string(result.ID))
	inStore(p, func(db *kv.DB) {
		value, _ := db.Get(key)
		equal(t, "the damaged bytes", value, damaged)
	})
}

func TestATurnThatWaitsForADamagedRecordCanBeCancelled(t *testing.T) {
	for _, victim := range []string{"approval", "asker", "asker's parent"} {
		t.Run(victim, func(t *testing.T) {
			p, e, id := open(t, h.Config{Damaged: true})
			turn := e.Start(id, "go", task("outer"), task("inner"), h.Shell("touch marker"))
			asked := e.Approval()
			asker := e.State(asked.AgentID)
			key := map[string]kv.Key{
				"approval":       kv.Threads.Dir(string(asker.ID)).Dir("a").Num(e.Entries(asker.ID, rpc.KindToolCall)[0].Seq),
				"asker":          kv.Threads.Dir(string(asker.ID)).Str("s"),
				"asker's parent": kv.Threads.Dir(string(asker.ParentID)).Str("s"),
			}[victim]
			inStore(p, func(db *kv.DB) {
				equal(t, "error", db.Update(func(b *kv.Batch) error { b.Set(key, []byte("{damage")); return nil }), nil)
			})

			e = e.Restart()
			h.Refused(e, rpc.ApprovalResolve, approve(asked), rpc.CodeCorrupt)
			h.Call(e, rpc.TurnCancel, of(id))
			equal(t, "the end", lastEnd(e, id).Status, rpc.StatusCancelled)
			equal(t, "approvals", len(pending(e)), 0)
			e.Start(id, "again", held("gate", "done"))
			equal(t, "status", e.State(id).Status, rpc.ThreadRunning)
			h.Call(e, rpc.TurnCancel, of(id))
			e.Rewind(rpc.PlanParams{ThreadID: id, TurnID: turn})
			p.Expect("marker", h.Absent)
		})
	}
}

func TestADamagedThreadLeavesTheOthersAlone(t *testing.T) {
	p, e, id := open(t, h.Config{Damaged: true})
	other := e.Thread()
	inStore(p, func(db *kv.DB) {
		_ = db.Update(func(b *kv.Batch) error { b.Set(kv.Threads.Dir(string(id)).Str("s"), []byte("{oops")); return nil })
	})
	e = e.Restart()
	h.Refused(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: id}, rpc.CodeCorrupt)
	list := h.Call(e, rpc.ThreadList, rpc.ThreadListParams{})
	equal(t, "listed and unreadable", []int{len(list.Threads), list.Unreadable}, []int{1, 1})
	e.Run(other, "hello", say("hi"))
}

// A crash can tear only the record that was being written, and that one was not yet acknowledged.
func TestAStoreWhoseLogIsCutOpensWithAllThatCameBefore(t *testing.T) {
	p, e, id := open(t, h.Config{Settings: "auto_title = false"})
	e.Run(id, "kept", say("whole"))
	store := filepath.Join(p.WorkspaceDir(), "store")
	logs, _ := filepath.Glob(store + "/*.log")
	size := func() int64 {
		info, err := os.Stat(logs[len(logs)-1])
		equal(t, "error", err, nil)
		return info.Size()
	}
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Title: new("before")})
	from := size()
	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Title: new("torn")})
	to := size()
	p.Kill()
	saved := p.Dir("saved")
	equal(t, "error", os.CopyFS(saved, os.DirFS(store)), nil)

	for _, cut := range []int64{from + 1, from + 7, from + 12, from + 25, from + 200} {
		equal(t, "the cut is inside the last record", cut < to, true)
		_ = os.RemoveAll(store)
		equal(t, "error", os.CopyFS(store, os.DirFS(saved)), nil)
		equal(t, "error", os.Truncate(logs[len(logs)-1], cut), nil)
		e = e.Restart()
		equal(t, "title", e.State(id).Title, "before")
		equal(t, "dialogue", dialogue(e, id), []string{"kept", "whole"})
		equal(t, "problems", len(h.Call(e, rpc.StoreCheck, rpc.Empty{}).Problems), 0)
		p.Kill()
	}
}

func TestOldThreadsAreKept(t *testing.T) {
	p, e, id := open(t)
	e.Run(id, "long ago", say("indeed"))
	inStore(p, func(db *kv.DB) {
		key := kv.Threads.Dir(string(id)).Str("s")
		var state map[string]jsontext.Value
		equal(t, "error", db.GetJSON(key, &state), nil)
		state["createdAt"] = jsontext.Value("1000")
		_ = db.Update(func(b *kv.Batch) error { b.SetJSON(key, state); return nil })
	})
	e = e.Restart()
	h.Call(e, rpc.StoreGC, rpc.Empty{})
	equal(t, "createdAt", e.State(id).CreatedAt, 1000)
	equal(t, "dialogue", dialogue(e, id), []string{"long ago", "indeed"})
}
