package agent

import (
	"cmp"
	"context"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// TurnStart answers turn/start. The user's message, the turn's start and its
// checkpoint commit together, and the loop then takes over.
func (a *Agent) TurnStart(ctx context.Context, c Client, p rpc.InputParams) (result rpc.TurnResult, err error) {
	replayed, err := a.admit(ctx, c, rpc.TurnStart, p, &result, func(t *thread.Thread, in thread.Input) (err error) {
		result.TurnID, err = a.start(t, c, in)
		return err
	})
	result.Replayed = replayed
	return result, err
}

func (a *Agent) start(t *thread.Thread, c Client, in thread.Input) (rpc.TurnID, error) {
	if err := t.Start(in); err != nil {
		return "", err
	}
	return a.launch(t, c), nil
}

// TurnSteer answers turn/steer.
func (a *Agent) TurnSteer(ctx context.Context, c Client, p rpc.InputParams) (result rpc.QueueResult, err error) {
	replayed, err := a.admit(ctx, c, rpc.TurnSteer, p, &result, func(t *thread.Thread, in thread.Input) (err error) {
		if t.Turn == nil {
			return rpc.Errorf(rpc.CodeNoActiveTurn, "thread %s has no turn to steer; start one with this input", t.ID)
		}
		result.TurnID = t.Turn.ID
		result.QueueID, err = t.Enqueue(in, true)
		return err
	})
	result.Replayed = replayed
	return result, err
}

// TurnQueue answers turn/queue.
func (a *Agent) TurnQueue(ctx context.Context, c Client, p rpc.InputParams) (result rpc.QueueResult, err error) {
	replayed, err := a.admit(ctx, c, rpc.TurnQueue, p, &result, func(t *thread.Thread, in thread.Input) (err error) {
		if t.Turn == nil && len(t.Queue) == 0 {
			result.TurnID, err = a.start(t, c, in)
			return err
		}
		if result.QueueID, err = t.Enqueue(in, false); err != nil {
			return err
		}
		t.Tx.Then(func() { a.noteSender(result.QueueID, c) })
		if t.Turn != nil {
			return nil
		}
		// Input left waiting by a stopped turn keeps its place.
		if err := a.startQueued(t); err != nil {
			return err
		}
		a.launch(t, c)
		return nil
	})
	result.Replayed = replayed
	return result, err
}

// admit reads a client's input, and has use put it into the thread, once per requestId.
func (a *Agent) admit(ctx context.Context, c Client, method any, p rpc.InputParams, answer any, use func(*thread.Thread, thread.Input) error) (replayed bool, err error) {
	req := thread.Request{Thread: p.ThreadID, ID: p.RequestID, Content: []any{method, p.Input}}
	// A repeat must not depend on the attached files or the settings still being there.
	err = a.journal.View(p.ThreadID, func(*thread.State) (err error) {
		replayed, err = a.journal.Replay(req, answer)
		return err
	})
	if replayed || err != nil {
		return replayed, err
	}
	cfg, err := a.config(c)
	if err != nil {
		return false, err
	}
	in, err := a.readInput(ctx, c, cfg, p.Input)
	if err != nil {
		return false, err
	}
	err = a.journal.Update(p.ThreadID, func(t *thread.Thread) (err error) {
		replayed, err = t.Tx.Once(req, answer, func() error {
			chooseModel(t, cfg)
			if err := a.tellOfRewinds(t.State, t.State); err != nil {
				return err
			}
			return use(t, in)
		})
		return err
	})
	return replayed, err
}

// chooseModel serves a thread that was created before any provider was set up.
func chooseModel(t *thread.Thread, cfg *config.Config) {
	if t.Model == "" {
		t.Model = model.Choose(cfg)
	}
}

// launch runs the turn that a transition has just begun.
func (a *Agent) launch(t *thread.Thread, c Client) rpc.TurnID {
	a.markTurn(t)
	a.wake(t, c)
	return t.Turn.ID
}

// markTurn checkpoints a root's new turn, and sweeps the workspace beside its first request.
func (a *Agent) markTurn(t *thread.Thread) {
	if t.Parent != "" {
		return
	}
	if id := t.Turn.ID; id == t.Turn.Origin {
		a.files.Mark(t.Tx.Batch, rpc.Checkpoint{ID: string(id), Kind: rpc.CheckpointTurn, Time: t.UpdatedAt(), ThreadID: t.ID, TurnID: id})
	}
	t.Tx.Then(a.files.Refresh)
}

func (a *Agent) noteSender(queueID string, c Client) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.senders[queueID] = c
}

