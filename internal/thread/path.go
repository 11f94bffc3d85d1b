package thread

import (
	"errors"
	"slices"
	"strconv"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Path is a branch: its entries from first to leaf, as runs of consecutive
// seqs. It gains a run per rewind or fork, not per entry, so a page is a range
// scan and a fork copies no entries. Seqs rise along it.
type Path []Span

// Span is a run of entries stored under one thread, both ends included.
type Span struct {
	Thread rpc.ThreadID `json:"thread"`
	From   uint64       `json:"from"`
	To     uint64       `json:"to"`
}

// Len counts the entries.
func (p Path) Len() (n int) {
	for _, s := range p {
		n += int(s.To-s.From) + 1
	}
	return n
}

// Leaf returns the last seq, or 0.
func (p Path) Leaf() uint64 {
	if len(p) == 0 {
		return 0
	}
	return p[len(p)-1].To
}

// LeafID returns the last entry's id, or "".
func (p Path) LeafID() rpc.EntryID {
	if len(p) == 0 {
		return ""
	}
	return entryID(p[len(p)-1].Thread, p.Leaf())
}

// Before returns the entries with a smaller seq.
func (p Path) Before(seq uint64) (head Path) {
	for _, s := range p {
		if s.From < seq {
			head = append(head, Span{s.Thread, s.From, min(s.To, seq-1)})
		}
	}
	return head
}

// After returns the entries with a greater seq.
func (p Path) After(seq uint64) (tail Path) {
	for _, s := range p {
		if s.To > seq {
			tail = append(tail, Span{s.Thread, max(s.From, seq+1), s.To})
		}
	}
	return tail
}

// Find returns the seq of an entry, given by id or seq, if it is on the path.
func (p Path) Find(entry string) (uint64, bool) {
	owner, seq := locate(rpc.EntryID(entry))
	if n, err := strconv.ParseUint(entry, 10, 63); err == nil {
		owner, seq = "", n
	}
	return seq, slices.ContainsFunc(p, func(s Span) bool {
		return s.From <= seq && seq <= s.To && (owner == "" || owner == s.Thread)
	})
}

// Shared returns the last seq that two paths of one tree have in common, or 0.
func (p Path) Shared(q Path) (seq uint64) {
	for i := range min(len(p), len(q)) {
		if p[i].Thread != q[i].Thread || p[i].From != q[i].From {
			break
		}
		seq = min(p[i].To, q[i].To)
		if p[i].To != q[i].To {
			break
		}
	}
	return seq
}

// extend may reuse p's storage.
func (p Path) extend(owner rpc.ThreadID, seq uint64) Path {
	if last := len(p) - 1; last >= 0 && p[last].Thread == owner && p[last].To+1 == seq {
		p[last].To = seq
		return p
	}
	return append(p, Span{owner, seq, seq})
}

// Direction says which way to walk a path.
type Direction bool

// The directions.
const (
	Forward  Direction = false
	Backward Direction = true
)

// scan visits the records that a table keyed by seq holds for a path, until visit returns kv.Stop.
func (j *Journal) scan(p Path, in table, dir Direction, visit func(id rpc.EntryID, seq uint64, value []byte) error) error {
	spans := slices.All(p)
	if dir == Backward {
		spans = slices.Backward(p)
	}
	for _, s := range spans {
		var last error
		prefix := in.of(s.Thread)
		err := j.db.Scan(kv.Range{From: prefix.Num(s.From), To: prefix.Num(s.To + 1), Reverse: bool(dir)}, func(key, value []byte) error {
			seq := kv.LastNum(key)
			last = visit(entryID(s.Thread, seq), seq, value)
			return last
		})
		if err != nil || errors.Is(last, kv.Stop) {
			return err
		}
	}
	return nil
}
