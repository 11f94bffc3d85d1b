package client

import (
	"sync"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// An Event is a notification, with its params decoded into their rpc type.
type Event struct {
	Method string `json:"method"`
	Params any    `json:"params"`
}

// Thread returns the thread that the event is about. A sub-agent's approval is its root's.
func (e Event) Thread() rpc.ThreadID {
	switch p := e.Params.(type) {
	case rpc.EntryParams:
		return p.ThreadID
	case rpc.Delta:
		return p.ThreadID
	case rpc.ThreadResult:
		return p.Thread.ID
	case rpc.ThreadParams:
		return p.ThreadID
	case rpc.CompletedParams:
		return p.ThreadID
	case rpc.RetryingParams:
		return p.ThreadID
	case rpc.ApprovalParams:
		return p.Approval.ThreadID
	case rpc.DidEditParams:
		return p.ThreadID
	}
	return ""
}

// Events queues notifications for one consumer. The queue has no bound, so
// that the consumer can make calls, whose answers come behind further
// notifications.
type Events struct {
	// Ready receives a value when there may be something to take.
	Ready chan struct{}

	mu    sync.Mutex
	queue []Event
}

// NewEvents returns an empty queue.
func NewEvents() *Events { return &Events{Ready: make(chan struct{}, 1)} }

// Add appends an event. It never blocks.
func (q *Events) Add(e Event) {
	q.mu.Lock()
	q.queue = append(q.queue, e)
	q.mu.Unlock()
	select {
	case q.Ready <- struct{}{}:
	default:
	}
}

// Take empties the queue and returns what it held, oldest first.
func (q *Events) Take() []Event {
	q.mu.Lock()
	defer q.mu.Unlock()
	events := q.queue
	q.queue = nil
	return events
}
