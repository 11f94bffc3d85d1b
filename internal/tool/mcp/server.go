package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Time limits, unless MCP_TIMEOUT and MCP_TOOL_TIMEOUT give others in milliseconds.
const (
	connectTimeout = time.Minute // npx and uvx download a server on its first start.
	callTimeout    = 5 * time.Minute
)

// server is one configured server, across its connections. Hub.mu guards it.
type server struct {
	name    string
	spec    config.MCPServer
	specErr error
	env     config.Env // Of the client that wanted it last
	clients map[digest]bool
	used    time.Time

	link     *link // Nil while it is down
	failure  error
	retryAt  time.Time
	dials    int
	failures int // In a row
	calls    int // In flight
	tools    []*Tool
	leftOut  []string
}

// link is one connection.
type link struct {
	started time.Time
	cancel  context.CancelFunc
	settled chan struct{} // Closed once session or err is set
	session *sdk.ClientSession
	err     error
}

func (s *server) report() rpc.MCPServer {
	r := rpc.MCPServer{Name: s.name, State: rpc.MCPReady, Tools: []string{}, Problems: s.leftOut}
	if s.link == nil {
		r.State, r.Problems = rpc.MCPFailed, append([]string{s.failure.Error()}, s.leftOut...)
	} else if s.link.session == nil {
		r.State = rpc.MCPConnecting
	}
	for _, t := range s.tools {
		r.Tools = append(r.Tools, t.Alias)
	}
	return r
}

// dial starts a connection in the background. It needs h.mu.
func (h *Hub) dial(s *server) {
	if h.ctx.Err() != nil {
		s.failure = errors.New("agent-lsp is shutting down")
		return
	}
	ctx, cancel := context.WithCancel(h.ctx)
	l, env := &link{started: time.Now(), cancel: cancel, settled: make(chan struct{})}, s.env
	s.link = l
	s.dials++
	h.running.Go(func() {
		defer cancel()
		h.announce()
		err := s.explain(h.serve(ctx, s, l, env), env)
		h.mu.Lock()
		s.retryAt = time.Now().Add(time.Duration(min(s.failures, 30)) * 2 * time.Second)
		s.failures++
		if s.link == l {
			s.link, s.failure = nil, err
		}
		if l.session == nil {
			l.err = err
			close(l.settled)
		}
		h.mu.Unlock()
		h.announce()
	})
}

// serve connects, keeps the list of tools current, and returns why the connection ended.
func (h *Hub) serve(ctx context.Context, s *server, l *link, env config.Env) (err error) {
	if s.specErr != nil {
		return s.specErr
	}
	changed := make(chan struct{}, 1)
	limit := timeLimit(env, "MCP_TIMEOUT", connectTimeout)
	opening, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not answer within %s; check it by hand, or raise MCP_TIMEOUT", limit))
	defer cancel()
	c, err := h.open(opening, s.spec, env, changed)
	if err != nil {
		return err
	}
	defer func() { err = c.close(err) }()
	if err := h.list(opening, s, l, c.session); err != nil {
		return cmp.Or(context.Cause(opening), err)
	}
	ended := make(chan error, 1)
	h.running.Go(func() { ended <- c.session.Wait() })
	for {
		select {
		case <-ctx.Done():
			return errors.New("its connection was dropped; the next call reconnects")
		case err := <-ended:
			return cmp.Or(err, errors.New("it closed the connection"))
		case <-changed:
			listing, cancel := context.WithTimeout(ctx, limit)
			_ = h.list(listing, s, l, c.session) // The last list stands.
			cancel()
		}
	}
}

func (h *Hub) list(ctx context.Context, s *server, l *link, session *sdk.ClientSession) error {
	tools, leftOut, err := listTools(ctx, s, session)
	if err != nil {
		return err
	}
	h.mu.Lock()
	s.tools, s.leftOut, s.failures = tools, leftOut, 0
	if l.session == nil {
		l.session = session
		close(l.settled)
	}
	h.mu.Unlock()
	h.announce()
	return nil
}

// explain keeps the server's address and secrets out of a message that clients and models see.
func (s *server) explain(err error, env config.Env) error {
	text := err.Error()
	// The SDK passes on neither of these as a value.
	if strings.Contains(text, "SSE event exceeded") || strings.Contains(text, new(http.MaxBytesError).Error()) {
		return errors.New(tooLarge)
	}
	if u, parseErr := url.Parse(s.spec.URL); parseErr == nil && u.Host != "" {
		text = strings.ReplaceAll(text, s.spec.URL, u.Scheme+"://"+u.Host)
	}
	text, _ = redact.Text(text, withVariables(env, s.spec.Env))
	return errors.New(strings.ToValidUTF8(text, ""))
}

func timeLimit(env config.Env, name string, standard time.Duration) time.Duration {
	if ms, err := strconv.ParseInt(env.Get(name), 10, 32); err == nil && ms > 0 {
		return time.Duration(ms) * time.Millisecond
	}
	return standard
}
