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
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
	"github.com/agent-lsp/agent-lsp/rpc"
)

type agent struct {
	dir  string // The workspace of a request that names none.
	env  config.Env
	out  *output
	peer *sdk.AgentSideConnection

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

func (a *agent) NewSession(ctx context.Context, p sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	s, err := a.open(ctx, "", p.Cwd, p.McpServers, (*session).create)
	if err != nil {
		return sdk.NewSessionResponse{}, wire(err)
	}
	modes, options := s.settings()
	return sdk.NewSessionResponse{SessionId: s.id, Modes: modes, ConfigOptions: options}, nil
}

func (a *agent) LoadSession(ctx context.Context, p sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	s, err := a.open(ctx, p.SessionId, p.Cwd, p.McpServers, (*session).replay)
	if err != nil {
		return sdk.LoadSessionResponse{}, wire(err)
	}
	modes, options := s.settings()
	return sdk.LoadSessionResponse{Modes: modes, ConfigOptions: options}, nil
}

func (a *agent) ResumeSession(ctx context.Context, p sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	s, err := a.open(ctx, p.SessionId, p.Cwd, p.McpServers, (*session).attach)
	if err != nil {
		return sdk.ResumeSessionResponse{}, wire(err)
	}
	modes, options := s.settings()
	return sdk.ResumeSessionResponse{Modes: modes, ConfigOptions: options}, nil
}

func (a *agent) session(id sdk.SessionId) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.sessions[id]; s != nil {
		return s, nil
	}
	return nil, wire(rpc.Errorf(rpc.CodeThreadNotFound, "session %.100q is not open; load or resume it first", id))
}

// replace puts s, or nothing, in the place of the session with this id.
func (a *agent) replace(id sdk.SessionId, s *session) {
	a.mu.Lock()
	old := a.sessions[id]
	if a.sessions[id] = s; s == nil {
		delete(a.sessions, id)
	}
	a.mu.Unlock()
	if old != nil {
		old.conn.Leave()
	}
}

func (a *agent) CloseSession(ctx context.Context, p sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	s, err := a.session(p.SessionId)
	if err == nil {
		err = s.close(ctx)
	}
	return sdk.CloseSessionResponse{}, wire(err)
}

func (a *agent) DeleteSession(ctx context.Context, p sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	a.mu.Lock()
	dir := a.listed[p.SessionId]
	a.mu.Unlock()
	if s, err := a.session(p.SessionId); err == nil {
		if dir, err = s.conn.Root, s.close(ctx); err != nil {
			return sdk.DeleteSessionResponse{}, wire(err)
		}
	}
	c, err := a.dial(ctx, dir, client.Options{})
	if err != nil {
		return sdk.DeleteSessionResponse{}, wire(err)
	}
	defer c.Leave()
	if _, err = rpc.ThreadDelete.Call(ctx, c, rpc.ThreadParams{ThreadID: rpc.ThreadID(p.SessionId)}); rpc.CodeOf(err) == rpc.CodeThreadDeleted {
		err = nil
	}
	return sdk.DeleteSessionResponse{}, wire(err)
}

func (a *agent) ListSessions(ctx context.Context, p sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	result := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	dir := *cmp.Or(p.Cwd, new(""))
	c, err := a.dial(ctx, dir, client.Options{})
	if err != nil {
		return result, wire(err)
	}
	defer c.Leave()
	list, err := rpc.ThreadList.Call(ctx, c, rpc.ThreadListParams{Cursor: *cmp.Or(p.Cursor, new(""))})
	if list.NextCursor != "" {
		result.NextCursor = &list.NextCursor
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range list.Threads {
		info := sdk.SessionInfo{SessionId: sdk.SessionId(t.ID), Cwd: cmp.Or(dir, c.Root), UpdatedAt: new(time.UnixMilli(t.UpdatedAt).UTC().Format(time.RFC3339))}
		if t.Title != "" {
			info.Title = &t.Title
		}
		result.Sessions, a.listed[info.SessionId] = append(result.Sessions, info), c.Root
	}
	return result, wire(err)
}
