package thread

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// maxPageBytes keeps a page of large entries well inside a frame.
const maxPageBytes = 16 << 20

// Page returns the entries that p asks for, from the branch of s.
func (j *Journal) Page(s *State, p rpc.ThreadReadParams) (rpc.ThreadReadResult, error) {
	page := rpc.ThreadReadResult{Thread: s.Wire()}
	limit, err := rpc.PageSize(p.Limit, 200, 10_000)
	if err != nil {
		return page, err
	}
	path, dir, err := s.Path.Page(p.Before, p.Since)
	if err != nil {
		return page, err
	}
	size := 0
	page.Unreadable, err = j.Walk(path, dir, func(r *Record) bool {
		page.Entries = append(page.Entries, r.Entry)
		size += r.size()
		return len(page.Entries) < limit && size < maxPageBytes
	})
	page.HasMore = len(page.Entries)+page.Unreadable < path.Len()
	if dir == Backward {
		slices.Reverse(page.Entries)
	}
	return page, err
}

func (r *Record) size() int {
	n := len(r.Text) + len(r.Reasoning)
	if r.Call != nil {
		n += len(r.Call.Arguments)
	}
	if r.Result != nil {
		n += len(r.Result.Diff)
	}
	return n
}

// Page returns the part of the path that a cursor leaves, and the direction to read it in.
func (p Path) Page(before, since rpc.Cursor) (Path, Direction, error) {
	cursor := cmp.Or(before, since)
	seq, found := p.Find(string(cursor))
	switch {
	case before != "" && since != "":
		return nil, Forward, rpc.Errorf(rpc.CodeInvalidParams, "give before or since, not both")
	case cursor == "":
		return p, Backward, nil
	case since == "0":
		return p, Forward, nil
	case !found:
		return nil, Forward, rpc.Errorf(rpc.CodeStaleCursor, "entry %.80s is not on the thread's current branch; read the thread again without a cursor", cursor)
	case before != "":
		return p.Before(seq), Backward, nil
	}
	return p.After(seq), Forward, nil
}

// List returns a page of threads.
func (j *Journal) List(p rpc.ThreadListParams) (page rpc.ThreadListResult, err error) {
	limit, err := rpc.PageSize(p.Limit, 50, 1000)
	if err != nil {
		return page, err
	}
	list := shelf(p.Archived, p.RootOnly == nil || *p.RootOnly)
	if p.ParentID != "" {
		if _, err := j.Get(p.ParentID); err != nil {
			return page, err
		}
		list = children.of(p.ParentID)
	}
	keys := kv.Prefix(list).Backward()
	if p.Cursor != "" {
		order, err := strconv.ParseUint(p.Cursor, 36, 64)
		if err != nil {
			return page, badCursor(p.Cursor)
		}
		keys.To = list.Num(order)
	}
	query, last := []byte(strings.ToLower(strings.TrimSpace(p.Query))), uint64(0)
	err = j.db.Scan(keys, func(key, id []byte) error {
		s, err := j.load(rpc.ThreadID(id))
		match := err == nil
		if match && len(query) > 0 {
			match, err = j.mentions(s, query)
		}
		switch code := rpc.CodeOf(err); {
		case code == rpc.CodeStorage:
			return err
		case err != nil && code != rpc.CodeThreadDeleted:
			page.Unreadable++
		case match && len(page.Threads) == limit:
			page.NextCursor = strconv.FormatUint(last, 36)
			return kv.Stop
		case match:
			page.Threads, last = append(page.Threads, s.Wire()), kv.LastNum(key)
		}
		return nil
	})
	return page, cmp.Or(err, j.db.Settle())
}

func badCursor(cursor string) error {
	return rpc.Errorf(rpc.CodeStaleCursor, "%.80q is not a cursor of this list; start again without one", cursor)
}

func (j *Journal) mentions(s *State, query []byte) (found bool, err error) {
	if strings.Contains(strings.ToLower(s.Title), string(query)) {
		return true, nil
	}
	err = j.scan(s.Path, texts, Backward, func(_ rpc.EntryID, _ uint64, text []byte) error {
		found = bytes.Contains(text, query)
		if found {
			return kv.Stop
		}
		return nil
	})
	return found, err
}

// Mark is a turn's user message. The retries and resumptions that follow it count as part of that turn.
type Mark struct {
	ID    rpc.TurnID `json:"-"`
	Seq   uint64     `json:"-"`
	Label string     `json:"label"`
	Time  int64      `json:"time"`
}

// Marks returns up to limit of a path's turns, or all of them for 0.
func (j *Journal) Marks(p Path, dir Direction, limit int) (marks []Mark, err error) {
	err = j.scan(p, turns, dir, func(id rpc.EntryID, seq uint64, value []byte) error {
		// A damaged label must not hide the turn from a rewind.
		m := Mark{ID: id, Seq: seq}
		_ = kv.Decode(value, &m)
		marks = append(marks, m)
		if len(marks) == limit {
			return kv.Stop
		}
		return nil
	})
	return marks, err
}

// FindTurn returns a turn of the path, by default the last, and the path up to that turn's end.
func (j *Journal) FindTurn(p Path, id rpc.TurnID) (Mark, Path, error) {
	seq, found := p.Find(string(cmp.Or(id, p.LeafID())))
	marks, err := j.Marks(p.Before(seq+1), Backward, 1)
	switch {
	case err != nil:
		return Mark{}, nil, err
	case id == "" && len(marks) == 0:
		return Mark{}, nil, rpc.Errorf(rpc.CodeTurnNotFound, "the thread has no turn yet; start one")
	case !found || len(marks) == 0:
		return Mark{}, nil, rpc.Errorf(rpc.CodeTurnNotFound, "turn %.80q is not on the thread's current branch; list its checkpoints to find a turn", id)
	}
	next, err := j.Marks(p.After(seq), Forward, 1)
	if len(next) > 0 {
		p = p.Before(next[0].Seq)
	}
	return marks[0], p, err
}

// Tree returns a thread's id and its sub-agents', each parent before its children.
func (j *Journal) Tree(id rpc.ThreadID) ([]rpc.ThreadID, error) {
	tree := []rpc.ThreadID{id}
	for i := 0; i < len(tree); i++ {
		err := j.db.Scan(kv.Prefix(children.of(tree[i])), func(_, child []byte) error {
			tree = append(tree, rpc.ThreadID(child))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return tree, nil
}
