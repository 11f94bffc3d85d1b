// Package window projects a thread's branch into the model's context, and
// decides how to reduce it.
//
// The projection depends on the entries alone and only ever grows at its end,
// so each request extends the last, across restarts too, until a compaction
// entry starts it anew. Whatever the journal holds, the result pairs every call
// with one result.
package window

import (
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Window is the live context of one thread. It is not safe for concurrent use.
type Window struct {
	blob   func(kv.Hash) ([]byte, error)
	branch int
	leaf   uint64 // The last seq that was projected.

	compaction rpc.Compaction
	summary    string
	prompt     string // The request that was being worked on when its message was folded.
	items      []item
	seen       map[string]kv.Hash
	wireIDs    map[string]bool
	mode       rpc.Mode // What the model was last told.
	day        string
	stopped    bool // The model was told that the user stopped the last turn.

	// The calls that have no result yet, and what must wait behind their results.
	open     []*thread.Record
	deferred []item
	replying bool // The last item is a reply that further calls belong to.

	// reported is the provider's last count, of the items before reportedAt.
	// floor is its first count since the last compaction.
	reported, reportedAt, floor int

	// Unreadable counts the damaged entries that were left out.
	Unreadable int
}

type item struct {
	*model.Message
	seq    uint64
	mode   rpc.Mode // As told before this item.
	prompt bool     // It starts a turn.
	// entries are those that a message or a reply was made from.
	entries []*thread.Record
}

// New returns an empty window that loads images through blob.
func New(blob func(kv.Hash) ([]byte, error)) *Window { return &Window{blob: blob, branch: -1} }

// Sync brings the window up to s, at a cost that follows what is new or, after
// a compaction or a change of branch, the live context.
func (w *Window) Sync(j *thread.Journal, s *thread.State) error {
	if w.branch == s.Branch {
		var fresh []*thread.Record
		unreadable, err := j.Walk(s.Path.After(w.leaf), thread.Forward, func(r *thread.Record) bool {
			fresh = append(fresh, r)
			return true
		})
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(fresh, func(r *thread.Record) bool { return r.Compaction != nil }) {
			w.extend(fresh, s, unreadable, 0)
			return nil
		}
	}
	return w.load(j, s)
}

func (w *Window) load(j *thread.Journal, s *thread.State) error {
	var live []*thread.Record
	var last *thread.Record
	unreadable, err := j.Walk(s.Path, thread.Backward, func(r *thread.Record) bool {
		if last == nil && r.Compaction != nil {
			last = r
		}
		if last != nil && r.Seq < last.Compaction.FirstKept {
			return false
		}
		live = append(live, r)
		return true
	})
	if err != nil {
		return err
	}
	*w = Window{blob: w.blob, branch: s.Branch, seen: map[string]kv.Hash{}, wireIDs: map[string]bool{}, day: dayOf(s.CreatedAt)}
	var compactedAt uint64
	if last != nil {
		compactedAt = last.Seq
		w.resume(last)
	}
	slices.Reverse(live)
	w.extend(live, s, unreadable, compactedAt)
	return nil
}

// extend ignores the counts reported before compactedAt, which were of a larger context.
func (w *Window) extend(records []*thread.Record, s *thread.State, unreadable int, compactedAt uint64) {
	for _, r := range records {
		w.project(r)
		if r.Tokens > 0 && r.Seq > compactedAt {
			w.reported, w.reportedAt = r.Tokens, len(w.items)
			if w.floor == 0 && w.compaction.Trigger != "" {
				w.floor = r.Tokens
			}
		}
	}
	w.leaf = s.Path.Leaf()
	w.Unreadable += unreadable
}

// Messages returns the context for a request.
func (w *Window) Messages() []*model.Message {
	w.closeCalls()
	messages := make([]*model.Message, len(w.items))
	for i, it := range w.items {
		messages[i] = it.Message
	}
	return messages
}

// Seen returns the hash of a file as the model last saw it.
func (w *Window) Seen(path string) (kv.Hash, bool) {
	sum, ok := w.seen[path]
	return sum, ok
}

// Call returns a call that has no result yet, or nil if its entry is damaged.
func (w *Window) Call(id rpc.CallID) *rpc.ToolCall {
	if i := w.openCall(id); i >= 0 {
		return w.open[i].Call
	}
	return nil
}

// Claim reports whether a provider's id for a new call can serve in later
// requests: it is well formed and no other call in the context has it.
func (w *Window) Claim(id string) bool {
	malformed := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	}
	if id == "" || len(id) > 40 || w.wireIDs[id] || slices.ContainsFunc([]rune(id), malformed) {
		return false
	}
	w.wireIDs[id] = true
	return true
}
