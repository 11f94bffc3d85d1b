package handlers

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/agent"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// How long requests may still take once their client has sent its last message.
const linger = 2 * time.Second

// conn is one client.
type conn struct {
	server *Server
	rpc    *rpc.Conn
	mux    rpc.Mux
	env    config.Env
	lanes  lanes
	plain  *plain
	phase  atomic.Int32

	// Set by initialize, and fixed once the phase has moved on.
	caps   rpc.Capabilities
	editor *workspace.Editor

	// Used on the read loop alone.
	mcp     map[string]rpc.MCPConfig
	exitErr error
}

func newConn(s *Server, transport io.ReadWriteCloser, env config.Env) *conn {
	c := &conn{server: s, env: env, lanes: lanes{last: map[string]chan struct{}{}}}
	c.mux = rpc.Mux{Gate: c.gate, Failed: c.logFailure, Linger: linger}
	c.rpc = rpc.NewConn(transport, &c.mux)
	c.routeLifecycle()
	c.routeDocuments()
	c.routeAgent()
	c.plain = &plain{conn: c, agent: s.agent}
	c.plain.route()
	rpc.MCPSet.HandleInOrder(&c.mux, c.setMCP)
	return c
}

// wait returns when the connection has ended.
func (c *conn) wait() error {
	lost := c.rpc.Wait()
	c.plain.work.Wait()
	if c.editor != nil {
		c.editor.Detach()
	}
	if lost != nil {
		c.server.log.Warn().Err(lost).Msg("a client missed messages and is disconnected")
	}
	return cmp.Or(c.exitErr, lost)
}

// client is the caller of a request. It is called on the read loop.
func (c *conn) client() agent.Client {
	return agent.Client{Env: c.env, Editor: c.editor, MCP: c.mcp}
}

// serve answers a request with one of the agent's methods.
func serve[P, R any](c *conn, method rpc.Request[P, R], handler func(context.Context, agent.Client, P) (R, error)) {
	method.HandleInOrder(&c.mux, func(ctx context.Context, params P, release func()) (R, error) {
		client := c.client()
		awaitEarlier, done := c.lanes.join(string(method), params)
		defer done()
		release()
		awaitEarlier()
		failpoint.Hit("handlers.request")
		return handler(ctx, client, params)
	})
}

func (c *conn) setMCP(_ context.Context, params rpc.MCPSetParams, _ func()) (rpc.Empty, error) {
	for name, server := range params.Servers {
		if name == "" || (server.Command == "") == (server.URL == "") {
			return rpc.Empty{}, rpc.Errorf(rpc.CodeInvalidParams, "MCP server %.100q needs a name and either a command or a url", name)
		}
	}
	c.mcp = params.Servers
	return rpc.Empty{}, nil
}

// logFailure keeps the text of the server's own faults alone, since a refusal may quote its input.
func (c *conn) logFailure(method string, err error, stack []byte) {
	code := rpc.CodeOf(err)
	ours := code == rpc.CodeInternal || code == rpc.CodeStorage || code == rpc.CodeCorrupt || code == ""
	if !ours || errors.Is(err, context.Canceled) {
		c.server.log.Debug().Str("method", method).Str("code", string(code)).Msg("request refused")
		return
	}
	c.server.log.Error().Str("method", method).Err(err).Bytes("stack", stack).Msg("request failed")
}
