package agent

import (
	"errors"
	"fmt"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// end ends the turn, and starts whatever follows from that.
func (r *run) end(t *thread.Thread, status rpc.TurnStatus, f *rpc.Failure, report string) error {
	turn := t.Turn
	if err := t.End(status, f, report); err != nil {
		return err
	}
	next := r.client
	if status == rpc.StatusCompleted {
		r.afterTurn(t, turn)
		if len(t.Queue) > 0 {
			next = r.sender(t.Queue[0].ID, next)
			if err := r.startQueued(t); err != nil {
				return err
			}
			r.markTurn(t)
		}
	}
	t.Tx.Then(func() { r.windows.put(r.id, r.window) })
	r.wake(t, next)
	return r.wakeParent(t, r.client)
}

func (r *run) afterTurn(t *thread.Thread, turn *thread.Turn) {
	if turn.For != nil {
		r.files.Mark(t.Tx.Batch, rpc.Checkpoint{
			ID: string(t.Path.LeafID()), Kind: rpc.CheckpointTask, Label: t.Title, Time: t.UpdatedAt(),
			ThreadID: thread.RootOf(t.ID), TurnID: turn.Origin,
		})
	}
	s, cfg := *t.State, r.cfg
	t.Tx.Then(func() {
		r.nameLater(&s, turn.Origin, cfg)
		r.collectLater(cfg)
	})
}

// fail ends the turn. If even that cannot be stored, clients still hear of it, and recovery ends it later.
func (r *run) fail(s *thread.State, cause error) {
	f := failureOf(cause)
	r.opts.Log.Info().Str("turn", string(r.turn)).Str("code", string(f.Code)).Msg("turn failed")
	for _, c := range s.Turn.Calls {
		if c.Phase == thread.Delegated {
			r.logged("stop a sub-agent", r.stop(c.Child, r.client, true))
		}
	}
	err := r.update(func(t *thread.Thread) error { return r.end(t, rpc.StatusFailed, f, "") })
	if err != nil {
		r.giveUp(err, s.Turn.Usage)
	}
}

// giveUp tells clients of an end that cannot be stored.
func (r *run) giveUp(cause error, usage rpc.Usage) {
	r.cancel()
	end := rpc.TurnEnd{Status: rpc.StatusFailed, Failure: failureOf(cause), Usage: usage}
	rpc.TurnCompleted.Send(r.opts.Notify, rpc.CompletedParams{ThreadID: r.id, TurnID: r.turn, TurnEnd: end})
}

func failure(code rpc.FailureCode, format string, args ...any) error {
	return &rpc.Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

func failureOf(err error) *rpc.Failure {
	if f, ok := errors.AsType[*rpc.Failure](err); ok {
		return f
	}
	f := &rpc.Failure{Code: rpc.FailToolDispatch, Message: err.Error()}
	switch rpc.CodeOf(err) {
	case rpc.CodeStorage, rpc.CodeCorrupt:
		f.Code = rpc.FailStorage
	case rpc.CodeConfig:
		f.Code = rpc.FailConfig
	}
	return f
}
