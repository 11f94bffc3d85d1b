package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/agent/window"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// windowCache keeps the contexts of the threads that ran or were opened last, so
// that a turn decodes only what is new while memory stays level.
type windowCache struct {
	mu     sync.Mutex
	recent []cachedWindow
}

type cachedWindow struct {
	id  rpc.ThreadID
	get func() *window.Window // It may wait for the context to be read.
}

const cachedWindows = 8

// take hands over a thread's context until put.
func (c *windowCache) take(id rpc.ThreadID, db *kv.DB) *window.Window {
	get := func() *window.Window { return window.New(db.Blob) }
	c.mu.Lock()
	if i := c.find(id); i >= 0 {
		get = c.recent[i].get
		c.recent = slices.Delete(c.recent, i, i+1)
	}
	c.mu.Unlock()
	return get()
}

func (c *windowCache) put(id rpc.ThreadID, w *window.Window) {
	if w != nil {
		c.add(cachedWindow{id, func() *window.Window { return w }})
	}
}

// add reports whether the thread had no context here, and so now has this one.
func (c *windowCache) add(w cachedWindow) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.find(w.id) >= 0 {
		return false
	}
	c.recent = append(slices.Delete(c.recent, 0, max(0, len(c.recent)-cachedWindows+1)), w)
	return true
}

func (c *windowCache) find(id rpc.ThreadID) int {
	return slices.IndexFunc(c.recent, func(w cachedWindow) bool { return w.id == id })
}

// readAhead reads an idle thread's context while its user reads and types. The
// caller holds the tree's lock, so no turn can have gone past s.
func (a *Agent) readAhead(s *thread.State) {
	if s.Turn != nil || s.Parent != "" {
		return
	}
	get := sync.OnceValue(func() *window.Window {
		w := window.New(a.opts.DB.Blob)
		if w.Sync(a.journal, s) != nil {
			return window.New(a.opts.DB.Blob) // The turn reads it again, and reports the error.
		}
		return w
	})
	if a.windows.add(cachedWindow{s.ID, get}) {
		a.chore("read the context", func(context.Context) error { get(); return nil })
	}
}
