package thread

import (
	"errors"
	"slices"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Import merges a tree from elsewhere in one commit. It only adds: entries that
// are here stay as they are, and a branch that gives way to the archive's can
// be returned to. New threads start in mode, whatever the archive's had.
func (j *Journal) Import(tree []*Snapshot, mode rpc.Mode, force bool) (class rpc.ImportClass, err error) {
	if err := checkTree(tree); err != nil {
		return "", rpc.Errorf(rpc.CodeCorrupt, "the archive is damaged: %w; export the thread again", err)
	}
	j.lineage.Lock()
	defer j.lineage.Unlock()
	err = j.transact(tree[0].ID, func(tx *Tx) error {
		merges := make([]*merge, len(tree))
		for i, s := range tree {
			if merges[i], err = tx.merge(s, mode); err != nil {
				return err
			}
		}
		class = classify(merges)
		if class == rpc.ImportIdentical {
			return nil
		} else if !force && (class == rpc.ImportStale || class == rpc.ImportDiverged) {
			return rpc.Errorf(rpc.CodeNeedsConsent,
				"the archive is %s: thread %s has entries here that it lacks; force the import to make the archive's history current and keep this one as a branch",
				class, tree[0].ID)
		}
		for _, m := range merges {
			if err := m.adopt(); err != nil {
				return err
			}
		}
		return nil
	})
	return class, err
}

// merge is one thread of an import.
type merge struct {
	*Thread
	from *Snapshot
	// placed says where each of the archive's entries is here, by its id there.
	placed       map[rpc.EntryID]*place
	added, ahead int
}

type place struct {
	id       rpc.EntryID
	depth    int
	seqThere uint64
	parent   *place
}

// Two copies of an entry differ in id once a thread has grown in two places,
// and in content once one is redacted, but they agree in this.
type identity struct {
	parent rpc.EntryID
	kind   rpc.EntryKind
	time   int64
}

func (tx *Tx) merge(from *Snapshot, mode rpc.Mode) (*merge, error) {
	m := &merge{from: from, placed: map[rpc.EntryID]*place{"": {depth: -1}}}
	here, err := m.open(tx, mode)
	if err != nil {
		return nil, err
	}
	for _, r := range from.Records {
		parent := m.placed[r.ParentID]
		p := &place{id: m.nextID(), depth: parent.depth + 1, seqThere: r.Seq, parent: parent}
		m.placed[r.ID] = p
		key := identity{parent.id, r.Kind, r.Time}
		if id, found := here[key]; found {
			p.id = id
			delete(here, key)
			continue
		}
		m.relink(r, p)
		if err := m.put(r, parent.id, p.depth); err != nil {
			return nil, err
		}
		m.added++
	}
	m.ahead = len(here)
	return m, nil
}

// open finds or makes the thread, and returns the entries that it has.
func (m *merge) open(tx *Tx, mode rpc.Mode) (map[identity]rpc.EntryID, error) {
	s, err := tx.j.loadAny(m.from.ID)
	if errors.Is(err, kv.ErrNotFound) || err == nil && s.Deleted {
		fresh := &State{
			ID: m.from.ID, Parent: m.from.Parent, Model: m.from.Model, Mode: mode, CreatedAt: m.from.CreatedAt,
			LastSeq: s.LastSeq, Branch: s.Branch + 1,
		}
		fresh.Name(m.from.Title, ByModel)
		m.Thread = tx.add(fresh)
		return map[identity]rpc.EntryID{}, nil
	}
	if m.Thread, err = tx.Thread(m.from.ID); err != nil {
		return nil, err
	}
	local, err := tx.j.snapshot(m.State)
	if err != nil {
		return nil, err
	}
	here := make(map[identity]rpc.EntryID, len(local.Records))
	for _, r := range local.Records {
		here[identity{r.ParentID, r.Kind, r.Time}] = r.ID
	}
	return here, nil
}

// relink rewrites what an entry says of other entries.
func (m *merge) relink(r *Record, at *place) {
	if turn := m.placed[r.TurnID]; turn != nil {
		r.TurnID = turn.id
	}
	if r.Result != nil {
		r.Result.CallID = m.placed[r.Result.CallID].id
	}
	if c := r.Compaction; c != nil {
		c.FirstKept, c.TrimBefore = at.firstFrom(c.FirstKept), at.firstFrom(c.TrimBefore)
	}
}

// firstFrom returns the seq here of p's earliest ancestor whose seq there was at least seq.
func (p *place) firstFrom(seq uint64) uint64 {
	if seq == 0 {
		return 0
	}
	for p.parent.id != "" && p.parent.seqThere >= seq {
		p = p.parent
	}
	_, here := locate(p.id)
	return here
}

func (p *place) path() (path Path) {
	var ids []rpc.EntryID
	for ; p.id != ""; p = p.parent {
		ids = append(ids, p.id)
	}
	for _, id := range slices.Backward(ids) {
		path = path.extend(locate(id))
	}
	return path
}

func classify(merges []*merge) rpc.ImportClass {
	added := slices.ContainsFunc(merges, func(m *merge) bool { return m.added > 0 })
	ahead := slices.ContainsFunc(merges, func(m *merge) bool { return m.ahead > 0 })
	switch {
	case merges[0].stored == nil:
		return rpc.ImportNew
	case added && ahead:
		return rpc.ImportDiverged
	case added:
		return rpc.ImportFastForward
	case ahead:
		return rpc.ImportStale
	}
	return rpc.ImportIdentical
}

// adopt makes the archive's current branch current here, and lists its others.
func (m *merge) adopt() error {
	for _, leaf := range m.from.Leaves[1:] {
		if path := m.placed[leaf].path(); len(path) > 0 {
			m.Tx.Batch.SetJSON(branches.of(m.ID).Num(path.Leaf()), left{path, m.UpdatedAt()})
		}
	}
	if m.ahead == 0 {
		m.Usage = m.from.Usage
	}
	m.Tell("This conversation was imported from another place, without its files. Read files again before you rely on them.")
	return errors.Join(m.SetTodos(m.from.Todos, m.TodosRevision), m.Move(m.placed[m.from.Leaves[0]].path()))
}
