package agent

import (
	"context"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// TurnSteer answers turn/steer.
func (a *Agent) TurnSteer(ctx context.Context, c Client, p rpc.InputParams) (result rpc.QueueResult, err error) {
	result.Replayed, err = a.admit(ctx, c, rpc.TurnSteer, p, &result, func(t *thread.Thread, in thread.Input) (err error) {
		if t.Turn == nil {
			return rpc.Errorf(rpc.CodeNoActiveTurn, "thread %s has no turn to steer; start one with this input", t.ID)
		}
		result.TurnID = t.Turn.ID
		result.QueueID, err = t.Enqueue(in, true)
		return err
	})
	return result, err
}

// TurnQueue answers turn/queue.
func (a *Agent) TurnQueue(ctx context.Context, c Client, p rpc.InputParams) (result rpc.QueueResult, err error) {
	result.Replayed, err = a.admit(ctx, c, rpc.TurnQueue, p, &result, func(t *thread.Thread, in thread.Input) (err error) {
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
	return result, err
}

// QueueEdit answers queue/edit.
func (a *Agent) QueueEdit(ctx context.Context, c Client, p rpc.QueueEditParams) (rpc.Empty, error) {
	_, err := a.admit(ctx, c, rpc.QueueEdit, rpc.InputParams{ThreadID: p.ThreadID, Input: rpc.Text(p.Text)}, nil, func(t *thread.Thread, in thread.Input) error {
		return t.Reword(p.QueueID, in)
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

// startQueued begins a turn with the oldest waiting input.
func (a *Agent) startQueued(t *thread.Thread) error {
	id := t.Queue[0].ID
	t.Tx.Then(func() { a.forgetSender(id) })
	return t.StartQueued()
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
