package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agent-lsp/agent-lsp/internal/config"
)

// maxMessage bounds one message from a server.
const (
	maxMessage = 32 << 20
	tooLarge   = "the answer is over the limit of 32 MiB; ask for less"
)

// lastHandshake is the newest version that opens with initialize. It is tried
// first because some servers ignore, or exit on, any other first message.
const lastHandshake = "2025-11-25"

// connection is a session and, for a server that is a program, its process.
type connection struct {
	session *sdk.ClientSession
	child   *child
}

// open connects, and signals changed whenever the server's tools change.
func (h *Hub) open(ctx context.Context, spec config.MCPServer, env config.Env, changed chan<- struct{}) (*connection, error) {
	client := sdk.NewClient(&sdk.Implementation{Name: "agent-lsp", Version: "1"}, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {
			select {
			case changed <- struct{}{}:
			default:
			}
		},
	})
	c, err := h.attempt(ctx, client, spec, env, lastHandshake)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok &&
		(refusal.Code == sdk.CodeUnsupportedProtocolVersion || refusal.Code == jsonrpc.CodeMethodNotFound) {
		return h.attempt(ctx, client, spec, env, "")
	}
	return c, err
}

func (h *Hub) attempt(ctx context.Context, client *sdk.Client, spec config.MCPServer, env config.Env, version string) (_ *connection, err error) {
	c := &connection{}
	var transport sdk.Transport = &sdk.StreamableClientTransport{
		Endpoint: spec.URL, MaxEventSize: maxMessage, HTTPClient: &http.Client{Transport: withHeaders{spec.Headers, env.Transport()}},
	}
	if spec.Command != "" {
		if c.child, err = h.spawn(spec, env); err != nil {
			return nil, err
		}
		transport = &sdk.IOTransport{Reader: c.child.messages(), Writer: c.child.stdin, MaxLineLength: -1}
	}
	if c.session, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		return nil, c.close(cmp.Or(context.Cause(ctx), err))
	}
	return c, nil
}

// close ends the connection, and adds the program's last words to the cause.
func (c *connection) close(cause error) error {
	// The program goes first, since closing a session waits for its calls.
	if c.child != nil {
		if said := c.child.stop(); said != "" {
			cause = fmt.Errorf("%w; it printed: %s", cause, said)
		}
	}
	if c.session != nil {
		_ = c.session.Close() // The cause says more.
	}
	return cause
}

// withHeaders adds configured headers. The SDK follows no redirect to another origin.
type withHeaders struct {
	headers map[string]string
	next    http.RoundTripper
}

func (w withHeaders) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range w.headers {
		req.Header.Set(name, value)
	}
	resp, err := w.next.RoundTrip(req)
	// An event stream is bounded event by event instead.
	if err == nil && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessage)
	}
	return resp, err
}
