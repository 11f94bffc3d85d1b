package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// modes is in rising order of rights.
var modes = []rpc.Mode{rpc.ModePlan, rpc.ModeAsk, rpc.ModeAuto, rpc.ModeFull}

func checkMode(mode rpc.Mode) error {
	if !slices.Contains(modes, mode) {
		return invalid("mode is %.40q; give plan, ask, auto or full", mode)
	}
	return nil
}

func checkSettings(id string, mode rpc.Mode, effort string) error {
	if effort != "" && !slices.Contains(config.Efforts, effort) {
		return invalid("effort is %.40q; give one of %s", effort, strings.Join(config.Efforts, ", "))
	}
	if err := model.Validate(id); id != "" && err != nil {
		return invalid("%w", err)
	}
	return checkMode(mode)
}

func wire(s *thread.State, err error) (rpc.ThreadResult, error) {
	if err != nil {
		return rpc.ThreadResult{}, err
	}
	return rpc.ThreadResult{Thread: s.Wire()}, nil
}

// change runs a transition and returns the thread as it left it.
func (a *Agent) change(id rpc.ThreadID, change func(*thread.Thread) error) (rpc.ThreadResult, error) {
	var s *thread.State
	err := a.journal.Update(id, func(t *thread.Thread) error {
		s = t.State
		return change(t)
	})
	return wire(s, err)
}

// ThreadCreate answers thread/create.
func (a *Agent) ThreadCreate(_ context.Context, c Client, p rpc.ThreadCreateParams) (rpc.ThreadResult, error) {
	cfg, err := a.config(c)
	if err != nil {
		return wire(nil, err)
	}
	s := thread.State{Model: cmp.Or(p.Model, model.Choose(cfg)), Mode: cmp.Or(p.Mode, rpc.Mode(cfg.Mode)), Effort: p.Effort}
	if err := checkSettings(p.Model, s.Mode, s.Effort); err != nil {
		return wire(nil, err)
	}
	s.Name(p.Title, thread.ByUser)
	created, err := a.journal.Create(thread.Request{ID: p.RequestID, Content: []any{rpc.ThreadCreate, p}}, s)
	// What the first turn needs gets under way while the user types.
	a.files.Refresh()
	a.tools.Connect(cfg)
	return wire(created, err)
}

// ThreadList answers thread/list.
func (a *Agent) ThreadList(_ context.Context, _ Client, p rpc.ThreadListParams) (rpc.ThreadListResult, error) {
	return a.journal.List(p)
}

// ThreadRead answers thread/read.
func (a *Agent) ThreadRead(_ context.Context, _ Client, p rpc.ThreadReadParams) (page rpc.ThreadReadResult, err error) {
	var state *thread.State
	var partial *rpc.Partial
	err = a.journal.View(p.ThreadID, func(s *thread.State) error {
		if r := a.running(s.ID); r != nil && p.Before == "" {
			partial = r.stream.partial()
		}
		state = s
		a.readAhead(s)
		return nil
	})
	if err == nil {
		page, err = a.journal.Page(state, p)
	}
	page.Partial = partial
	return page, err
}

// ThreadUpdate answers thread/update.
func (a *Agent) ThreadUpdate(_ context.Context, _ Client, p rpc.ThreadUpdateParams) (rpc.ThreadResult, error) {
	return a.change(p.ThreadID, func(t *thread.Thread) error {
		if p.Title != nil {
			if thread.OneLine(*p.Title, thread.MaxTitle) == "" {
				return invalid("the title is empty; give one line of text")
			}
			t.Name(*p.Title, thread.ByUser)
		}
		t.Archived, t.Unread = given(p.Archived, t.Archived), given(p.Unread, t.Unread)
		mode, effort := cmp.Or(p.Mode, t.Mode), given(p.Effort, t.Effort)
		if err := checkSettings(p.Model, mode, effort); err != nil {
			return err
		}
		return t.Configure(cmp.Or(p.Model, t.Model), mode, effort)
	})
}

// given returns an optional param, or else the present value.
func given[T any](param *T, present T) T {
	if param != nil {
		return *param
	}
	return present
}

// ThreadSetTodos answers thread/setTodos.
func (a *Agent) ThreadSetTodos(_ context.Context, _ Client, p rpc.SetTodosParams) (rpc.ThreadResult, error) {
	return a.change(p.ThreadID, func(t *thread.Thread) error { return t.SetTodos(p.Todos, p.Revision) })
}

