package agent

import (
	"context"
	"runtime/debug"

	"github.com/rs/zerolog"

	"github.com/agent-lsp/agent-lsp/internal/agent/window"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// run is what an active turn has in this process. It sleeps and wakes only
// under its tree's lock, so a wake-up is never missed and at most one goroutine
// works on a thread.
type run struct {
	*Agent
	id     rpc.ThreadID
	turn   rpc.TurnID
	client Client
	ctx    context.Context
	cancel context.CancelFunc
	stream *stream
	asleep chan struct{} // Closed when the goroutine has stopped; nil while there is none.

	// The goroutine's own.
	cfg    *config.Config
	window *window.Window
	model  *model.Client
	system string
	races  int // How often the next edit has lost to another writer.

	noSummary bool // A summary has failed in this turn.
	warned    bool // The user was told of damaged entries.
}

// wake has a thread's turn go on once the transition has committed, if it can.
// A turn that this process has not run yet takes c as its client.
func (a *Agent) wake(t *thread.Thread, c Client) {
	t.Tx.Then(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		r := a.runs[t.ID]
		if r != nil && (t.Turn == nil || t.Turn.ID != r.turn) {
			r.cancel()
			delete(a.runs, t.ID)
			r = nil
		}
		if t.Turn == nil || !t.Turn.Ready() || a.closing {
			return
		}
		if r == nil {
			r = &run{Agent: a, id: t.ID, turn: t.Turn.ID, client: c, stream: newStream(a.opts.Notify, t.ID, t.Turn.ID)}
			r.ctx, r.cancel = context.WithCancel(context.Background())
			a.runs[t.ID] = r
		}
		if r.asleep == nil {
			r.asleep = make(chan struct{})
			a.active++
			a.turns.Go(r.loop)
		}
	})
}

// wakeParent follows the end of any turn of a sub-agent, which may also have answered the tasks queued behind it.
func (a *Agent) wakeParent(t *thread.Thread, c Client) error {
	if t.Parent == "" {
		return nil
	}
	parent, err := t.Tx.Thread(t.Parent)
	if err != nil {
		return err
	}
	if parent.Began() {
		a.markTurn(parent)
	}
	a.wake(parent, c)
	return nil
}

// wakeOrPark is wake for a transition that no client made. A turn from before a
// restart has no environment to go on with, so it ends, and its parent is next.
func (a *Agent) wakeOrPark(t *thread.Thread) error {
	line, err := t.Lineage()
	for _, member := range line {
		if r := a.running(member.ID); r != nil {
			a.wake(member, r.client)
			return nil
		}
		if err := member.Park(); err != nil {
			return err
		}
	}
	return err
}

// next returns the state to take a step from. When there is none to take, the
// run is asleep, and its goroutine must touch nothing more.
func (r *run) next() (next *thread.State, ok bool) {
	err := r.journal.Peek(r.id, func(s *thread.State) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		next, ok = s, s.Turn != nil && s.Turn.ID == r.turn && s.Turn.Ready() && r.ctx.Err() == nil && !r.closing
		if !ok {
			r.sleep()
		}
		return nil
	})
	if err != nil {
		if r.ctx.Err() == nil { // The sync that the last step ran ahead of may have failed.
			r.giveUp(err, rpc.Usage{})
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sleep()
	}
	return next, ok
}

func (r *run) sleep() {
	close(r.asleep)
	r.asleep = nil
	r.active--
}

func (a *Agent) running(id rpc.ThreadID) *run {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.runs[id]
}

// guarded turns a panic into the error of the work that caused it.
func guarded(log zerolog.Logger, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error().Bytes("stack", debug.Stack()).Msg("panic")
			err = rpc.Errorf(rpc.CodeInternal, "a fault in agent-lsp (%v); its log has the detail", cause)
		}
	}()
	return work()
}
