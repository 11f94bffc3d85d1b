package acp

import (
	"cmp"
	"context"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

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
