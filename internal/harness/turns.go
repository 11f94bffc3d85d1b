package harness

import (
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/harness/fakemodel"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Args are a tool call's arguments.
type Args = map[string]any

// Read is a reply that calls read_file.
func Read(path string) fakemodel.Reply { return fakemodel.Use("read_file", Args{"path": path}) }

// Write is a reply that calls write_file.
func Write(path, content string) fakemodel.Reply {
	return fakemodel.Use("write_file", Args{"path": path, "content": content})
}

// Edit is a reply that calls edit_file.
func Edit(path, oldText, newText string) fakemodel.Reply {
	return fakemodel.Use("edit_file", Args{"path": path, "old_text": oldText, "new_text": newText})
}

// Shell is a reply that calls shell.
func Shell(command string) fakemodel.Reply { return fakemodel.Use("shell", Args{"command": command}) }

// Together is one reply that makes the calls of all the others.
func Together(replies ...fakemodel.Reply) (all fakemodel.Reply) {
	for _, reply := range replies {
		all.Calls = append(all.Calls, reply.Calls...)
	}
	return all
}

// Thread creates a thread, in the project's mode unless one is given.
func (e *Editor) Thread(mode ...rpc.Mode) rpc.ThreadID {
	e.p.T.Helper()
	return Call(e, rpc.ThreadCreate, rpc.ThreadCreateParams{Mode: first(mode)}).Thread.ID
}

// Start scripts the model's replies and starts a turn. Once they run out, the model says "unscripted".
func (e *Editor) Start(thread rpc.ThreadID, prompt string, replies ...fakemodel.Reply) rpc.TurnID {
	e.p.T.Helper()
	e.p.Model.Script(replies...)
	return Call(e, rpc.TurnStart, rpc.InputParams{ThreadID: thread, Input: rpc.Text(prompt)}).TurnID
}

// Ended waits for a turn to end in any way.
func (e *Editor) Ended(turn rpc.TurnID) rpc.TurnEnd {
	e.p.T.Helper()
	return Await(e, rpc.TurnCompleted, func(p rpc.CompletedParams) bool { return p.TurnID == turn }).TurnEnd
}

// Completed waits for a turn that must complete.
func (e *Editor) Completed(turn rpc.TurnID) rpc.TurnEnd {
	e.p.T.Helper()
	end := e.Ended(turn)
	if end.Status != rpc.StatusCompleted {
		e.p.T.Fatalf("the turn ended as %s: %+v", end.Status, end.Failure)
	}
	return end
}

// Run is Start and Completed, for a turn that needs no approval.
func (e *Editor) Run(thread rpc.ThreadID, prompt string, replies ...fakemodel.Reply) rpc.TurnID {
	e.p.T.Helper()
	turn := e.Start(thread, prompt, replies...)
	e.Completed(turn)
	return turn
}

// Results returns a turn's tool results so far, as this editor heard them.
func (e *Editor) Results(turn rpc.TurnID) (results []rpc.Entry) {
	for _, p := range All(e, rpc.ThreadEntry) {
		if p.Entry.TurnID == turn && p.Entry.Kind == rpc.KindToolResult {
			results = append(results, p.Entry)
		}
	}
	return results
}

// Calls runs a turn that needs no approval, and returns its tool results.
func (e *Editor) Calls(thread rpc.ThreadID, replies ...fakemodel.Reply) []rpc.Entry {
	e.p.T.Helper()
	return e.Results(e.Run(thread, "go", replies...))
}

// Entries reads a thread's current branch, keeping to the given kinds if there are any.
func (e *Editor) Entries(thread rpc.ThreadID, kinds ...rpc.EntryKind) []rpc.Entry {
	e.p.T.Helper()
	entries := Call(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: thread, Limit: 10_000}).Entries
	return slices.DeleteFunc(entries, func(entry rpc.Entry) bool { return len(kinds) > 0 && !slices.Contains(kinds, entry.Kind) })
}

// Texts is Entries, reduced to their texts.
func (e *Editor) Texts(thread rpc.ThreadID, kinds ...rpc.EntryKind) (texts []string) {
	e.p.T.Helper()
	for _, entry := range e.Entries(thread, kinds...) {
		texts = append(texts, entry.Text)
	}
	return texts
}

// State reads a thread's fields.
func (e *Editor) State(thread rpc.ThreadID) rpc.Thread {
	e.p.T.Helper()
	return Call(e, rpc.ThreadRead, rpc.ThreadReadParams{ThreadID: thread, Limit: 1}).Thread
}

// Approval waits for the next approval/requested that it has not returned yet.
func (e *Editor) Approval() rpc.Approval {
	e.p.T.Helper()
	e.approvals++
	left := e.approvals
	return Await(e, rpc.ApprovalRequested, func(rpc.ApprovalParams) bool { left--; return left == 0 }).Approval
}

// Approve approves a call.
func (e *Editor) Approve(a rpc.Approval) {
	e.p.T.Helper()
	Call(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: a.ID, Decision: rpc.Approve})
}

// Reject rejects a call.
func (e *Editor) Reject(a rpc.Approval, reason string) {
	e.p.T.Helper()
	Call(e, rpc.ApprovalResolve, rpc.ResolveParams{ApprovalID: a.ID, Decision: rpc.Reject, Reason: reason})
}

// Rewind plans a rewind and applies it, forcing the given paths.
func (e *Editor) Rewind(params rpc.PlanParams, force ...string) rpc.ApplyResult {
	e.p.T.Helper()
	return Call(e, rpc.RewindApply, rpc.ApplyParams{PlanID: Call(e, rpc.RewindPlan, params).PlanID, Force: force})
}
