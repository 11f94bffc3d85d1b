// Package rpc is the wire contract: method names, message types, error codes
// and a typed client. The protocol reference, the JSON Schema and the
// TypeScript types are generated from its declarations and their comments.
//
// A field tagged omitzero is optional. Times are Unix milliseconds. A path is
// relative to the workspace with forward slashes, or absolute when outside it.
package rpc

import (
	"context"

	"go.lsp.dev/jsonrpc2"
)

//go:generate go run ../internal/generate ..

// Version is announced in capabilities.experimental.agent.
const Version = 1

// Request names a method that takes P and answers with R.
type Request[P, R any] string

// Call sends the request and waits for its answer. A failure that carries a
// stable code is returned as an *Error.
func (m Request[P, R]) Call(ctx context.Context, conn jsonrpc2.Conn, params P) (R, error) {
	var result R
	_, err := conn.Call(ctx, string(m), params, &result)
	return result, fromWire(err)
}

// Notification names a message that carries P and has no answer.
type Notification[P any] string

// Send hands the notification to a sink.
func (m Notification[P]) Send(to Sink, params P) { to(string(m), params) }

// A Sink delivers notifications in the order of its calls. It never blocks.
type Sink func(method string, params any)

// Empty stands for no params, or for a result that says nothing.
type Empty struct{}

// ClientCapabilities is what a client that knows these methods sends as
// capabilities.experimental.agent.
type ClientCapabilities struct {
	// The client answers workspace/save.
	Save bool `json:"save,omitzero"`
	// The client answers workspace/diagnostics.
	Diagnostics bool `json:"diagnostics,omitzero"`
	// The client learns of its buffers only by asking, and answers workspace/refresh.
	Refresh bool `json:"refresh,omitzero"`
}

// ServerCapabilities is announced as capabilities.experimental.agent.
type ServerCapabilities struct {
	Version int `json:"version"`
}

// PageSize applies a method's default and maximum to the limit that a client gave.
func PageSize(limit, usual, most int) (int, error) {
	if limit < 0 {
		return 0, Errorf(CodeInvalidParams, "limit is %d; give a positive number, or leave it out", limit)
	} else if limit == 0 {
		return usual, nil
	}
	return min(limit, most), nil
}
