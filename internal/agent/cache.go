package agent

import (
	"slices"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/agent/window"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// windowCache keeps the contexts of the threads that ran last, so that a turn
// decodes only what is new while memory stays level.
type windowCache struct {
	mu     sync.Mutex
	recent []cachedWindow
}

type cachedWindow struct {
	id     rpc.ThreadID
	window *window.Window
}

const cachedWindows = 8

// take hands over a thread's context until put.
func (c *windowCache) take(id rpc.ThreadID, db *kv.DB) *window.Window {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.recent, func(w cachedWindow) bool { return w.id == id })
	if i < 0 {
		return window.New(db.Blob)
	}
	w := c.recent[i].window
	c.recent = slices.Delete(c.recent, i, i+1)
	return w
}

func (c *windowCache) put(id rpc.ThreadID, w *window.Window) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w != nil {
		c.recent = append(slices.Delete(c.recent, 0, max(0, len(c.recent)-cachedWindows+1)), cachedWindow{id, w})
	}
}
