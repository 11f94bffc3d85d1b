package harness

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// message is a notification or request from the server.
type message struct {
	method string
	params []byte
}

func decode[P any](e *Editor, raw []byte) (params P) {
	if err := protocol.Unmarshal(raw, &params); err != nil {
		e.p.T.Errorf("the server sent %s: %v", raw, err)
	}
	return params
}

func (e *Editor) record(method string, params []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if method == string(rpc.WorkspaceDidEdit) && !e.config.NoReload {
		e.reloadClean(decode[rpc.DidEditParams](e, params))
	}
	e.messages = append(e.messages, message{method, bytes.Clone(params)})
	close(e.arrived)
	e.arrived = make(chan struct{})
	return nil
}

func (e *Editor) recorded() ([]message, <-chan struct{}) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.messages, e.arrived
}

// Try sends a request and returns its outcome.
func Try[P, R any](e *Editor, method rpc.Request[P, R], params P) (R, error) {
	return method.Call(e.p.Context(), e.Conn, params)
}

// Call sends a request that must succeed.
func Call[P, R any](e *Editor, method rpc.Request[P, R], params P) R {
	e.p.T.Helper()
	result, err := Try(e, method, params)
	if err != nil {
		e.p.T.Fatalf("%s: %v [%s]", method, err, rpc.CodeOf(err))
	}
	return result
}

// Refused sends a request that must fail with code, and returns the error's message.
func Refused[P, R any](e *Editor, method rpc.Request[P, R], params P, code rpc.ErrorCode) string {
	e.p.T.Helper()
	_, err := Try(e, method, params)
	if err == nil || rpc.CodeOf(err) != code {
		e.p.T.Fatalf("%s: got %v [%s], want %s", method, err, rpc.CodeOf(err), code)
	}
	return err.Error()
}

// Await returns the first notification since the editor started that match
// accepts, waiting for it if need be. match sees each once, in order; nil accepts any.
func Await[P any](e *Editor, method rpc.Notification[P], match func(P) bool) P {
	e.p.T.Helper()
	timeout := time.After(Timeout)
	for seen, over := 0, ""; ; {
		messages, arrived := e.recorded()
		for _, m := range messages[seen:] {
			if m.method != string(method) {
				continue
			}
			if params := decode[P](e, m.params); match == nil || match(params) {
				return params
			}
		}
		if seen = len(messages); over != "" {
			e.p.T.Fatalf("await %s: %s. The last messages:\n%s", method, over, describe(messages[max(0, seen-25):]))
		}
		select {
		case <-arrived:
		case <-e.Conn.Done():
			over = "the connection ended"
		case <-timeout:
			over = "timed out"
		}
	}
}

func describe(messages []message) string {
	var b strings.Builder
	for _, m := range messages {
		fmt.Fprintf(&b, "  %s %.500s\n", m.method, m.params)
	}
	return b.String()
}

// All returns the notifications of one kind that have arrived.
func All[P any](e *Editor, method rpc.Notification[P]) (all []P) {
	messages, _ := e.recorded()
	for _, m := range messages {
		if m.method == string(method) {
			all = append(all, decode[P](e, m.params))
		}
	}
	return all
}

// Asked returns the server's requests of one kind that have arrived.
func Asked[P, R any](e *Editor, method rpc.Request[P, R]) []P {
	return All(e, rpc.Notification[P](method))
}

// Methods names the server's notifications and requests so far, in order.
func (e *Editor) Methods() (methods []string) {
	messages, _ := e.recorded()
	for _, m := range messages {
		methods = append(methods, m.method)
	}
	return methods
}
