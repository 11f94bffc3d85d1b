package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// errRefused marks a reason to fail a call rather than the turn.
type errRefused struct{ error }

// delegate hands a call to a sub-agent. The child, its input and the call's new
// phase commit together, and the child's end later answers the call.
func (r *run) delegate(s *thread.State, c *call) error {
	task := c.action.Task
	// Only a root outlives its turn to hear a late report.
	errand := &thread.Errand{Call: c.ID, Origin: s.Turn.Origin, Background: task.Background && s.Parent == ""}
	in := thread.Input{Record: thread.Record{Entry: rpc.Entry{Text: task.Prompt, Source: rpc.SourceParent}}, For: errand}
	err := r.update(func(t *thread.Thread) error {
		child, err := r.childFor(t, c)
		if err != nil {
			return err
		}
		if child.Turn == nil {
			err = child.Start(in)
		} else if _, err = child.Enqueue(in, false); err != nil {
			err = errRefused{err}
		}
		if err != nil {
			return err
		}
		if child.Began() {
			r.wake(child, r.client)
		}
		if !errand.Background {
			return t.Dispatch(c.ID, child.ID)
		}
		c.result = thread.Outcome(c.ID, rpc.CallCompleted, fmt.Sprintf("Sub-agent %s is at work. Its report will arrive as a message, so do not wait or poll for it.", child.ID))
		c.result.Result.ThreadID = child.ID
		return c.settle(t)
	})
	if _, refused := errors.AsType[errRefused](err); refused {
		c.result = r.failed(c, err)
		return r.settle(c)
	}
	return err
}

// childFor returns the sub-agent that a task names, or a new one, within the limits.
func (r *run) childFor(t *thread.Thread, c *call) (*thread.Thread, error) {
	line, err := t.Lineage()
	if err != nil {
		return nil, err
	}
	working, err := line[len(line)-1].Working()
	if err != nil {
		return nil, err
	}
	task, limits := c.action.Task, r.cfg.Limits
	working = slices.DeleteFunc(working, func(w *thread.Thread) bool { return w.Parent == "" || w.Turn == nil || w.ID == task.Thread })
	switch {
	case len(line) > limits.AgentDepth:
		return nil, errRefused{fmt.Errorf("sub-agents may nest only %d deep; do this work yourself", limits.AgentDepth)}
	case len(working) >= limits.Agents:
		return nil, errRefused{fmt.Errorf("%d sub-agents are already at work, which is the limit; try again when one has reported, or do this work yourself", limits.Agents)}
	case task.Thread == "":
		return t.Spawn(cmp.Or(task.Description, task.Prompt), task.Inherit), nil
	case thread.RootOf(task.Thread) == thread.RootOf(t.ID):
		if child, err := t.Tx.Thread(task.Thread); err == nil && child.Parent == t.ID {
			return child, child.SetMode(t.Mode)
		}
	}
	return nil, errRefused{notOurs(task.Thread)}
}

func notOurs(id rpc.ThreadID) error {
	return fmt.Errorf("%.80q is not a sub-agent that you started; use an id from one of your task results", id)
}
