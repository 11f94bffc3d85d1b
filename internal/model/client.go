package model

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// How long a stream may go without progress. Keep-alives are not progress.
const (
	hostedStall = 5 * time.Minute
	localStall  = 15 * time.Minute
)

// Client talks to one model. It may be used from several goroutines.
type Client struct {
	*endpoint
	id, model string
	// issuer tells this model on this server from any other.
	issuer  string
	entry   entry
	stall   time.Duration
	learned *learned
}

// learned is what refusals have shown of a server. It is shared by its clients.
type learned struct {
	window      atomic.Pointer[servedWindow]
	noSummaries atomic.Bool
}

// servedWindow expires, because a local server may be restarted with more room.
type servedWindow struct {
	tokens  int
	expires time.Time
}

const servedWindowLife = 10 * time.Minute

var learnedByIssuer sync.Map

// Open returns a client for the model id. It makes no request, except that it
// asks Ollama for its window, which loads the model.
func Open(ctx context.Context, cfg *config.Config, id string) (*Client, error) {
	c, err := newClient(cfg, id)
	if err == nil && c.name == ollamaName {
		if served, set := c.ollamaWindow(ctx), cfg.Models[id].Window; served > 0 && (set == 0 || served < set) {
			c.entry.window = served
		}
	}
	return c, err
}

// Ready returns the error that Open would, and makes no request.
func Ready(cfg *config.Config, id string) error {
	_, err := newClient(cfg, id)
	return err
}

func newClient(cfg *config.Config, id string) (*Client, error) {
	if id == "" {
		return nil, rpc.Errorf(rpc.CodeProvider, "no model is set up: set ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY, "+
			"or set AGENT_LSP_MODEL to a local model such as ollama/qwen3-coder")
	}
	p, name, err := split(id)
	if err != nil {
		return nil, err
	}
	e, err := p.reach(cfg)
	if err != nil {
		return nil, err
	}
	if !p.local && !p.hasKey(cfg) {
		return nil, rpc.Errorf(rpc.CodeProvider, "%s needs a key: %s", id, e.keyAdvice())
	}
	server := sha256.Sum256([]byte(e.base.String()))
	c := &Client{endpoint: e, id: id, model: name, issuer: id + "@" + hex.EncodeToString(server[:4]), entry: describe(cfg, p, id), stall: hostedStall}
	if seconds := cfg.Providers[p.name].StallSeconds; seconds > 0 {
		c.stall = time.Duration(seconds) * time.Second
	} else if p.local {
		c.stall = localStall
	}
	known, _ := learnedByIssuer.LoadOrStore(c.issuer, new(learned))
	c.learned = known.(*learned)
	return c, nil
}

// Info describes the model. Its window shrinks when an overflow shows that less is served.
func (c *Client) Info() rpc.Model {
	e := c.entry
	if served := c.learned.window.Load(); served != nil && time.Now().Before(served.expires) {
		e.window = min(e.window, served.tokens)
	}
	m := e.model(c.id)
	m.Available = true
	return m
}

// Priced returns usage with its cost at the model's prices.
func (c *Client) Priced(usage rpc.Usage) rpc.Usage {
	usage.Cost = c.entry.cost(usage)
	return usage
}

const (
	usualOutput = 64_000
	// leastOutput is the least room in which a reply is worth asking for.
	leastOutput = 1024
	// reasoningRoom is added to a caller's bound, which reasoning also counts against.
	reasoningRoom = 2048
)

// outputLimit is zero where the server can be left to use what room there is.
func (c *Client) outputLimit(req *Request) int {
	info := c.Info()
	limit := info.MaxOutput
	switch {
	case req.MaxTokens > 0 && len(info.Efforts) > 0:
		limit = min(limit, req.MaxTokens+reasoningRoom)
	case req.MaxTokens > 0:
		limit = min(limit, req.MaxTokens)
	case c.entry.boundOutput:
	case c.name == anthropicName:
		limit = min(limit, usualOutput)
	default:
		return 0
	}
	const leastAccepted = 16
	room := info.Window - req.InputTokens - req.InputTokens/10 // The input's size is an estimate.
	return max(min(limit, max(room, leastOutput)), leastAccepted)
}