// ThreadFork answers thread/fork.
func (a *Agent) ThreadFork(_ context.Context, _ Client, p rpc.ThreadForkParams) (rpc.ThreadResult, error) {
	if position := cmp.Or(p.Position, rpc.ForkAt); position != rpc.ForkAt && position != rpc.ForkBefore {
		return wire(nil, invalid("position is %.40q; give at or before", p.Position))
	}
	req := thread.Request{ID: p.RequestID, Content: []any{rpc.ThreadFork, p}}
	return wire(a.journal.Fork(req, p.ThreadID, func(source, fork *thread.State) (thread.Path, error) {
		path, err := a.forkPath(source, p)
		if err != nil {
			return nil, err
		}
		return path, cmp.Or(a.tellOfRewinds(fork, source), a.tellIfParted(fork, source.Path, path))
	}))
}

// forkPath never ends inside the active turn, whose calls may be open.
func (a *Agent) forkPath(s *thread.State, p rpc.ThreadForkParams) (thread.Path, error) {
	turn, whole, err := a.journal.FindTurn(s.Path, p.TurnID)
	active := s.Turn != nil && whole.Leaf() == s.Path.Leaf()
	switch {
	case p.TurnID == "" && rpc.CodeOf(err) == rpc.CodeTurnNotFound:
		return s.Path, nil
	case err != nil:
		return nil, err
	case p.Position == rpc.ForkBefore, active && p.TurnID == "":
		return s.Path.Before(turn.Seq), nil
	case active:
		return nil, rpc.Errorf(rpc.CodeTurnActive, "turn %s has not ended; fork before it, or wait", turn.ID)
	}
	return whole, nil
}

// ThreadBranches answers thread/branches.
func (a *Agent) ThreadBranches(_ context.Context, _ Client, p rpc.ThreadParams) (result rpc.BranchesResult, err error) {
	err = a.journal.View(p.ThreadID, func(s *thread.State) (err error) {
		result.Branches, err = a.journal.Branches(s)
		return err
	})
	return result, err
}

// ThreadSwitch answers thread/switch.
func (a *Agent) ThreadSwitch(_ context.Context, _ Client, p rpc.ThreadSwitchParams) (rpc.ThreadResult, error) {
	return a.change(p.ThreadID, func(t *thread.Thread) error {
		to, err := a.journal.Branch(t.State, p.LeafID)
		if err != nil || p.LeafID == t.Path.LeafID() {
			return err
		}
		t.Tell("The user switched to this branch of the conversation, and files were left as they were. " + lookAgain)
		return t.Revisit(to)
	})
}

// ThreadDelete answers thread/delete. It stops the tree's turns and jobs first.
func (a *Agent) ThreadDelete(_ context.Context, c Client, p rpc.ThreadParams) (rpc.Empty, error) {
	s, err := a.journal.Get(p.ThreadID)
	if err != nil {
		return rpc.Empty{}, err
	}
	if s.Parent != "" {
		return rpc.Empty{}, invalid("thread %s is a sub-agent; delete its root, %s", s.ID, thread.RootOf(s.ID))
	}
	if err := a.stop(s.ID, c, true); err != nil {
		return rpc.Empty{}, err
	}
	for _, q := range s.Queue {
		a.forgetSender(q.ID)
	}
	return rpc.Empty{}, a.journal.Delete(s.ID, func(b *kv.Batch) { a.policy.Forget(b, s.ID) })
}

// ArtifactRead answers artifact/read.
func (a *Agent) ArtifactRead(_ context.Context, _ Client, p rpc.ArtifactReadParams) (page rpc.ArtifactReadResult, err error) {
	limit, err := rpc.PageSize(p.Limit, 64<<10, 4<<20)
	if err != nil {
		return page, err
	}
	s, err := a.journal.Get(p.ThreadID)
	if err != nil {
		return page, err
	}
	content, err := a.journal.Artifact(s, p.ArtifactID)
	if err != nil {
		return page, err
	}
	if p.Offset < 0 || p.Offset > len(content) {
		return page, invalid("offset %d is outside the artifact's %d bytes", p.Offset, len(content))
	}
	// A page ends on a character boundary, and is never empty before the end.
	end := min(p.Offset+limit, len(content))
	for n := 1; n < utf8.UTFMax && end < len(content) && !utf8.RuneStart(content[end]); n++ {
		end++
	}
	page = rpc.ArtifactReadResult{Text: strings.ToValidUTF8(string(content[p.Offset:end]), "\uFFFD"), Size: len(content)}
	if end < len(content) {
		page.NextOffset = end
	}
	return page, nil
}
