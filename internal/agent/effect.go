package agent

import (
	"errors"

	"github.com/agent-lsp/agent-lsp/checkpoint"
	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	// maxListedChanges bounds the files that a result entry names. checkpoint/diff has them all.
	maxListedChanges = 100
	// maxRaces bounds how often an edit is prepared again because the file changed under it.
	maxRaces = 50
)

// runEffect runs a call that has a side effect, at most once. Its intent is
// synced first; its result and its file changes then commit together. A crash
// between the two leaves it dispatching, which recovery reports as unknown.
func (r *run) runEffect(s *thread.State, c *call) error {
	author := checkpoint.Author{Thread: thread.RootOf(r.id), Turn: s.Turn.Origin, Call: c.ID, Title: c.Title}
	op, err := r.openOp(author, c)
	if errors.Is(err, workspace.ErrChanged) && r.races < maxRaces {
		r.races++
		return nil // Nothing has happened. The loop prepares the call again, against the new content.
	}
	r.races = 0
	if err != nil {
		c.result = r.failed(c, err)
		return r.settle(c)
	}
	if op != nil {
		defer op.Release()
	}
	if err := r.ctx.Err(); err != nil {
		return err
	}
	err = r.update(func(t *thread.Thread) error {
		if op != nil {
			op.Intend(t.Tx.Batch)
		}
		return t.Dispatch(c.ID, "")
	})
	if err != nil {
		return err
	}
	failpoint.Hit("agent.dispatched")
	ended := make(chan tool.Result, 1)
	result := r.cause(s, c, op, func(report tool.Result) { ended <- report })
	failpoint.Hit("agent.caused")
	return r.update(func(t *thread.Thread) error {
		if op != nil {
			changes := op.Record(t.Tx.Batch)
			c.result.Result.Changes, c.result.Result.ChangeCount = changes[:min(len(changes), maxListedChanges)], len(changes)
		}
		if result.JobID != "" && c.action.Background {
			r.followJob(t, thread.Job{ID: result.JobID, Turn: r.turn, Title: c.Title}, author, ended)
		} else {
			t.Tx.Ahead()
		}
		return c.settle(t)
	})
}

// openOp brings the change log to the point where it can tell this call's changes from anyone else's.
func (r *run) openOp(author checkpoint.Author, c *call) (*checkpoint.Op, error) {
	switch edit := c.action.Edit; {
	case c.action.Effect == tool.Writes:
		return r.files.Write(r.ctx, author, r.client.Editor, edit.Path, edit.Old, edit.New)
	case c.action.Effect != tool.Runs, c.action.Access.Kind == policy.Command && c.verdict.ReadOnly:
		return nil, nil // It changes no file.
	case c.action.Access.Kind == policy.MCP:
		return r.files.Command(r.ctx, author, checkpoint.MCP)
	case c.verdict.Sandbox:
		return r.files.Command(r.ctx, author, checkpoint.Confined)
	}
	return r.files.Command(r.ctx, author, checkpoint.Unconfined)
}

// cause does the side effect, and sets the call's result.
func (r *run) cause(s *thread.State, c *call, op *checkpoint.Op, settle func(tool.Result)) (result tool.Result) {
	x := tool.Exec{Settle: settle}
	if c.action.Effect == tool.Writes {
		var err error
		if x.Written, err = op.Do(r.ctx); err != nil {
			c.result = thread.Outcome(c.ID, rpc.CallFailed, err.Error())
			return result
		}
	}
	c.result, result = r.execute(s, c, x)
	if c.action.Effect == tool.Writes {
		c.result.Result.Diff = c.action.Edit.Diff
	} else if op != nil {
		if err := op.End(r.ctx); err != nil {
			c.result.Text += "\n[Its changes to files could not all be recorded: " + err.Error() + "]"
		}
	}
	return result
}

// followJob has the thread hear of a background command's end, after the result that says it started.
func (r *run) followJob(t *thread.Thread, job thread.Job, author checkpoint.Author, ended <-chan tool.Result) {
	t.Jobs = append(t.Jobs, job)
	a, id, windowTokens := r.Agent, r.id, t.ContextWindow
	t.Tx.Then(func() {
		done := a.files.Background(author)
		a.count(+1)
		a.jobs.Go(func() {
			defer a.count(-1)
			var report thread.Record
			fill(&report, <-ended, windowTokens)
			done()
			a.logged("report a job", a.journal.Update(id, func(t *thread.Thread) error { return t.EndJob(job.ID, report) }))
		})
	})
}

func (a *Agent) count(work int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.active += work
}
