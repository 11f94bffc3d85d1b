package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// loop takes steps until the turn ends, has to wait, or is stopped.
func (r *run) loop() {
	r.cfg = nil
	for s, ok := r.next(); ok; s, ok = r.next() {
		err := guarded(r.opts.Log, func() error { return r.step(s) })
		// Whoever cancelled the turn ends it.
		if err != nil && r.ctx.Err() == nil {
			r.fail(s, err)
		}
	}
}

func (r *run) step(s *thread.State) (err error) {
	r.rewinding.RLock()
	r.rewinding.RUnlock() //nolint:staticcheck // Only waits out a rewind.
	if r.cfg == nil {
		if r.cfg, err = r.config(r.client); err != nil {
			return err
		}
	}
	if r.window == nil {
		r.window = r.windows.take(r.id, r.opts.DB)
	}
	if err := r.window.Sync(r.journal, s); err != nil {
		return err
	}
	switch {
	case len(s.Turn.Calls) > 0:
		return r.runCalls(s)
	case s.Steered():
		return r.update((*thread.Thread).JoinSteered)
	}
	if err := r.checkLimits(s); err != nil {
		return err
	}
	return r.ask(s)
}

// update commits a transition of the run's thread, after all that was streamed.
func (r *run) update(change func(*thread.Thread) error) error {
	r.stream.flush()
	return r.journal.Update(r.id, func(t *thread.Thread) error {
		t.Tx.Then(r.stream.clear)
		return change(t)
	})
}

// maxRepeats is how often one call may fail while no call succeeds.
const maxRepeats = 4

func (r *run) checkLimits(s *thread.State) error {
	limits := r.cfg.Limits
	if s.Turn.Steps >= limits.Steps {
		return failure(rpc.FailStepLimit, "the turn reached its limit of %d steps; resume it, or raise limits.steps", limits.Steps)
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(s.Turn.Failures)), func(n int) bool { return n >= maxRepeats }) {
		return failure(rpc.FailRepeatLimit, "the model repeated a failing call %d times; tell it what to do instead, or resume the turn", maxRepeats)
	}
	if limits.Cost <= 0 {
		return nil
	}
	line, err := r.lineage(s)
	for _, payer := range line {
		if payer.Turn != nil && payer.Turn.Usage.Cost >= limits.Cost {
			return failure(rpc.FailCostLimit, "the turn has cost $%.2f and its limit is $%.2f; resume it, or raise limits.cost", payer.Turn.Usage.Cost, limits.Cost)
		}
	}
	return err
}

// lineage returns a thread and its ancestors, the root last.
func (a *Agent) lineage(s *thread.State) (line []*thread.State, err error) {
	for line = append(line, s); s.Parent != ""; line = append(line, s) {
		if s, err = a.journal.Get(s.Parent); err != nil {
			return nil, err
		}
	}
	return line, nil
}

func failure(code rpc.FailureCode, format string, args ...any) error {
	return &rpc.Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

func failureOf(err error) *rpc.Failure {
	if f, ok := errors.AsType[*rpc.Failure](err); ok {
		return f
	}
	f := &rpc.Failure{Code: rpc.FailToolDispatch, Message: err.Error()}
	switch rpc.CodeOf(err) { //nolint:exhaustive // The rest are faults of ours.
	case rpc.CodeStorage, rpc.CodeCorrupt:
		f.Code = rpc.FailStorage
	case rpc.CodeConfig:
		f.Code = rpc.FailConfig
	}
	return f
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
		r.cancel()
		end := rpc.TurnEnd{Status: rpc.StatusFailed, Failure: failureOf(err), Usage: s.Turn.Usage}
		rpc.TurnCompleted.Send(r.opts.Notify, rpc.CompletedParams{ThreadID: r.id, TurnID: r.turn, TurnEnd: end})
	}
}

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
