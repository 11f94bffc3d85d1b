package agent

import (
	"cmp"
	"context"

	"github.com/agent-lsp/agent-lsp/checkpoint"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// move is the conversation's side of a rewind. The change log keeps it with the
// plan, and it commits with the intent to restore the files.
type move struct {
	Thread rpc.ThreadID `json:"thread"`
	From   thread.Path  `json:"from"` // The branch as previewed.
	To     thread.Path  `json:"to"`
	// Parts says that the files will not be as the conversation has them.
	Parts bool `json:"parts"`
}

// RewindPlan answers rewind/plan.
func (a *Agent) RewindPlan(ctx context.Context, c Client, p rpc.PlanParams) (rpc.Plan, error) {
	scope, err := scopeOf(p)
	if err != nil {
		return rpc.Plan{}, err
	}
	sel, m, prompt, err := a.target(p, scope != rpc.RewindFiles)
	if err != nil {
		return rpc.Plan{}, err
	}
	sel.Paths, sel.Hunks = p.Paths, p.Hunks
	if scope == rpc.RewindConversation {
		sel = checkpoint.Selection{Thread: sel.Thread}
	}
	var encoded []byte
	if m != nil {
		m.Parts = m.Parts || scope != rpc.RewindBoth || len(p.Paths)+len(p.Hunks) > 0
		if encoded, err = kv.Encode(m); err != nil {
			return rpc.Plan{}, err
		}
	} else if scope == rpc.RewindConversation {
		return rpc.Plan{}, invalid("this rewind moves no conversation; give threadId and turnId, or another scope")
	}
	plan, err := a.files.Plan(ctx, c.Editor, sel, encoded)
	if prompt != nil && prompt.Source == rpc.SourceUser {
		plan.Prompt, plan.Attachments = prompt.Text, prompt.Attachments
	}
	return plan, err
}

func scopeOf(p rpc.PlanParams) (rpc.RewindScope, error) {
	narrowed := p.Only || len(p.Paths)+len(p.Hunks) > 0
	scope := cmp.Or(p.Scope, rpc.RewindBoth)
	if narrowed && p.Scope == "" {
		scope = rpc.RewindFiles
	}
	switch {
	case scope != rpc.RewindBoth && scope != rpc.RewindFiles && scope != rpc.RewindConversation:
		return "", invalid("scope is %.40q; give both, files or conversation", p.Scope)
	case p.Only && scope != rpc.RewindFiles:
		return "", invalid("only reverts one turn's files and cannot move the conversation; leave scope out")
	case p.CheckpointID != "" && (p.RewindID != "" || p.TurnID != ""), p.RewindID != "" && p.TurnID != "":
		return "", invalid("give one of turnId, checkpointId and rewindId")
	case p.CheckpointID == "" && p.RewindID == "" && (p.ThreadID == "" || p.TurnID == "" && scope != rpc.RewindFiles):
		return "", invalid("say what to rewind: threadId with turnId, or checkpointId, or rewindId")
	}
	return scope, nil
}

// target returns the changes that a rewind selects and, if wanted and there is
// one, its move of the conversation with the prompt that it takes back.
func (a *Agent) target(p rpc.PlanParams, conversation bool) (sel checkpoint.Selection, m *move, prompt *thread.Record, err error) {
	switch {
	case p.RewindID != "":
		sel, m, err = a.undoTarget(p.RewindID, conversation)
		return sel, m, nil, err
	case p.CheckpointID != "":
		return checkpoint.Selection{Checkpoint: label(p.CheckpointID)}, nil, nil, nil
	}
	s, turns, err := a.turnsOf(p.ThreadID, p.TurnID, p.Only)
	if err != nil {
		return sel, nil, nil, err
	}
	if conversation {
		m = &move{Thread: s.ID, From: s.Path, To: s.Path.Before(turns[0].Seq)}
		if prompt, err = a.journal.Entry(turns[0].ID); rpc.CodeOf(err) == rpc.CodeCorrupt {
			err = nil
		}
	}
	return selection(s, turns), m, prompt, err
}

func (a *Agent) undoTarget(id string, conversation bool) (checkpoint.Selection, *move, error) {
	done, err := a.files.Rewound(id)
	sel := checkpoint.Selection{Thread: done.Thread, Rewind: id}
	if err != nil || !conversation || done.Move == nil {
		return sel, nil, err
	}
	var m move
	if err := kv.Decode(done.Move, &m); err != nil {
		return sel, nil, err
	}
	s, err := a.journal.Get(m.Thread)
	if rpc.CodeOf(err) == rpc.CodeThreadDeleted {
		return sel, nil, nil
	} else if err != nil {
		return sel, nil, err
	}
	// The undo leaves the files of any turns since the rewind as they are.
	return sel, &move{Thread: s.ID, From: s.Path, To: m.From, Parts: s.Path.LeafID() != m.To.LeafID()}, nil
}

// RewindApply answers rewind/apply.
func (a *Agent) RewindApply(ctx context.Context, c Client, p rpc.ApplyParams) (rpc.ApplyResult, error) {
	a.rewinding.Lock()
	defer a.rewinding.Unlock()
	planned, err := a.files.Planned(p.PlanID)
	if err == nil && !planned.Applied {
		err = a.undisturbed(planned.Thread)
	}
	if err != nil {
		return rpc.ApplyResult{}, err
	}
	result, err := a.files.Apply(ctx, c.Editor, p, func(paths []string, fill func(*kv.Batch)) error {
		if _, err := a.journal.Get(planned.Thread); planned.Move == nil && err != nil {
			return a.opts.DB.Update(func(b *kv.Batch) error { fill(b); return nil })
		}
		return a.journal.Update(planned.Thread, func(t *thread.Thread) error {
			if err := a.follow(t, planned.Move, paths); err != nil {
				return err
			}
			fill(t.Tx.Batch)
			return nil
		})
	})
	if err == nil && !planned.Applied && planned.Move != nil {
		a.tellLeftAlone(planned.Thread, result.Files)
	}
	return result, err
}

// undisturbed fails while a turn that a rewind would affect is active: any of
// the thread's tree or, for a rewind of everyone's changes, any at all.
func (a *Agent) undisturbed(id rpc.ThreadID) error {
	active, err := a.journal.Active(thread.RootOf(id))
	if len(active) > 0 {
		return rpc.Errorf(rpc.CodeTurnActive, "thread %s has an active turn that this rewind would affect; cancel it or wait, then apply the plan again", active[0])
	}
	return err
}

// follow moves the conversation with a rewind, and tells the model if files and conversation part.
func (a *Agent) follow(t *thread.Thread, encoded []byte, paths []string) error {
	if encoded == nil {
		if len(paths) > 0 {
			t.Tell("The user rewound these files, so they may no longer be as this conversation left them: " + listPaths(paths) + ". " + lookAgain)
		}
		return t.Idle()
	}
	var m move
	if err := kv.Decode(encoded, &m); err != nil {
		return err
	}
	if moved, err := a.movedOn(t.Path, m.From); err != nil {
		return err
	} else if moved {
		return rpc.Errorf(rpc.CodeStalePlan, "the conversation has moved on since this preview; plan the rewind again")
	}
	if m.Parts {
		if err := a.tellIfParted(t.State, m.From, m.To); err != nil {
			return err
		}
	}
	return t.Revisit(m.To)
}

// movedOn reports whether a branch has left the previewed one, or has since gained a
// turn or what may be changes to files. A mode change or a turn's end is neither.
func (a *Agent) movedOn(now, previewed thread.Path) (moved bool, err error) {
	if _, kept := now.Find(string(previewed.LeafID())); !kept && len(previewed) > 0 {
		return true, nil
	}
	_, err = a.journal.Walk(now.After(previewed.Leaf()), thread.Forward, func(r *thread.Record) bool {
		moved = r.StartsTurn() || r.Source == rpc.SourceTask || r.Result != nil && (r.Result.ChangeCount > 0 || r.Result.ThreadID != "")
		return !moved
	})
	return moved, err
}

// RewindList answers rewind/list.
func (a *Agent) RewindList(_ context.Context, _ Client, p rpc.RewindListParams) (rpc.RewindListResult, error) {
	return a.files.Rewinds(p)
}
