package thread

import (
	"errors"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// left is a branch that the thread moved away from.
type left struct {
	Path Path  `json:"path"`
	Time int64 `json:"time"`
}

// Move makes another path the current branch of an idle thread. The branch
// that it leaves can be listed and returned to.
func (t *Thread) Move(to Path) error {
	if err := t.Idle(); err != nil || to.LeafID() == t.Path.LeafID() {
		return err
	}
	if _, continued := to.Find(string(t.Path.LeafID())); !continued && len(t.Path) > 0 {
		t.Tx.Batch.SetJSON(branches.of(t.ID).Num(t.Path.Leaf()), left{t.Path, t.UpdatedAt()})
	}
	t.Tx.Batch.Delete(branches.of(t.ID).Num(to.Leaf()))
	t.Path, t.Unfinished, t.ContextTokens = slices.Clone(to), nil, 0
	t.Branch++
	t.touch()
	return nil
}

// Revisit is Move to a path that is stored whole. If its last turn did not complete, that can be resumed.
func (t *Thread) Revisit(to Path) error {
	if err := t.Move(to); err != nil {
		return err
	}
	_, err := t.Tx.j.Walk(to, Backward, func(r *Record) bool {
		if r.End != nil && r.End.Status != rpc.StatusCompleted {
			t.Unfinished = r.End
		}
		return r.End == nil
	})
	return err
}

// Branch returns the path that ends in leaf: the current one, or one that was left.
func (j *Journal) Branch(s *State, leaf rpc.EntryID) (Path, error) {
	if leaf == s.Path.LeafID() {
		return s.Path, nil
	}
	var b left
	_, seq := locate(leaf)
	err := j.db.GetJSON(branches.of(s.ID).Num(seq), &b)
	if errors.Is(err, kv.ErrNotFound) || err == nil && b.Path.LeafID() != leaf {
		return nil, rpc.Errorf(rpc.CodeNotFound, "no branch of thread %s ends in %.80q; list its branches", s.ID, leaf)
	}
	return b.Path, err
}

// branches returns the current branch and then the others, newest first.
func (j *Journal) branches(s *State) ([]left, error) {
	all := []left{{s.Path, s.UpdatedAt()}}
	err := j.db.Scan(kv.Prefix(branches.of(s.ID)).Backward(), func(_, value []byte) error {
		all = append(all, left{})
		return kv.Decode(value, &all[len(all)-1])
	})
	return all, err
}

// Branches describes a thread's branches, the current one first.
func (j *Journal) Branches(s *State) (list []rpc.Branch, err error) {
	all, err := j.branches(s)
	if err != nil {
		return nil, err
	}
	for i, b := range all {
		marks, err := j.Marks(b.Path, Backward, 1)
		if err != nil {
			return nil, err
		}
		list = append(list, rpc.Branch{LeafID: b.Path.LeafID(), Current: i == 0, Entries: b.Path.Len(), UpdatedAt: b.Time})
		if len(marks) > 0 {
			list[i].Title = marks[0].Label
		}
	}
	return list, nil
}
