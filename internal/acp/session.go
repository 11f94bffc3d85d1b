package acp

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
	"github.com/agent-lsp/agent-lsp/rpc"
)

type session struct {
	agent   *agent
	id      sdk.SessionId
	cwd     string
	servers []sdk.McpServer
	conn    *client.Conn
	buffers *buffers // Nil if the client offers no fs.
	models  []rpc.Model
	view    view // Used by pump alone, once that runs.

	prompting sync.Mutex // Held for the whole of a prompt.

	mu     sync.Mutex
	thread rpc.Thread
	turn   *turn // The prompt in flight.
	// The question that the next prompt answers.
	question rpc.ApprovalID
}

// dial connects to the workspace at cwd, or without one to the workspace around the process.
func (a *agent) dial(ctx context.Context, cwd string, opts client.Options) (*client.Conn, error) {
	if cwd != "" && !filepath.IsAbs(cwd) {
		return nil, rpc.Errorf(rpc.CodeInvalidParams, "cwd %.200q is relative; give an absolute path", cwd)
	}
	locate := daemon.At
	if cwd == "" {
		locate, cwd = daemon.Find, a.dir
	}
	ws, err := locate(cwd, a.env)
	if err != nil {
		return nil, err
	}
	return client.Dial(ctx, ws, opts)
}

// open starts a session on the thread that find returns.
func (a *agent) open(ctx context.Context, id sdk.SessionId, cwd string, servers []sdk.McpServer, find findFunc) (*session, error) {
	s := &session{agent: a, id: id, cwd: cwd, servers: servers}
	mcp, err := mcpServers(servers)
	if err != nil {
		return nil, err
	}
	opts := client.Options{Mux: new(rpc.Mux)}
	a.mu.Lock()
	if a.fs.ReadTextFile {
		s.buffers, opts.Capabilities.Refresh = newBuffers(s, opts.Mux, a.fs.WriteTextFile), true
	}
	a.mu.Unlock()
	if s.conn, err = a.dial(ctx, cwd, opts); err != nil {
		return nil, err
	}
	s.view = view{out: a.out, session: id, path: s.clientPath, calls: map[rpc.CallID]*call{}}
	if err := s.prepare(ctx, mcp, find); err != nil {
		s.conn.Leave()
		return nil, err
	}
	a.replace(s.id, s)
	go s.pump()
	// The SDK ends ctx after it has answered. Until then a client does not know a new session's id.
	context.AfterFunc(ctx, s.announceCommands)
	return s, nil
}

func (s *session) prepare(ctx context.Context, mcp map[string]rpc.MCPConfig, find findFunc) (err error) {
	if len(mcp) > 0 {
		if _, err := rpc.MCPSet.Call(ctx, s.conn, rpc.MCPSetParams{Servers: mcp}); err != nil {
			return err
		}
	}
	var listing sync.WaitGroup
	defer listing.Wait()
	listing.Go(func() {
		list, _ := rpc.ModelList.Call(ctx, s.conn, rpc.Empty{}) // A wrong configuration is the first prompt's to report.
		s.models = list.Models
	})
	s.thread, err = find(s, ctx)
	return err
}

// A findFunc gives a session its thread.
type findFunc func(*session, context.Context) (rpc.Thread, error)

func (s *session) create(ctx context.Context) (rpc.Thread, error) {
	created, err := rpc.ThreadCreate.Call(ctx, s.conn, rpc.ThreadCreateParams{})
	s.id = sdk.SessionId(created.Thread.ID)
	s.view.session = s.id
	return created.Thread, err
}

func (s *session) attach(ctx context.Context) (rpc.Thread, error) {
	page, err := rpc.ThreadRead.Call(ctx, s.conn, rpc.ThreadReadParams{ThreadID: s.threadID(), Limit: 1})
	return page.Thread, err
}

func (s *session) replay(ctx context.Context) (rpc.Thread, error) {
	last, err := s.conn.Transcript(ctx, s.threadID(), func(page rpc.ThreadReadResult) {
		if page.HasMore {
			s.agent.pace.probe()
		}
		for _, e := range page.Entries {
			s.agent.pace.wait(ctx)
			s.view.replay(e)
		}
	})
	if err == nil {
		s.view.catchUp(last)
	}
	return last.Thread, err
}

func mcpServers(servers []sdk.McpServer) (map[string]rpc.MCPConfig, error) {
	all := map[string]rpc.MCPConfig{}
	for _, server := range servers {
		values := map[string]string{}
		switch {
		case server.Stdio != nil:
			for _, variable := range server.Stdio.Env {
				values[variable.Name] = variable.Value
			}
			all[server.Stdio.Name] = rpc.MCPConfig{Command: server.Stdio.Command, Args: server.Stdio.Args, Env: values}
		case server.Http != nil:
			for _, header := range server.Http.Headers {
				values[header.Name] = header.Value
			}
			all[server.Http.Name] = rpc.MCPConfig{URL: server.Http.Url, Headers: values}
		default:
			return nil, rpc.Errorf(rpc.CodeInvalidParams, "an MCP server uses a transport that is not supported; use stdio or http")
		}
	}
	return all, nil
}

// live returns an open session. If its owner has gone, it is opened again on a new one.
func (a *agent) live(ctx context.Context, id sdk.SessionId) (*session, error) {
	s, err := a.session(id)
	if err != nil || s.conn.Context().Err() == nil {
		return s, err
	}
	return a.open(ctx, id, s.cwd, s.servers, (*session).attach)
}

// close cancels the session's own work, waits for its prompt to end, and leaves the owner.
func (s *session) close(ctx context.Context) error {
	s.mu.Lock()
	t := s.turn
	s.mu.Unlock()
	if t != nil {
		t.cancel()
	}
	s.prompting.Lock()
	defer s.prompting.Unlock()
	defer s.agent.replace(s.id, nil)
	return s.dropQuestion(ctx)
}

func (s *session) threadID() rpc.ThreadID { return rpc.ThreadID(s.id) }

// clientPath makes a protocol path absolute, under the name that the client knows the workspace by.
func (s *session) clientPath(path string) string {
	path = filepath.FromSlash(path)
	if rel, err := filepath.Rel(s.conn.Root, path); err == nil && filepath.IsLocal(rel) {
		path = rel
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(cmp.Or(s.cwd, s.conn.Root), path)
}

// pump turns the owner's notifications into session updates, until the connection ends.
func (s *session) pump() {
	for open := true; open; {
		select {
		case <-s.conn.Events.Ready:
		case <-s.conn.Done():
			open = false
		}
		for _, e := range s.conn.Events.Take() {
			if e.Thread() == s.threadID() {
				s.handle(e)
			}
		}
		s.agent.out.flush()
	}
}

func (s *session) handle(e client.Event) {
	s.mu.Lock()
	t := s.turn
	s.mu.Unlock()
	switch p := e.Params.(type) {
	case rpc.Delta:
		s.view.delta(p)
	case rpc.EntryParams:
		if t == nil || !t.sent(p.Entry) {
			s.view.entry(p.Entry)
		}
	case rpc.RetryingParams:
		s.view.retrying(p)
	case rpc.ThreadResult:
		s.updated(p.Thread)
	case rpc.ApprovalParams:
		s.view.approval(p.Approval)
	}
	if t != nil {
		t.notice(e)
	}
}
