// Package tool is what the model can call. A call is first prepared, which checks
// it and says what it would touch, and runs only if the agent then allows it.
package tool

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/tool/mcp"
	"github.com/agent-lsp/agent-lsp/internal/tool/proc"
	"github.com/agent-lsp/agent-lsp/internal/tool/sandbox"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Options configure a Set.
type Options struct {
	Notify  rpc.Sink
	DataDir string   // This workspace's private folder.
	Hidden  []string // More paths to hide from the sandbox.
	// Uncaptured returns the absolute paths that rewind could not restore.
	Uncaptured func(ctx context.Context) ([]string, error)
}

// Set is the tools of one workspace, which all its threads share.
type Set struct {
	ws       *workspace.Workspace
	builtins func() []builtin

	keeper  proc.Keeper
	jobs    jobs
	sandbox *sandbox.Sandbox
	hub     *mcp.Hub
}

// builtins lists the built-in tools in the order in which the model sees them.
func builtins() []builtin {
	return slices.Concat(fileTools(), commandTools(), threadTools())
}

// New returns a workspace's tools.
func New(ws *workspace.Workspace, opts Options) *Set {
	s := &Set{ws: ws, builtins: sync.OnceValue(builtins)}
	s.sandbox = &sandbox.Sandbox{Workspace: ws, Dir: filepath.Join(opts.DataDir, "sandbox"), Hidden: opts.Hidden, Uncaptured: opts.Uncaptured}
	s.hub = mcp.NewHub(ws.Root(), &s.keeper, opts.Notify)
	return s
}

// Close ends what the tools have started.
func (s *Set) Close() {
	var servers sync.WaitGroup
	servers.Go(s.hub.Close)
	stopAll(s.jobs.of("")) // Every thread's.
	servers.Wait()
	s.keeper.Close()
}

// Specs describes the tools to the model, in a fixed order and alike in every mode.
func (s *Set) Specs(c *Caller) []model.Tool {
	var specs []model.Tool
	for _, b := range s.builtins() {
		specs = append(specs, b.spec)
	}
	return append(specs, s.mcpSpecs(c.Config)...)
}

// Describe says what a call is, for people, however wrong the call may be.
func (s *Set) Describe(name, arguments string) rpc.ToolCall {
	call := rpc.ToolCall{Name: name, Arguments: arguments, Title: name, Kind: rpc.ToolOther}
	if b, ok := s.builtin(name); ok {
		call.Kind = b.kind
		call.Title, call.Path = b.describe(s, arguments)
	} else if rest, ok := strings.CutPrefix(name, config.MCPPrefix); ok {
		call.Title = strings.Replace(rest, "__", ": ", 1)
	}
	call.Title = oneLine(call.Title)
	return call
}

// Prepare checks a call and has no side effect. Its error is written for the model.
func (s *Set) Prepare(ctx context.Context, c *Caller, name, arguments string) (*Action, error) {
	b, ok := s.builtin(name)
	if !ok {
		if b, ok = s.mcpTool(ctx, c.Config, name); !ok {
			return nil, s.unknown(c, name)
		}
	}
	action, err := b.prepare(s, ctx, c, arguments)
	if err != nil {
		return nil, err
	}
	return finish(action, name, arguments), nil
}

func (s *Set) builtin(name string) (builtin, bool) {
	for _, b := range s.builtins() {
		if b.spec.Name == name {
			return b, true
		}
	}
	return builtin{}, false
}

func (s *Set) unknown(c *Caller, name string) error {
	var names []string
	for _, spec := range s.Specs(c) {
		names = append(names, spec.Name)
	}
	return fmt.Errorf("there is no tool named %.80q; the tools are %s", name, strings.Join(names, ", "))
}
