package rpc

import (
	"context"
	"runtime/debug"
	"time"

	"go.lsp.dev/jsonrpc2"
)

// Mux holds the handlers of one end of a connection. The zero value has none:
// it answers requests with "method not found" and ignores notifications.
// It must not change once a connection uses it.
type Mux struct {
	// Gate, if set, sees each message first, in order. Its error answers a
	// request and drops a notification.
	Gate func(method string, params []byte) error
	// Failed, if set, hears of each handler's error. stack is set for a panic.
	Failed func(method string, err error, stack []byte)
	// Linger is how long a connection that is ending waits for its handlers to
	// answer before it cancels them.
	Linger time.Duration

	routes map[string]route
}

type route struct {
	isCall bool
	serve  func(ctx context.Context, params []byte, release func()) (any, error)
}

func (m *Mux) add(method string, r route) {
	if m.routes == nil {
		m.routes = map[string]route{}
	}
	m.routes[method] = r
}

// Handle answers the request with handler, which runs beside later messages.
// Its context ends on $/cancelRequest and with the connection.
func (m Request[P, R]) Handle(mux *Mux, handler func(context.Context, P) (R, error)) {
	m.HandleInOrder(mux, func(ctx context.Context, params P, release func()) (R, error) {
		release()
		return handler(ctx, params)
	})
}

// HandleInOrder is Handle, but no later message is read until handler returns
// or calls release, which it must do (once) before it waits for the peer.
func (m Request[P, R]) HandleInOrder(mux *Mux, handler func(ctx context.Context, params P, release func()) (R, error)) {
	mux.add(string(m), route{true, func(ctx context.Context, raw []byte, release func()) (any, error) {
		params, err := Decode[P](raw)
		if err != nil {
			return nil, err
		}
		return handler(ctx, params, release)
	}})
}

// Handle passes the notification to handler. No later message is read until it
// returns, so it must not wait for an answer from the peer.
func (m Notification[P]) Handle(mux *Mux, handler func(P)) {
	mux.add(string(m), route{false, func(_ context.Context, raw []byte, _ func()) (any, error) {
		params, err := unmarshalParams[P](raw)
		if err == nil {
			handler(params)
		}
		return nil, err
	}})
}

// serve runs a message's handler. A panic fails that message alone.
func (m *Mux) serve(ctx context.Context, method string, isCall bool, params []byte, release func()) (result any, err error) {
	if m.Gate != nil {
		if err := m.Gate(method, params); err != nil {
			return nil, err
		}
	}
	r, ok := m.routes[method]
	if !ok || r.isCall != isCall {
		return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "there is no request %.100q; see the protocol reference", method)
	}
	defer func() {
		var stack []byte
		if cause := recover(); cause != nil {
			err, stack = Errorf(CodeInternal, "%s hit a fault in agent-lsp (%v); the log has the detail", method, cause), debug.Stack()
		}
		if err != nil && m.Failed != nil {
			m.Failed(method, err, stack)
		}
	}()
	return r.serve(ctx, params, release)
}
