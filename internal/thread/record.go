package thread

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Record is an entry as stored: what clients see, and what only the model's context needs.
type Record struct {
	rpc.Entry
	// Prompt is what the model reads of input, where commands or attachments make it differ from Text.
	// On a compaction it is the running turn's request, if that was folded.
	Prompt string `json:"prompt,omitzero"`
	// Seen holds the files that this entry shows the model, by path.
	Seen map[string]kv.Hash `json:"seen,omitzero"`
	// WireID is a call's id in requests, where it differs from Call.ID.
	WireID string `json:"wireId,omitzero"`
	// State and Tokens stand on the first entry of a reply: the provider's
	// own data, and the size of the context that it reported, reply included.
	State  jsontext.Value `json:"state,omitzero"`
	Tokens int            `json:"tokens,omitzero"`

	// Blobs is new content that the entry names by hash, to store with it.
	Blobs [][]byte `json:"-"`
}

// StartsTurn reports whether the entry is the first of a turn: its message, or the mark of a retry.
func (r *Record) StartsTurn() bool { return r.TurnID == r.ID }

// A stored entry is the SHA-256 of its JSON, followed by that JSON unless it is
// large enough to be a blob.
const maxInline = 64 << 10

// Append adds an entry to the current branch, filling in its place and time.
func (t *Thread) Append(r *Record) error {
	r.Time = t.Tx.now
	if t.Turn != nil {
		r.TurnID = t.Turn.ID
	}
	if err := t.put(r, t.Path.LeafID(), t.Path.Len()); err != nil {
		return err
	}
	t.Path = t.Path.extend(t.ID, r.Seq)
	params := rpc.EntryParams{ThreadID: t.ID, Entry: r.Entry}
	t.Tx.appended = append(t.Tx.appended, func() { rpc.ThreadEntry.Send(t.Tx.j.notify, params) })
	return nil
}

// Say appends an entry that is only text.
func (t *Thread) Say(kind rpc.EntryKind, text string) error {
	return t.Append(&Record{Entry: rpc.Entry{Kind: kind, Text: text}})
}

func (t *Thread) nextID() rpc.EntryID { return entryID(t.ID, t.LastSeq+1) }

// put stores an entry under the next seq, with its blobs and indexes.
func (t *Thread) put(r *Record, parent rpc.EntryID, depth int) error {
	r.ID, r.Seq, r.ParentID, r.Depth, r.Hash = t.nextID(), t.LastSeq+1, parent, depth, ""
	if r.Call != nil {
		r.Call.ID = r.ID
	}
	body, err := kv.Encode(r)
	if err != nil {
		return err
	}
	t.LastSeq++
	b, sum := t.Tx.Batch, kv.Sum(body)
	r.Hash = sum.String()
	if len(body) > maxInline {
		t.keep(body)
		body = nil
	}
	for _, content := range r.Blobs {
		t.keep(content)
	}
	b.Set(entries.of(t.ID).Num(r.Seq), append(sum[:], body...))
	if r.Kind == rpc.KindUser || r.Kind == rpc.KindAssistant {
		b.Set(texts.of(t.ID).Num(r.Seq), []byte(strings.ToLower(r.Text)))
	}
	if r.Kind == rpc.KindUser && r.StartsTurn() {
		b.SetJSON(turns.of(t.ID).Num(r.Seq), Mark{Label: OneLine(r.Text, MaxTitle), Time: r.Time})
	}
	return nil
}

// keep stores a blob for as long as the newest entry exists.
func (t *Thread) keep(content []byte) {
	sum := t.Tx.Batch.PutBlob(content)
	key := blobs.of(t.ID).Str(string(sum[:]))
	if _, err := t.Tx.j.db.Get(key); err != nil {
		t.Tx.Batch.Set(key, binary.BigEndian.AppendUint64(nil, t.LastSeq))
	}
}

func (j *Journal) decode(id rpc.EntryID, value []byte) (*Record, error) {
	unreadable := func() error { return rpc.Errorf(rpc.CodeCorrupt, "entry %s is damaged", id) }
	if len(value) < len(kv.Hash{}) {
		return nil, unreadable()
	}
	sum, body := kv.Hash(value), value[len(kv.Hash{}):]
	if len(body) == 0 {
		var err error
		if body, err = j.db.Blob(sum); errors.Is(err, kv.ErrNotFound) {
			return nil, unreadable()
		} else if err != nil {
			return nil, err
		}
	} else if kv.Sum(body) != sum {
		return nil, unreadable()
	}
	r := new(Record)
	if kv.Decode(body, r) != nil || r.ID != id {
		return nil, unreadable()
	}
	r.Hash = sum.String()
	return r, nil
}

// Walk visits a path's entries until visit returns false. It skips those that
// are damaged or missing, and counts them.
func (j *Journal) Walk(p Path, dir Direction, visit func(*Record) bool) (unreadable int, err error) {
	read, covered := 0, p
	err = j.scan(p, entries, dir, func(id rpc.EntryID, seq uint64, value []byte) error {
		r, err := j.decode(id, value)
		if damaged(err) {
			return nil
		} else if err != nil {
			return err
		}
		read++
		if visit(r) {
			return nil
		}
		if dir == Backward {
			covered = p.After(seq - 1)
		} else {
			covered = p.Before(seq + 1)
		}
		return kv.Stop
	})
	return covered.Len() - read, err
}

// Entry returns one entry.
func (j *Journal) Entry(id rpc.EntryID) (*Record, error) {
	owner, seq := locate(id)
	value, err := j.db.Get(entries.of(owner).Num(seq))
	if err != nil && !errors.Is(err, kv.ErrNotFound) {
		return nil, err
	}
	return j.decode(id, value)
}
