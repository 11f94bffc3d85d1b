package crash

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"testing"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

var startFiles = h.Files{"a.lines": "a\nEND\n", "src/b.lines": "b\nEND\n", "doomed.txt": "a day's work\n"}

func archiveFromElsewhere(t *testing.T) string {
	p := h.New(t)
	e, path := p.Editor(), p.Path("thread.zip")
	id := e.Thread()
	e.Run(id, "from elsewhere", fakemodel.Say("imported words"))
	h.Call(e, rpc.ThreadExport, rpc.ExportParams{ThreadID: id, Format: rpc.ExportArchive, Path: path})
	return path
}

// story uses every kind of commit.
func (r *recorder) story(archive string) {
	e := r.editor.Load()
	start := h.Call(e, rpc.CheckpointCreate, rpc.CheckpointCreateParams{Label: "start"}).CheckpointID
	r.checkpoint(start)
	r.locked(func() { r.start = start })
	id := e.Thread()
	r.thread(id)

	r.userWrites("a.lines", "a\nby hand\nEND\n")
	turn := r.turn(id, "approved work", addLine("a.lines", "first"), command("destroy", "rm doomed.txt; echo made > made.txt"))
	e.Approve(e.Approval())
	asked := e.Approval()
	r.userWrites("doomed.txt", "more work, which only the capture before the command sees\n")
	h.Call(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: asked.ID, Decision: rpc.Approve, Remember: rpc.ScopeWorkspace})
	r.told("a rule", func(s *survivor) bool { return len(h.Call(s.e, rpc.RuleList, rpc.RuleListParams{}).Rules) > 0 })
	e.Completed(turn)

	h.Call(e, rpc.ThreadUpdate, rpc.ThreadUpdateParams{ThreadID: id, Mode: rpc.ModeFull, Title: new("named")})
	r.told("a title", func(s *survivor) bool { return s.e.State(id).Title == "named" })
	r.userWrites("large.bin", "\x00"+noise(3<<19)) // Enough to be ingested as a table, and binary so that no plan diffs it.
	r.p.Model.Script(when("errand", addLine("src/b.lines", "child"), command("child", "rm large.bin"))...)
	task := fakemodel.Use("task", h.Args{"prompt": "errand", "description": "Errand"})
	delegated := r.turn(id, "delegated work", task, h.Together(h.Write("new/deep/c.lines", "c\nEND\n"), command("append", "echo more >> made.txt")))
	e.Completed(delegated)
	r.p.Expect("large.bin", h.Absent)

	h.Call(e, rpc.ThreadCompact, rpc.ThreadParams{ThreadID: id})
	h.Await(e, rpc.ThreadEntry, func(p rpc.EntryParams) bool { return p.Entry.Kind == rpc.KindCompaction })
	r.p.Eventually("the compaction has ended", func() bool { return e.State(id).Status == rpc.ThreadIdle })
	fork := h.Call(e, rpc.ThreadFork, rpc.ThreadForkParams{ThreadID: id}).Thread.ID
	r.thread(fork)
	e.Completed(r.turn(fork, "forked work", addLine("a.lines", "fork")))
	r.rewinds(id, delegated)
	r.upkeep(archive)
}

func (r *recorder) rewinds(id rpc.ThreadID, turn rpc.TurnID) {
	e := r.editor.Load()
	r.userWrites("src/b.lines", "by hand\nb\nchild\nEND\n")
	rewind, err := r.rewind(e, rpc.PlanParams{ThreadID: id, TurnID: turn})
	r.p.Expect("src/b.lines", "by hand\nb\nEND\n")
	if err == nil {
		_, err = r.rewind(e, rpc.PlanParams{RewindID: rewind})
	}
	if err != nil {
		r.p.T.Fatal(err)
	}
	r.p.Expect("new/deep/c.lines", "c\nEND\n")
}

func (r *recorder) upkeep(archive string) {
	e := r.editor.Load()
	imported := h.Call(e, rpc.ThreadImport, rpc.ImportParams{Path: archive}).Thread.ID
	r.told("an import", func(s *survivor) bool {
		return s.refusal(imported) == "" && slices.Contains(s.e.Texts(imported), "imported words")
	})
	// The reply is a blob, which the collection deletes and compacts away. Its entries are no promise, since they are to go.
	spare := e.Thread()
	r.excuse(spare)
	e.Run(spare, "soon gone", fakemodel.Say(noise(100<<10)))
	h.Call(e, rpc.ThreadDelete, rpc.ThreadParams{ThreadID: spare})
	r.told("a deletion", func(s *survivor) bool { return s.refusal(spare) == rpc.CodeThreadDeleted })
	if freed := h.Call(e, rpc.StoreGC, rpc.Empty{}); freed == (rpc.GCResult{}) {
		r.p.T.Error("the collection had nothing to do")
	}
}

func (r *recorder) turn(id rpc.ThreadID, prompt string, replies ...fakemodel.Reply) rpc.TurnID {
	r.p.Model.Script(replies...)
	turn, err := r.witness.start(r.editor.Load(), id, prompt)
	if err != nil {
		r.p.T.Fatal(err)
	}
	return turn
}

// userWrites makes the user's own overwriting nobody's to save, and what they wrote the agent's.
func (r *recorder) userWrites(path, text string) {
	r.locked(func() {
		delete(r.seen, r.p.Read(path))
		r.p.Write(path, text)
		r.see(h.Files{path: text})
	})
}

func noise(size int) string {
	data := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}
