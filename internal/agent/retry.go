package agent

import (
	"cmp"
	"context"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// TurnResume answers turn/resume.
func (a *Agent) TurnResume(_ context.Context, c Client, p rpc.ThreadParams) (result rpc.TurnResult, err error) {
	err = a.journal.Update(p.ThreadID, func(t *thread.Thread) (err error) {
		switch {
		case t.Turn != nil:
			err = t.Idle()
		case t.Unfinished != nil:
			err = a.continueFrom(t, "", atEnd)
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
	var cut cutter
	switch p.From {
	case "", rpc.FromMessage:
		cut = atMessage
	case rpc.FromStep:
		cut = a.atLastStep
	default:
		return result, invalid("from is %.40q; give message or step", p.From)
	}
	req := thread.Request{Thread: p.ThreadID, ID: p.RequestID, Content: []any{rpc.TurnRetry, p}}
	err = a.journal.Update(p.ThreadID, func(t *thread.Thread) (err error) {
		result.Replayed, err = t.Tx.Once(req, &result, func() error {
			if err := a.continueFrom(t, p.TurnID, cut); err != nil {
				return err
			}
			result.TurnID = a.launch(t, c)
			return nil
		})
		return err
	})
	return result, err
}

// continueFrom begins a turn that carries on an earlier one from where cut says.
func (a *Agent) continueFrom(t *thread.Thread, id rpc.TurnID, cut cutter) error {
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

// A cutter returns the start of whole, the path up to a turn's end, that a new attempt goes on from.
type cutter func(turn thread.Mark, whole thread.Path) (thread.Path, error)

func atEnd(_ thread.Mark, whole thread.Path) (thread.Path, error) { return whole, nil }

func atMessage(turn thread.Mark, whole thread.Path) (thread.Path, error) {
	return whole.Before(turn.Seq + 1), nil
}

// atLastStep cuts a turn after its last input or tool result.
func (a *Agent) atLastStep(turn thread.Mark, whole thread.Path) (thread.Path, error) {
	last := turn.Seq
	_, err := a.journal.Walk(whole.After(last), thread.Backward, func(r *thread.Record) bool {
		if r.Kind == rpc.KindUser || r.Kind == rpc.KindToolResult {
			last = r.Seq
		}
		return last == turn.Seq
	})
	return whole.Before(last + 1), err
}
