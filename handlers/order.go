package handlers

import (
	"reflect"
	"strings"
	"sync"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// lanes orders one client's requests as far as it would notice. A request waits
// for the changes that were sent before it to the thread that it names, and for
// those that name no thread. Nothing waits for a read or for long work, so
// turn/cancel gets past thread/compact, and a client may make a request while
// it answers one.
type lanes struct {
	mu   sync.Mutex
	last map[string]chan struct{} // By thread: closed when its latest change has been made.
}

// holdsLane reports whether later requests wait for this one.
func holdsLane(method string) bool {
	switch method {
	case string(rpc.ThreadCreate), string(rpc.ThreadUpdate), string(rpc.ThreadFork), string(rpc.ThreadDelete),
		string(rpc.ThreadClear), string(rpc.ThreadSwitch), string(rpc.ThreadSetTodos),
		string(rpc.ApprovalResolve), string(rpc.RuleRevoke), string(rpc.WorkspaceTrust), string(rpc.ReviewKeep):
		return true
	}
	return strings.HasPrefix(method, "turn/") || strings.HasPrefix(method, "queue/")
}

// join is called in the order of arrival.
func (l *lanes) join(method string, params any) (awaitEarlier, done func()) {
	var thread string
	if field := reflect.ValueOf(params).FieldByName("ThreadID"); field.IsValid() {
		thread = field.String()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	earlier := [...]chan struct{}{l.last[""], l.last[thread]}
	awaitEarlier = func() {
		for _, made := range earlier {
			if made != nil {
				<-made
			}
		}
	}
	if !holdsLane(method) {
		return awaitEarlier, func() {}
	}
	made := make(chan struct{})
	l.last[thread] = made
	return awaitEarlier, func() {
		close(made)
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.last[thread] == made {
			delete(l.last, thread)
		}
	}
}
