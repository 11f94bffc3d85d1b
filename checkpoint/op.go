package checkpoint

import (
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// intent is the durable record of a side effect that has begun: a write if it
// has a path, a rewind if it has an id, and otherwise a command.
type intent struct {
	Author  Author `json:"author,omitzero"`
	Path    name   `json:"path,omitzero"`
	Before  state  `json:"before,omitzero"`
	After   state  `json:"after,omitzero"`
	Folders []name `json:"folders,omitzero"` // Those that the write creates.
	Rewind  string `json:"rewind,omitzero"`
	Ended   course `json:"ended,omitzero"` // Set once a command has ended, until a sweep has followed.
}

// Op is one side effect. Its caller puts Intend in a synced batch, has the effect
// (Do, or the command and then End), puts Record in the batch with the result,
// and always calls Release.
type Op struct {
	l        *Log
	at       position
	intent   intent
	intended bool // The intent is in the store,
	done     bool // or has been settled.
	changes  []change

	// A command's: see window.go.
	window *window
	reach  Reach

	// A write's: see write.go.
	lock *lock
	ed   *workspace.Editor
	old  workspace.File
	data []byte
	bulk *kv.Bulk // Keeps the old and the new content until the intent does.
}

// Intend writes the intent, with a write's old and new content.
func (o *Op) Intend(b *kv.Batch) {
	if o.bulk != nil {
		o.bulk.FlushWith(b)
	}
	b.SetJSON(o.at.under(intentKeys), o.intent)
	b.OnDone(func(committed bool) { o.intended = committed })
}

// Record returns the files that changed. Editors hear of them once b has committed.
func (o *Op) Record(b *kv.Batch) []rpc.FileEvent {
	events := o.l.fileEvents(o.changes)
	b.OnDone(func(bool) { o.l.notify(o.intent.Author, events) })
	return events
}

// Release ends the Op. A command that began and did not reach End leaves its
// changes uncertain. Release may be called more than once.
func (o *Op) Release() {
	if !o.done {
		o.done = true
		o.l.logError(o.l.update(o.abandon))
	}
	if o.lock != nil {
		o.bulk.Close()
		o.lock.release()
	}
}

func (o *Op) abandon(t *tx) {
	switch {
	case o.window != nil && o.intended:
		o.window.Lost, o.window.ending = true, true
	case o.window != nil:
		t.windows = slices.DeleteFunc(t.windows, func(w *window) bool { return w == o.window })
	case o.intended:
		t.settle(o.at, o.intent, t.look(string(o.intent.Path)), false)
	}
}
