// Package client holds what the terminal commands and the ACP adapter both need
// as clients of package rpc.
package client

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/internal/daemon"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// ErrLost says that the connection ended under a turn.
var ErrLost = errors.New("the workspace's server stopped during the turn; the thread is kept, and can be resumed")

// Conn is a connection to a workspace's owner.
type Conn struct {
	*rpc.Conn
	Root   string
	Events *Events
}

// Options say what a client offers beyond hearing of threads.
type Options struct {
	Mux          *rpc.Mux // Handlers of the server's requests.
	Capabilities rpc.ClientCapabilities
	// Progress hears of the server's long work, and "" when that ends.
	Progress func(text string)
}

// Dial connects to the workspace's owner, and starts one if need be.
func Dial(ctx context.Context, ws daemon.Workspace, opts Options) (*Conn, error) {
	c, mux := &Conn{Root: ws.Root, Events: NewEvents()}, opts.Mux
	if mux == nil {
		mux = new(rpc.Mux)
	}
	queue(mux, c.Events, rpc.ThreadEntry)
	queue(mux, c.Events, rpc.ThreadUpdated)
	queue(mux, c.Events, rpc.ThreadDeleted)
	queue(mux, c.Events, rpc.TurnDelta)
	queue(mux, c.Events, rpc.TurnRetrying)
	queue(mux, c.Events, rpc.TurnCompleted)
	queue(mux, c.Events, rpc.ApprovalRequested)
	queue(mux, c.Events, rpc.ApprovalResolved)
	queue(mux, c.Events, rpc.WorkspaceDidEdit)
	queue(mux, c.Events, rpc.MCPUpdated)
	params := rpc.AgentClient(ws.Root, opts.Capabilities)
	if opts.Progress != nil {
		params.Capabilities.Window.WorkDoneProgress = true
		followProgress(mux, opts.Progress)
	}
	var err error
	if c.Conn, err = ws.Connect(ctx, mux, params); err != nil {
		return nil, err
	}
	return c, nil
}

// Leave ends the connection. Turns go on without it.
func (c *Conn) Leave() { _ = c.Close() }

func queue[P any](mux *rpc.Mux, events *Events, method rpc.Notification[P]) {
	method.Handle(mux, func(params P) { events.Add(Event{string(method), params}) })
}

func followProgress(mux *rpc.Mux, show func(string)) {
	rpc.CreateProgress.Handle(mux, func(context.Context, protocol.WorkDoneProgressCreateParams) (rpc.Empty, error) {
		return rpc.Empty{}, nil
	})
	var title string
	rpc.Progress.Handle(mux, func(p protocol.ProgressParams) {
		var step struct {
			Kind    string `json:"kind"`
			Title   string `json:"title"`
			Message string `json:"message"`
		}
		switch _ = json.Unmarshal(p.Value, &step); step.Kind {
		case "begin":
			title = step.Title
			show(title)
		case "report":
			show(title + ": " + step.Message)
		default:
			show("")
		}
	})
}
