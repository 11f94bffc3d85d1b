// Package mcp keeps a workspace's connections to Model Context Protocol servers.
package mcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/tool/proc"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	// firstWait is how long after a server's start a turn will wait for its tools.
	firstWait = 3 * time.Second
	// abandoned is when a server that only another client had configured is stopped.
	abandoned = 30 * time.Minute
)

// Hub shares one connection among all threads and clients that configure a
// server alike. It is safe for concurrent use.
type Hub struct {
	root   string
	keeper *proc.Keeper
	notify rpc.Sink

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	announcing sync.Mutex // Keeps notifications in the order of their states.
	mu         sync.Mutex // Guards servers and the state of each.
	servers    map[digest]*server
}

type digest [sha256.Size]byte

func digestOf(values ...any) digest { return sha256.Sum256(fmt.Appendf(nil, "%q", values)) }

// clientOf is the same for a window after it reloads, so that what it then no longer configures stops at once.
func clientOf(cfg *config.Config) digest { return digestOf(cfg.Env, cfg.Client) }

// NewHub returns a hub that starts its servers in root.
func NewHub(root string, keeper *proc.Keeper, notify rpc.Sink) *Hub {
	ctx, cancel := context.WithCancel(context.Background())
	return &Hub{root: root, keeper: keeper, notify: notify, ctx: ctx, cancel: cancel, servers: map[digest]*server{}}
}

// Close stops every server, and waits for that.
func (h *Hub) Close() {
	h.mu.Lock()
	h.cancel()
	h.mu.Unlock()
	h.running.Wait()
}

// Connect starts, in the background, the servers of cfg that are not running,
// and stops those that its client no longer configures.
func (h *Hub) Connect(cfg *config.Config) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(cfg.MCP)+len(h.servers) == 0 {
		return
	}
	client, wanted := clientOf(cfg), h.configured(cfg)
	for _, s := range wanted {
		s.clients[client], s.used, s.env = true, time.Now(), cfg.CommandEnv()
		if s.link == nil && !time.Now().Before(s.retryAt) {
			h.dial(s)
		}
	}
	for key, s := range h.servers {
		if slices.Contains(wanted, s) {
			continue
		}
		if delete(s.clients, client); s.calls == 0 && (len(s.clients) == 0 || time.Since(s.used) > abandoned) {
			if delete(h.servers, key); s.link != nil {
				s.link.cancel()
			} else if h.ctx.Err() == nil {
				h.running.Go(h.announce) // There is no connection to do so as it ends.
			}
		}
	}
}

// configured returns the servers of cfg by name, adding those that are new. It needs h.mu.
func (h *Hub) configured(cfg *config.Config) []*server {
	var servers []*server
	for _, name := range slices.Sorted(maps.Keys(cfg.MCP)) {
		spec, err := cfg.MCP[name].Expand(cfg.Env)
		key := digestOf(name, spec, err)
		if h.servers[key] == nil {
			s := &server{name: name, spec: spec, specErr: err, env: cfg.CommandEnv(), clients: map[digest]bool{clientOf(cfg): true}, used: time.Now()}
			h.servers[key] = s
			h.dial(s)
		}
		servers = append(servers, h.servers[key])
	}
	return servers
}

// Await waits briefly for servers that have only just been started for the first time.
func (h *Hub) Await(ctx context.Context, cfg *config.Config) {
	var first []*link
	h.each(cfg, func(s *server) {
		if s.link != nil && s.dials == 1 {
			first = append(first, s.link)
		}
	})
	for _, l := range first {
		select {
		case <-l.settled:
		case <-time.After(firstWait - time.Since(l.started)):
		case <-ctx.Done():
		}
	}
}

func (h *Hub) each(cfg *config.Config, visit func(*server)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.configured(cfg) {
		visit(s)
	}
}

// States reports the servers of cfg.
func (h *Hub) States(cfg *config.Config) []rpc.MCPServer {
	states := []rpc.MCPServer{}
	h.each(cfg, func(s *server) { states = append(states, s.report()) })
	return states
}

// Tools lists the tools of cfg's servers in a fixed order. A server that has
// gone down keeps its tools, so that prompt caches hold and a call restarts it.
func (h *Hub) Tools(cfg *config.Config) []*Tool {
	var tools []*Tool
	h.each(cfg, func(s *server) { tools = append(tools, s.tools...) })
	return tools
}

// Find returns the tool with an alias, or nil. It waits for the server that the
// alias names, since a call approved before a restart comes before the connection.
func (h *Hub) Find(ctx context.Context, cfg *config.Config, name string) *Tool {
	var starting []*link
	h.each(cfg, func(s *server) {
		if s.link != nil && s.tools == nil && strings.HasPrefix(name, aliasPrefix(s.name)) {
			starting = append(starting, s.link)
		}
	})
	for _, l := range starting {
		select {
		case <-l.settled:
		case <-ctx.Done():
		}
	}
	for _, t := range h.Tools(cfg) {
		if t.Alias == name {
			return t
		}
	}
	return nil
}

// announce sends every server's state. It must not hold h.mu.
func (h *Hub) announce() {
	h.announcing.Lock()
	defer h.announcing.Unlock()
	states := []rpc.MCPServer{}
	h.mu.Lock()
	for _, s := range h.servers {
		states = append(states, s.report())
	}
	h.mu.Unlock()
	slices.SortFunc(states, func(a, b rpc.MCPServer) int { return strings.Compare(a.Name, b.Name) })
	if h.notify != nil && h.ctx.Err() == nil {
		rpc.MCPUpdated.Send(h.notify, rpc.MCPListResult{Servers: states})
	}
}
