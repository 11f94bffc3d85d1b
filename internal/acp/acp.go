// Package acp serves the Agent Client Protocol as a plain client of package rpc.
//
// A session is a thread, and has its id. Each session has its own connection to
// the workspace's owner, since MCP servers and buffers belong to a session in
// ACP and to a connection in rpc.
package acp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
	"github.com/agent-lsp/agent-lsp/rpc"
)

type agent struct {
	dir  string // The workspace of a request that names none.
	env  config.Env
	out  *output
	peer *sdk.AgentSideConnection
	pace pacer

	mu       sync.Mutex
	fs       sdk.FileSystemCapabilities
	sessions map[sdk.SessionId]*session
	listed   map[sdk.SessionId]string // The workspaces of listed sessions, for session/delete.
}

// Serve speaks ACP until in ends. Turns that are running go on without it.
func Serve(in io.Reader, out io.Writer, dir string, env config.Env) {
	a := &agent{
		dir: dir, env: env, out: newOutput(out),
		sessions: map[sdk.SessionId]*session{}, listed: map[sdk.SessionId]string{},
	}
	a.mu.Lock() // Handlers start at once, and take the lock before they use peer.
	a.peer = sdk.NewAgentSideConnection(a, a.out, newInput(in, a.out))
	a.peer.SetLogger(slog.New(slog.DiscardHandler)) // It would log whole messages, prompts included.
	a.pace.peer, a.pace.out = a.peer, a.out
	a.mu.Unlock()
	<-a.peer.Done()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.sessions {
		s.conn.Leave()
	}
}

// wire gives a failure the JSON-RPC code that fits it, and keeps its message where clients show it.
func wire(err error) error {
	if _, isWire := errors.AsType[*sdk.RequestError](err); err == nil || isWire || errors.Is(err, context.Canceled) {
		return err
	}
	number, code := sdk.NewInternalError(nil).Code, cmp.Or(string(rpc.CodeOf(err)), string(rpc.CodeInternal))
	switch rpc.CodeOf(err) {
	case rpc.CodeInvalidParams, rpc.CodeTooLarge:
		number = sdk.NewInvalidParams(nil).Code
	case rpc.CodeThreadNotFound, rpc.CodeThreadDeleted:
		number = resourceNotFound
	}
	if failure, ok := errors.AsType[*rpc.Failure](err); ok {
		code = string(failure.Code)
	}
	return sdk.NewRequestError(number, err.Error(), map[string]string{"code": code})
}

const resourceNotFound = -32002

func (a *agent) Initialize(_ context.Context, p sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.fs = p.ClientCapabilities.Fs
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "agent-lsp", Version: daemon.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true},
			PromptCapabilities: sdk.PromptCapabilities{EmbeddedContext: true, Image: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List: &sdk.SessionListCapabilities{}, Resume: &sdk.SessionResumeCapabilities{},
				Close: &sdk.SessionCloseCapabilities{}, Delete: &sdk.SessionDeleteCapabilities{},
			},
		},
	}, nil
}

// Keys come from the environment or the configuration, so there is nothing to log in to.
func (*agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (*agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}
