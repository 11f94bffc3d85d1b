package thread

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Tx is one transition of one tree of threads.
type Tx struct {
	// Batch commits with the transition. Other packages may write into it.
	Batch *kv.Batch

	j       *Journal
	now     int64
	ahead   bool
	threads []*Thread
	held    map[string]Input // Input queued by this transition, which the store cannot show yet.
	// Once committed, clients hear the entries, then the threads' new states,
	// then what follows from those; and only then does anything act.
	appended, announced, actions []func()
}

// Thread is a thread within a transition. Changes to its State commit with it.
type Thread struct {
	*State
	Tx *Tx

	stored []byte // The encoded State as it was found; nil for a new thread.
	was    State  // A shallow copy of the same.
	wire   rpc.Thread
}

// Thread returns a thread of the transition's tree.
func (tx *Tx) Thread(id rpc.ThreadID) (*Thread, error) {
	for _, t := range tx.threads {
		if t.ID == id {
			return t, nil
		}
	}
	s, err := tx.j.load(id)
	if err != nil {
		return nil, err
	}
	t := &Thread{State: s, Tx: tx, was: *s, wire: s.Wire()}
	t.wire.Queued = slices.Clone(t.wire.Queued)
	tx.threads = append(tx.threads, t)
	t.stored, err = kv.Encode(s)
	return t, err
}

// Then runs act after the transition has committed and clients were told, still under the tree's lock.
func (tx *Tx) Then(act func()) { tx.actions = append(tx.actions, act) }

// add makes a new thread part of the transition.
func (tx *Tx) add(s *State) *Thread {
	t := &Thread{State: s, Tx: tx}
	t.touch()
	if s.CreatedAt == 0 {
		s.CreatedAt = t.UpdatedAt()
	}
	if s.Parent != "" {
		tx.Batch.Set(children.of(s.Parent).Num(s.Order), []byte(s.ID))
	}
	tx.threads = append(tx.threads, t)
	return t
}

// touch moves the thread to the top of the lists.
func (t *Thread) touch() { t.Order = t.Tx.j.order() }

// Lineage returns the thread and its ancestors, the root last.
func (t *Thread) Lineage() ([]*Thread, error) {
	line := []*Thread{t}
	for t.Parent != "" {
		var err error
		if t, err = t.Tx.Thread(t.Parent); err != nil {
			return nil, err
		}
		line = append(line, t)
	}
	return line, nil
}

func announce[P any](tx *Tx, method rpc.Notification[P], params P) {
	tx.announced = append(tx.announced, func() { method.Send(tx.j.notify, params) })
}

func (tx *Tx) commit(in *tree) (err error) {
	for _, t := range tx.threads {
		if err := t.save(); err != nil {
			return err
		}
	}
	sequel := slices.Concat(tx.appended, []func(){tx.sendUpdates}, tx.announced, tx.actions)
	switch {
	case tx.Batch.Empty():
		err = in.publish()
	case tx.ahead:
		done, err := tx.Batch.CommitAhead()
		if err == nil {
			in.hold(append([]func(){done}, sequel...))
		}
		return err
	default:
		err = tx.Batch.Commit()
	}
	if err == nil {
		in.release(sequel)
	}
	return err
}

// save writes the state if it changed, and keeps the lists in step with it.
func (t *Thread) save() error {
	encoded, err := kv.Encode(t.State)
	if err != nil || bytes.Equal(encoded, t.stored) {
		return err
	}
	b := t.Tx.Batch
	b.Set(stateKey(t.ID), encoded)
	before, after := t.was.listings(), t.listings()
	for _, key := range before {
		if !slices.Contains(after, key) {
			b.Delete(key)
		}
	}
	for _, key := range after {
		if !slices.Contains(before, key) {
			b.Set(key, []byte(t.ID))
		}
	}
	return nil
}

// listings returns the keys under kv.Lists that a state calls for.
func (s *State) listings() []kv.Key {
	if s.ID == "" || s.Deleted {
		return nil
	}
	keys := []kv.Key{shelf(s.Archived, false).Num(s.Order)}
	if s.Parent == "" {
		keys = append(keys, shelf(s.Archived, true).Num(s.Order))
	}
	if s.Turn != nil || len(s.Jobs) > 0 {
		keys = append(keys, inFlight.Str(string(s.ID)))
	}
	return keys
}

// sendUpdates leaves out a thread that only grew, since thread/entry has said so.
func (tx *Tx) sendUpdates() {
	for _, t := range tx.threads {
		now := t.Wire()
		t.wire.LeafID = now.LeafID
		if !t.Deleted && !reflect.DeepEqual(now, t.wire) {
			rpc.ThreadUpdated.Send(tx.j.notify, rpc.ThreadResult{Thread: now})
		}
	}
}
