package agent

import (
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
	for _, failures := range s.Turn.Failures {
		if failures >= maxRepeats {
			return failure(rpc.FailRepeatLimit, "the model repeated a failing call %d times; tell it what to do instead, or resume the turn", maxRepeats)
		}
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
func (a *Agent) lineage(s *thread.State) ([]*thread.State, error) {
	line := []*thread.State{s}
	for s.Parent != "" {
		var err error
		if s, err = a.journal.Get(s.Parent); err != nil {
			return nil, err
		}
		line = append(line, s)
	}
	return line, nil
}
