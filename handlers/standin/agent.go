// Package agent has the shape of internal/agent, which replaces it.
package agent

import (
	"context"

	"github.com/rs/zerolog"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

type Options struct {
	DB                        *kv.DB
	Workspace                 *workspace.Workspace
	Log                       zerolog.Logger
	Notify                    rpc.Sink
	Env                       config.Env
	DataDir, LogPath, Version string
	Hidden                    []string
	Progress                  func(title string) (report func(message string), done func())
}

type Client struct {
	Env    config.Env
	Editor *workspace.Editor
	MCP    map[string]rpc.MCPConfig
}

type Agent struct{}

func Open(Options) (*Agent, error)   { return &Agent{}, nil }
func (*Agent) Busy() bool            { return false }
func (*Agent) Close(context.Context) {}
