// Package crash cuts the power and kills processes at arbitrary moments, and
// then holds the next owner to what the last one had told its clients.
package crash

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	h "github.com/agent-lsp/agent-lsp/internal/harness"
	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// A promise is something that a client was told, with the test of whether it still holds.
type promise struct {
	what string
	kept func(*survivor) bool
}

// witness gathers promises, from any goroutine.
type witness struct {
	mu       sync.Mutex
	promises []promise
	known    map[string]bool
	excused  string
}

func (w *witness) told(what string, kept func(*survivor) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.known == nil {
		w.known = map[string]bool{}
	}
	if !w.known[what] && (w.excused == "" || !strings.Contains(what, w.excused)) {
		w.known[what], w.promises = true, append(w.promises, promise{what, kept})
	}
}

// excuse ignores from now on what is said of a thread.
func (w *witness) excuse(id rpc.ThreadID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.excused = string(id)
}

func (w *witness) sofar() []promise {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.promises)
}

// listen takes an editor's notifications for promises.
func (w *witness) listen(mux *rpc.Mux) {
	rpc.ThreadEntry.Handle(mux, func(p rpc.EntryParams) { w.entry(p.Entry) })
	rpc.ThreadUpdated.Handle(mux, func(p rpc.ThreadResult) { w.thread(p.Thread.ID) })
	rpc.ApprovalRequested.Handle(mux, func(p rpc.ApprovalParams) { w.approval(p.Approval) })
	rpc.ApprovalResolved.Handle(mux, func(p rpc.ApprovalParams) { w.approval(p.Approval) })
	rpc.TurnCompleted.Handle(mux, w.turnEnd)
}

func (w *witness) turnEnd(p rpc.CompletedParams) {
	w.told(fmt.Sprint("turn ", p.TurnID, " ", p.Status), func(s *survivor) bool { return s.ends[p.TurnID] == p.Status })
}

func (w *witness) entry(entry rpc.Entry) {
	w.told(fmt.Sprint(entry.Kind, " entry ", entry.ID), func(s *survivor) bool { return s.entries[entry.ID].Hash == entry.Hash })
}

func (w *witness) thread(id rpc.ThreadID) {
	w.told("thread "+string(id), func(s *survivor) bool { return s.refusal(id) != rpc.CodeThreadNotFound })
}

func (w *witness) approval(a rpc.Approval) {
	w.told(fmt.Sprint("approval ", a.ID, " ", a.Status), func(s *survivor) bool {
		if a.Status != rpc.ApprovalPending {
			return !s.pending[a.ID]
		}
		_, err := h.Try(s.e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: a.ID, Decision: rpc.Approve})
		return rpc.CodeOf(err) != rpc.CodeApprovalNotFound
	})
}

// start starts a turn. Once that is acknowledged, the same request must start no other.
func (w *witness) start(e *h.Editor, id rpc.ThreadID, prompt string) (rpc.TurnID, error) {
	request := rpc.InputParams{ThreadID: id, Input: rpc.Text(prompt), RequestID: prompt}
	first, err := h.Try(e, rpc.TurnStart, request)
	if err == nil {
		w.told("the start of "+prompt, func(s *survivor) bool {
			again, _ := h.Try(s.e, rpc.TurnStart, request)
			return again.Replayed && again.TurnID == first.TurnID
		})
	}
	return first.TurnID, err
}

// rewind applies a plan. Once that is acknowledged, it must be listed.
func (w *witness) rewind(e *h.Editor, params rpc.PlanParams) (string, error) {
	plan, err := h.Try(e, rpc.RewindPlan, params)
	if err != nil {
		return "", err
	}
	done, err := h.Try(e, rpc.RewindApply, rpc.ApplyParams{PlanID: plan.PlanID})
	if err == nil {
		w.rewound(done.RewindID)
	}
	return done.RewindID, err
}

func (w *witness) rewound(id string) {
	w.told(id, func(s *survivor) bool {
		listed := h.Call(s.e, rpc.RewindList, rpc.RewindListParams{Limit: 1000}).Rewinds
		return slices.ContainsFunc(listed, func(r rpc.Rewind) bool { return r.ID == id })
	})
}

func (w *witness) checkpoint(id string) {
	w.told("checkpoint "+id, func(s *survivor) bool {
		_, err := h.Try(s.e, rpc.CheckpointDiff, rpc.DiffParams{From: id})
		return err == nil
	})
}

// command counts its runs in the ledger, which is outside the workspace so that no rewind hides one.
func command(tag, script string) fakemodel.Reply {
	return h.Shell(fmt.Sprintf(`echo %s >> "$HOME/ledger"; %s`, tag, script))
}

func ledger(p *h.Project) string { return p.Home + "/ledger" }

// addLine is an edit that would add its line again if it were repeated.
func addLine(path, line string) fakemodel.Reply { return h.Edit(path, "END", line+"\nEND") }

func when(marker string, replies ...fakemodel.Reply) []fakemodel.Reply {
	for i := range replies {
		replies[i].When = marker
	}
	return replies
}

// snapshot is Project.Files for a folder that is changing.
func snapshot(root string) h.Files {
	files, dir := h.Files{}, os.DirFS(root)
	_ = fs.WalkDir(dir, ".", func(path string, _ fs.DirEntry, _ error) error {
		if data, err := fs.ReadFile(dir, path); err == nil {
			files[path] = string(data)
		}
		return nil
	})
	return files
}

func isTemporary(path string) bool { return strings.Contains(path, ".agent-lsp-") }
