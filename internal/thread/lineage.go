package thread

import (
	"encoding/binary"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Create makes a root thread that starts as s.
func (j *Journal) Create(req Request, s State) (*State, error) {
	if req.ID != "" {
		j.lineage.Lock()
		defer j.lineage.Unlock()
	}
	s.ID = rpc.ThreadID(randomID(12))
	id := s.ID
	err := j.transact(id, func(tx *Tx) error {
		_, err := tx.Once(req, &id, func() error { tx.add(&s); return nil })
		return err
	})
	if err != nil {
		return nil, err
	}
	return j.Get(id)
}

// Fork makes a root thread that shares the start of another's history. It
// copies no entries: the threads that hold them keep them for it, even once
// deleted. cut chooses that start, and may leave notes on the fork.
func (j *Journal) Fork(req Request, source rpc.ThreadID, cut func(source, fork *State) (Path, error)) (*State, error) {
	j.lineage.Lock()
	defer j.lineage.Unlock()
	id := rpc.ThreadID(randomID(12))
	err := j.transact(source, func(tx *Tx) error {
		_, err := tx.Once(req, &id, func() error {
			from, err := j.load(source)
			if err != nil {
				return err
			}
			fork := from.offspring(id)
			fork.ForkedFrom, fork.Title, fork.TitleBy, fork.Todos = from.ID, from.Title, from.TitleBy, from.Todos
			fork.Notes = from.Notes
			if fork.Path, err = cut(from, fork); err != nil {
				return err
			}
			tx.add(fork).borrow()
			return nil
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return j.Get(id)
}

// offspring continues the seqs of s, so that it can take over any start of its path.
func (s *State) offspring(id rpc.ThreadID) *State {
	return &State{ID: id, Model: s.Model, Mode: s.Mode, Effort: s.Effort, LastSeq: s.LastSeq, ContextWindow: s.ContextWindow}
}

func (t *Thread) borrow() {
	for _, span := range t.Path {
		t.Tx.Batch.Set(borrowers.of(span.Thread).Str(string(t.ID)), binary.BigEndian.AppendUint64(nil, span.To))
		if !slices.Contains(t.Lenders, span.Thread) {
			t.Lenders = append(t.Lenders, span.Thread)
		}
	}
}

// Spawn makes a sub-agent. With inherit it starts from this thread's history
// before the reply that is being worked on.
func (t *Thread) Spawn(title string, inherit bool) *Thread {
	child := t.offspring(RootOf(t.ID) + "_" + rpc.ThreadID(randomID(8)))
	child.Parent = t.ID
	child.Name(title, ByModel)
	if inherit {
		child.Path = t.Path.Before(t.Turn.Reply)
	}
	return t.Tx.add(child)
}

// Delete leaves tombstones in place of an idle root and its sub-agents. fill may add to the same batch.
func (j *Journal) Delete(root rpc.ThreadID, fill func(*kv.Batch)) error {
	j.lineage.Lock()
	defer j.lineage.Unlock()
	return j.Update(root, func(t *Thread) error {
		tree, err := j.Tree(root)
		if err != nil {
			return err
		}
		if err := t.release(); err != nil {
			return err
		}
		for _, id := range slices.Backward(tree) {
			if err := t.Tx.bury(id); err != nil {
				return err
			}
		}
		fill(t.Tx.Batch)
		return nil
	})
}

func (tx *Tx) bury(id rpc.ThreadID) error {
	t, err := tx.Thread(id)
	if err != nil {
		return err
	}
	if err := t.Idle(); err != nil {
		return err
	}
	// An import may bring the id back, and must not reuse the seqs or branch numbers that readers have seen.
	t.State = &State{ID: id, Deleted: true, LastSeq: t.LastSeq, Branch: t.Branch}
	for _, gone := range []table{approvals, branches, receipts, inputs, children} {
		tx.Batch.DeleteRange(kv.Prefix(gone.of(id)))
	}
	announce(tx, rpc.ThreadDeleted, rpc.ThreadParams{ThreadID: id})
	return tx.prune(id, "")
}

// release gives back what a fork shares, and frees it if its holder is deleted too.
func (t *Thread) release() error {
	for _, id := range t.Lenders {
		t.Tx.Batch.Delete(borrowers.of(id).Str(string(t.ID)))
		if lender, err := t.Tx.j.loadAny(id); err == nil && lender.Deleted {
			if err := t.Tx.prune(id, t.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

// prune drops a deleted thread's entries past the last that a fork, other than leaving, shares.
func (tx *Tx) prune(id, leaving rpc.ThreadID) error {
	shared, forks := uint64(0), borrowers.of(id)
	err := tx.j.db.Scan(kv.Prefix(forks), func(key, last []byte) error {
		if rpc.ThreadID(key[len(forks):]) != leaving {
			shared = max(shared, kv.LastNum(last))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, bySeq := range []table{entries, turns, texts} {
		tx.Batch.DeleteRange(kv.Range{From: bySeq.of(id).Num(shared + 1), To: kv.Prefix(bySeq.of(id)).To})
	}
	return tx.j.blobsOf(id, func(sum kv.Hash, first uint64) {
		if first > shared {
			tx.Batch.Delete(blobs.of(id).Str(string(sum[:])))
		}
	})
}