// sender returns who queued some input. After a restart that is unknown, and it returns otherwise.
func (a *Agent) sender(queueID string, otherwise Client) Client {
	a.mu.Lock()
	defer a.mu.Unlock()
	if c, ok := a.senders[queueID]; ok {
		return c
	}
	return otherwise
}

func (a *Agent) forgetSender(queueID string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.senders, queueID)
}

// startQueued begins a turn with the oldest waiting input.
func (a *Agent) startQueued(t *thread.Thread) error {
	id := t.Queue[0].ID
	t.Tx.Then(func() { a.forgetSender(id) })
	return t.StartQueued()
}

// QueueEdit answers queue/edit.
func (a *Agent) QueueEdit(ctx context.Context, c Client, p rpc.QueueEditParams) (rpc.Empty, error) {
	_, err := a.admit(ctx, c, rpc.QueueEdit, rpc.InputParams{ThreadID: p.ThreadID, Input: p.Input}, nil, func(t *thread.Thread, in thread.Input) error {
		return t.Replace(p.QueueID, in)
	})
	return rpc.Empty{}, err
}

// QueueWithdraw answers queue/withdraw.
func (a *Agent) QueueWithdraw(_ context.Context, _ Client, p rpc.QueueParams) (rpc.Empty, error) {
	return rpc.Empty{}, a.journal.Update(p.ThreadID, func(t *thread.Thread) error {
		t.Tx.Then(func() { a.forgetSender(p.QueueID) })
		return t.Withdraw(p.QueueID)
	})
}

// TurnCancel answers turn/cancel. With nothing to stop it does nothing.
func (a *Agent) TurnCancel(_ context.Context, c Client, p rpc.ThreadParams) (rpc.Empty, error) {
	return rpc.Empty{}, a.stop(p.ThreadID, c, false)
}

// TurnResume answers turn/resume.
func (a *Agent) TurnResume(_ context.Context, c Client, p rpc.ThreadParams) (result rpc.TurnResult, err error) {
	err = a.journal.Update(p.ThreadID, func(t *thread.Thread) (err error) {
		switch {
		case t.Turn != nil:
			err = t.Idle()
		case t.Unfinished != nil:
			err = a.continueFrom(t, "", func(_ thread.Mark, whole thread.Path) (thread.Path, error) { return whole, nil })
		case len(t.Queue) > 0:
			err = a.startQueued(t)
		default:
			err = rpc.Errorf(rpc.CodeNoActiveTurn, "thread %s has no unfinished turn and no waiting input; start a turn, or retry one", t.ID)
		}
		if err == nil {
			result.TurnID = a.launch(t, c)
		}
		return err
	})
	return result, err
}

// TurnRetry answers turn/retry.
func (a *Agent) TurnRetry(_ context.Context, c Client, p rpc.RetryParams) (result rpc.TurnResult, err error) {
	cut := func(turn thread.Mark, whole thread.Path) (thread.Path, error) { return whole.Before(turn.Seq + 1), nil }
	if p.From == rpc.FromStep {
		cut = a.lastStep
	} else if cmp.Or(p.From, rpc.FromMessage) != rpc.FromMessage {
		return result, invalid("from is %.40q; give message or step", p.From)
	}
	req := thread.Request{Thread: p.ThreadID, ID: p.RequestID, Content: []any{rpc.TurnRetry, p}}
	err = a.journal.Update(p.ThreadID, func(t *thread.Thread) error {
		replayed, err := t.Tx.Once(req, &result, func() error {
			if err := a.continueFrom(t, p.TurnID, cut); err != nil {
				return err
			}
			result.TurnID = a.launch(t, c)
			return nil
		})
		result.Replayed = replayed
		return err
	})
	return result, err
}

// continueFrom begins a turn that carries on an earlier one from where cut says, within that turn's whole path.
func (a *Agent) continueFrom(t *thread.Thread, id rpc.TurnID, cut func(turn thread.Mark, whole thread.Path) (thread.Path, error)) error {
	turn, whole, err := a.journal.FindTurn(t.Path, id)
	if err != nil {
		return err
	}
	to, err := cut(turn, whole)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.tellOfRewinds(t.State, t.State), a.tellIfParted(t.State, t.Path, to)); err != nil {
		return err
	}
	if err := t.Move(to); err != nil {
		return err
	}
	return t.Continue(turn.ID)
}

// lastStep cuts a turn after its last input or tool result.
func (a *Agent) lastStep(turn thread.Mark, whole thread.Path) (thread.Path, error) {
	last := turn.Seq
	_, err := a.journal.Walk(whole.After(last), thread.Backward, func(r *thread.Record) bool {
		if r.Kind == rpc.KindUser || r.Kind == rpc.KindToolResult {
			last = r.Seq
		}
		return last == turn.Seq
	})
	return whole.Before(last + 1), err
}
