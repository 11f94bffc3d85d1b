package mcp

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agent-lsp/agent-lsp/internal/config"
)

// Answer is what a tool returned.
type Answer struct {
	Text   string
	Images [][]byte
	Failed bool
}

// Call calls a tool once, after reconnecting if its server is down. A call
// that fails is never repeated, since it may have had its effect.
func (h *Hub) Call(ctx context.Context, env config.Env, t *Tool, arguments []byte) (Answer, error) {
	s := t.server
	limit := timeLimit(env, "MCP_TOOL_TIMEOUT", callTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not answer within %s", limit))
	defer cancel()
	l, err := h.acquire(ctx, s)
	defer h.release(s)
	if err != nil {
		return Answer{}, fmt.Errorf("the MCP server %s is not available, so the call did not run: %w", s.name, err)
	}
	result, err := l.call(ctx, &sdk.CallToolParams{Name: t.name, Arguments: stdjson.RawMessage(arguments)})
	if err == nil {
		return answerOf(result), nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		h.dropIfStuck(s, l)
	} else if _, refused := errors.AsType[*jsonrpc.Error](err); refused && !errors.Is(err, sdk.ErrConnectionClosed) {
		return Answer{}, fmt.Errorf("the MCP server %s: %w", s.name, s.explain(err, env))
	} else if ctx.Err() == nil {
		h.drop(s, l)
	}
	return Answer{}, fmt.Errorf("the call to the MCP server %s ended with its outcome unknown: %w", s.name, s.explain(cmp.Or(context.Cause(ctx), err), env))
}

// call returns when ctx ends. The SDK does not while it writes to a program that has stopped reading.
func (l *link) call(ctx context.Context, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	var result *sdk.CallToolResult
	done := make(chan error, 1)
	go func() { // It ends with the connection at the latest.
		var err error
		result, err = l.session.CallTool(ctx, params)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (h *Hub) acquire(ctx context.Context, s *server) (*link, error) {
	h.mu.Lock()
	s.calls++
	if s.used = time.Now(); s.link == nil {
		h.dial(s)
	}
	l, failure := s.link, s.failure
	h.mu.Unlock()
	if l == nil {
		return nil, failure
	}
	select {
	case <-l.settled:
		return l, l.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (h *Hub) release(s *server) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.calls--
}

// dropIfStuck tells one hung call from a hung server, which the next call replaces.
func (h *Hub) dropIfStuck(s *server, l *link) {
	ctx, cancel := context.WithTimeout(h.ctx, 2*time.Second)
	defer cancel()
	if l.session.Ping(ctx, nil) != nil && ctx.Err() != nil {
		h.drop(s, l)
	}
}

func (h *Hub) drop(s *server, l *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.cancel(); s.link == l {
		s.link, s.failure = nil, errors.New("it stopped answering during a call; the next call reconnects")
	}
}

func answerOf(result *sdk.CallToolResult) Answer {
	a := Answer{Failed: result.IsError}
	var texts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, c.Text)
		case *sdk.ImageContent:
			a.Images = append(a.Images, c.Data)
		case *sdk.ResourceLink:
			texts = append(texts, fmt.Sprintf("[Link: %s %s]", c.Name, c.URI))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil {
				texts = append(texts, fmt.Sprintf("[Resource: %s]\n%s", r.URI, cmp.Or(r.Text, fmt.Sprintf("[%d bytes of %s]", len(r.Blob), r.MIMEType))))
			}
		default:
			texts = append(texts, "[Content that cannot be shown, such as audio]")
		}
	}
	if len(texts) == 0 && result.StructuredContent != nil {
		data, _ := json.Marshal(result.StructuredContent, json.Deterministic(true)) // It was decoded from JSON.
		texts = append(texts, string(data))
	}
	a.Text = strings.Join(texts, "\n")
	return a
}
