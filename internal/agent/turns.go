package agent

import (
	"context"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// TurnStart answers turn/start. The user's message, the turn's start and its
// checkpoint commit together, and the loop then takes over.
func (a *Agent) TurnStart(ctx context.Context, c Client, p rpc.InputParams) (result rpc.TurnResult, err error) {
	result.Replayed, err = a.admit(ctx, c, rpc.TurnStart, p, &result, func(t *thread.Thread, in thread.Input) (err error) {
		result.TurnID, err = a.start(t, c, in)
		return err
	})
	return result, err
}

func (a *Agent) start(t *thread.Thread, c Client, in thread.Input) (rpc.TurnID, error) {
	if err := t.Start(in); err != nil {
		return "", err
	}
	return a.launch(t, c), nil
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
	in, err := a.readInput(ctx, c, cfg, p.ThreadID, p.Input)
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
