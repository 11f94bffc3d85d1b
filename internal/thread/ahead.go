package thread

import (
	"time"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxAhead is how long a transition waits for a sync to share.
const maxAhead = 2 * time.Millisecond

// Ahead lets the transition return before it is durable. It is for a step that
// acknowledges nothing, and that no side effect follows without a further commit.
//
// Only Peek sees such a transition at once. Clients hear of it, and its actions
// run, when it is durable: with the tree's next synced commit, before any other
// read of the tree, or after maxAhead.
func (tx *Tx) Ahead() { tx.ahead = true }

// Peek is View for the turn that runs ahead. Nothing that it sees may reach a client.
func (j *Journal) Peek(id rpc.ThreadID, look func(*State) error) error {
	defer j.lock(id).unlock()
	return j.show(id, look)
}

// Publish makes a tree's transitions durable, and tells clients of them.
func (j *Journal) Publish(id rpc.ThreadID) error {
	t := j.lock(id)
	defer t.unlock()
	return t.publish()
}

// hold keeps what follows a commit that is not durable yet.
func (t *tree) hold(sequel []func()) {
	if t.held == nil {
		t.due = time.AfterFunc(maxAhead, func() { _ = t.j.Publish(t.root) }) // The turn's next commit meets the same error.
	}
	t.held = append(t.held, sequel...)
}

func (t *tree) publish() error {
	if t.held == nil {
		return nil
	}
	if err := t.j.db.Sync(); err != nil {
		return err
	}
	t.release(nil)
	return nil
}

// release follows a sync: it runs what was held, and then sequel.
func (t *tree) release(sequel []func()) {
	if t.held != nil {
		t.due.Stop()
		sequel, t.held = append(t.held, sequel...), nil
	}
	for _, f := range sequel {
		f()
	}
}
