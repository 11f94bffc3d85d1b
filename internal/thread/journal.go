// Package thread is the journal and its state machines: threads, turns, tool
// calls and approvals.
//
// A thread is a tree of immutable entries plus one small State. Every
// transition runs in Journal.Update, which validates, commits one synced batch
// and then notifies, all under one lock that a root shares with its sub-agents.
// So a transition may span a tree, clients hear of transitions in order, and a
// refused one changes nothing. Steps within a turn may share a sync: see Tx.Ahead.
// Nothing here calls a model or runs a tool.
package thread

import (
	"errors"
	"sync"
	"time"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Journal holds a workspace's threads. It is safe for concurrent use.
type Journal struct {
	db     *kv.DB
	notify rpc.Sink

	// lineage orders the transitions that reach beyond one tree: keyed
	// creation, fork, import and delete. It is taken before a tree's lock.
	lineage sync.Mutex

	mu        sync.Mutex
	trees     map[rpc.ThreadID]*tree
	lastOrder uint64
}

// tree is the lock of a root and its sub-agents. It exists while it is in use.
type tree struct {
	j     *Journal
	root  rpc.ThreadID
	users int // Guarded by Journal.mu.

	mu   sync.Mutex
	held []func() // What waits for a sync.
	due  *time.Timer
}

// Open returns the journal in db. Call Recover before serving clients.
func Open(db *kv.DB, notify rpc.Sink) *Journal {
	return &Journal{db: db, notify: notify, trees: map[rpc.ThreadID]*tree{}}
}

// Get returns a thread's durable state.
func (j *Journal) Get(id rpc.ThreadID) (state *State, err error) {
	err = j.View(id, func(s *State) error { state = s; return nil })
	return state, err
}

// View calls look with a thread's state while no transition of its tree runs.
func (j *Journal) View(id rpc.ThreadID, look func(*State) error) error {
	t := j.lock(id)
	defer t.unlock()
	if err := t.publish(); err != nil {
		return err
	}
	return j.show(id, look)
}

func (j *Journal) show(id rpc.ThreadID, look func(*State) error) error {
	s, err := j.load(id)
	if err != nil {
		return err
	}
	return look(s)
}

// Update runs one transition of a thread. If change fails, nothing happens.
func (j *Journal) Update(id rpc.ThreadID, change func(*Thread) error) error {
	return j.transact(id, func(tx *Tx) error {
		t, err := tx.Thread(id)
		if err != nil {
			return err
		}
		return change(t)
	})
}

func (j *Journal) transact(id rpc.ThreadID, change func(*Tx) error) error {
	t := j.lock(id)
	defer t.unlock()
	tx := &Tx{j: j, Batch: j.db.NewBatch(), now: time.Now().UnixMilli()}
	defer tx.Batch.Discard()
	if err := change(tx); err != nil {
		return err
	}
	return tx.commit(t)
}

func (j *Journal) lock(id rpc.ThreadID) *tree {
	root := RootOf(id)
	j.mu.Lock()
	t := j.trees[root]
	if t == nil {
		t = &tree{j: j, root: root}
		j.trees[root] = t
	}
	t.users++
	j.mu.Unlock()

	t.mu.Lock()
	return t
}

func (t *tree) unlock() {
	defer t.mu.Unlock()
	t.j.mu.Lock()
	defer t.j.mu.Unlock()
	if t.users--; t.users == 0 && t.held == nil {
		delete(t.j.trees, t.root)
	}
}

// order returns the time in nanoseconds, never the same twice, to sort lists by.
func (j *Journal) order() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastOrder = max(j.lastOrder+1, uint64(time.Now().UnixNano()))
	return j.lastOrder
}

// load returns a thread that exists and is not deleted.
func (j *Journal) load(id rpc.ThreadID) (*State, error) {
	s, err := j.loadAny(id)
	switch {
	case errors.Is(err, kv.ErrNotFound):
		return nil, rpc.Errorf(rpc.CodeThreadNotFound, "there is no thread %.80q in this workspace; list the threads to find its id", id)
	case err != nil:
		return nil, err
	case s.Deleted:
		return nil, rpc.Errorf(rpc.CodeThreadDeleted, "thread %s was deleted; create a new thread", id)
	}
	return s, nil
}

// loadAny also returns tombstones.
func (j *Journal) loadAny(id rpc.ThreadID) (*State, error) {
	if !validID(id) {
		return nil, kv.ErrNotFound
	}
	s := new(State)
	return s, j.db.GetJSON(stateKey(id), s)
}
