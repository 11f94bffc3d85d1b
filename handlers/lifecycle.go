package handlers

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// ErrNoShutdown is the failure that LSP prescribes for exit without shutdown.
var ErrNoShutdown = errors.New("the client sent exit before shutdown")

// The phases of a connection, in order.
const (
	fresh       int32 = iota
	initialized       // The client may not have the answer yet, so it is sent nothing else.
	running
	shutDown
)

func (c *conn) in(phase int32) bool { return c.phase.Load() == phase }

func (c *conn) routeLifecycle() {
	rpc.Initialize.HandleInOrder(&c.mux, c.initialize)
	rpc.Shutdown.HandleInOrder(&c.mux, c.shutdown)
	rpc.Exit.Handle(&c.mux, c.exit)
}

func (c *conn) gate(method string, _ []byte) error {
	c.phase.CompareAndSwap(initialized, running)
	isInitialize := method == string(rpc.Initialize)
	switch {
	case method == string(rpc.Exit):
	case c.in(fresh) && !isInitialize:
		return rpc.ErrNotInitialized
	case c.in(shutDown):
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has been shut down; send exit")
	case c.in(running) && isInitialize:
		return jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is initialized already; send initialize once")
	case c.server.closing.Load() && !isDocumentSync(method):
		return rpc.Errorf(rpc.CodeCancelled, "%w", ErrStopping)
	}
	return nil
}

func (c *conn) initialize(_ context.Context, params rpc.InitializeParams, _ func()) (protocol.InitializeResult, error) {
	encoding := negotiate(params.Capabilities.General.PositionEncodings)
	c.caps = params.Capabilities
	c.editor = c.server.workspace.Attach(remote{c}, encoding)
	c.phase.Store(initialized)

	experimental, err := json.Marshal(map[string]rpc.ServerCapabilities{"agent": {Version: rpc.Version}})
	result := protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "agent-lsp", Version: protocol.NewOptional(c.server.version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: encoding,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: &protocol.SaveOptions{},
			},
			Experimental: experimental,
		},
	}
	if c.caps.Experimental.Agent == nil {
		announcePlain(&result.Capabilities)
	}
	return result, err
}

// negotiate picks the encoding that the client prefers.
func negotiate(offered []protocol.PositionEncodingKind) protocol.PositionEncodingKind {
	for _, encoding := range offered {
		switch encoding {
		case protocol.PositionEncodingKindUTF8, protocol.PositionEncodingKindUTF16, protocol.PositionEncodingKindUTF32:
			return encoding
		}
	}
	return protocol.PositionEncodingKindUTF16
}

// shutdown ends this client's use of the server. Turns and other clients carry on.
func (c *conn) shutdown(context.Context, rpc.Empty, func()) (*rpc.Empty, error) {
	c.phase.Store(shutDown)
	c.editor.Detach()
	return nil, nil
}

func (c *conn) exit(rpc.Empty) {
	if c.phase.Swap(shutDown) != shutDown {
		c.exitErr = ErrNoShutdown
	}
	c.rpc.Hangup()
}
