package thread

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Snapshot is a thread that stands alone: every entry of every branch, inherited ones included.
type Snapshot struct {
	ID        rpc.ThreadID `json:"id"`
	Parent    rpc.ThreadID `json:"parent,omitzero"`
	Title     string       `json:"title"`
	Model     string       `json:"model"`
	CreatedAt int64        `json:"createdAt"`
	Todos     []rpc.Todo   `json:"todos,omitzero"`
	Usage     rpc.Usage    `json:"usage"`
	// Leaves ends each branch, the current one first.
	Leaves []rpc.EntryID `json:"leaves"`
	// Records has each entry after its parent.
	Records []*Record `json:"entries"`
}

// Snapshots returns an idle root and its sub-agents, each parent first.
func (j *Journal) Snapshots(root rpc.ThreadID) (tree []*Snapshot, err error) {
	err = j.View(root, func(*State) error {
		ids, err := j.Tree(root)
		if err != nil {
			return err
		}
		for _, id := range ids {
			s, err := j.load(id)
			if err != nil {
				return err
			}
			snapshot, err := j.snapshot(s)
			if err != nil {
				return err
			}
			tree = append(tree, snapshot)
		}
		return nil
	})
	return tree, err
}

func (j *Journal) snapshot(s *State) (*Snapshot, error) {
	all, err := j.branches(s)
	if err := cmp.Or(s.Idle(), err); err != nil {
		return nil, err
	}
	snapshot := &Snapshot{ID: s.ID, Parent: s.Parent, Title: s.Title, Model: s.Model, CreatedAt: s.CreatedAt, Todos: s.Todos, Usage: s.Usage}
	taken := map[rpc.EntryID]bool{}
	for _, b := range all {
		snapshot.Leaves = append(snapshot.Leaves, b.Path.LeafID())
		unreadable, err := j.Walk(b.Path, Backward, func(r *Record) bool {
			if taken[r.ID] {
				return false
			}
			taken[r.ID], snapshot.Records = true, append(snapshot.Records, r)
			return true
		})
		if unreadable > 0 {
			err = rpc.Errorf(rpc.CodeCorrupt, "thread %s has damaged entries; what is left of it can be exported as Markdown", s.ID)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(snapshot.Records, func(a, b *Record) int { return cmp.Compare(a.Seq, b.Seq) })
	return snapshot, nil
}

// checkTree verifies snapshots from elsewhere, as far as the journal and its readers rely on them.
func checkTree(tree []*Snapshot) error {
	if len(tree) == 0 {
		return errors.New("it holds no thread")
	}
	known := map[rpc.ThreadID]bool{}
	for i, s := range tree {
		if s == nil || !validID(s.ID) || known[s.ID] || RootOf(s.ID) != tree[0].ID {
			return fmt.Errorf("thread %d has a wrong id", i+1)
		}
		if placed := known[s.Parent] || i == 0 && s.Parent == ""; !placed {
			return fmt.Errorf("thread %d does not follow its parent", i+1)
		}
		known[s.ID] = true
		if err := s.check(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) check() error {
	// open holds, for each entry, the calls that have no result up to it.
	open := map[rpc.EntryID][]rpc.CallID{"": nil}
	for i, r := range s.Records {
		if r == nil || !r.wellFormed() {
			return fmt.Errorf("entry %d of thread %s is malformed", i+1, s.ID)
		}
		calls, placed := open[r.ParentID]
		if _, repeated := open[r.ID]; repeated || !placed || len(calls) > maxOpenCalls || r.Result != nil && !slices.Contains(calls, r.Result.CallID) {
			return fmt.Errorf("entry %d of thread %s is out of place", i+1, s.ID)
		}
		if r.Call != nil {
			calls = append(slices.Clip(calls), r.ID)
		} else if r.Result != nil {
			calls = slices.DeleteFunc(slices.Clone(calls), func(id rpc.CallID) bool { return id == r.Result.CallID })
		}
		open[r.ID] = calls
	}
	for _, leaf := range s.Leaves {
		if calls, found := open[leaf]; !found || len(calls) > 0 {
			return fmt.Errorf("a branch of thread %s is incomplete", s.ID)
		}
	}
	if len(s.Leaves) == 0 {
		return fmt.Errorf("thread %s has no branch", s.ID)
	}
	return new(State).SetTodos(s.Todos, 0)
}

// maxOpenCalls is far above what one reply can hold, and keeps check's time linear.
const maxOpenCalls = 2000

func (r *Record) wellFormed() bool {
	return (r.Kind == rpc.KindToolCall) == (r.Call != nil) && (r.Kind == rpc.KindToolResult) == (r.Result != nil) &&
		(r.Kind == rpc.KindTurnEnd) == (r.End != nil) && (r.Kind == rpc.KindCompaction) == (r.Compaction != nil)
}
