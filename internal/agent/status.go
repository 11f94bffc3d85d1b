package agent

import (
	"context"
	"os"
	"runtime"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/guide"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// configured answers a request from the client's settings.
func configured[R any](a *Agent, c Client, answer func(*config.Config) R) (result R, err error) {
	cfg, err := a.config(c)
	if err != nil {
		return result, err
	}
	return answer(cfg), nil
}

// WorkspaceStatus answers workspace/status.
func (a *Agent) WorkspaceStatus(ctx context.Context, c Client, _ rpc.Empty) (rpc.Status, error) {
	status := rpc.Status{
		Root: a.ws.Root(), Version: a.opts.Version, PID: os.Getpid(), StorePath: a.opts.DataDir, LogPath: a.opts.LogPath,
		Goroutines: runtime.NumGoroutine(),
	}
	cfg, err := a.config(c)
	if err != nil {
		status.ConfigProblem, cfg = err.Error(), config.Default(c.Env)
	}
	status.ConfigFiles, status.Model, status.Mode = cfg.Files, model.Choose(cfg), rpc.Mode(cfg.Mode)
	if cfg.Untrusted != nil {
		status.Untrusted = new(rpc.Untrusted(*cfg.Untrusted))
	}
	if err := model.Ready(cfg, status.Model); err != nil {
		status.ModelProblem = err.Error()
	}
	if err := a.tools.CanSandbox(ctx, cfg); err != nil {
		status.SandboxProblem = err.Error()
	}
	return status, nil
}

// WorkspaceTrust answers workspace/trust.
func (a *Agent) WorkspaceTrust(_ context.Context, c Client, p rpc.TrustParams) (rpc.Empty, error) {
	cfg, err := a.config(c)
	switch {
	case err != nil || a.policy.Trusted(p.Hash):
		return rpc.Empty{}, err
	case cfg.Untrusted == nil || cfg.Untrusted.Hash != p.Hash:
		return rpc.Empty{}, rpc.Errorf(rpc.CodeStaleRevision, "the project's configuration is not the one that was shown; read workspace/status again")
	}
	return rpc.Empty{}, a.policy.Trust(p.Hash)
}

// WorkspaceFiles answers workspace/files.
func (a *Agent) WorkspaceFiles(ctx context.Context, _ Client, p rpc.FilesParams) (result rpc.FilesResult, err error) {
	limit, err := rpc.PageSize(p.Limit, 50, 1000)
	if err == nil {
		result.Paths, err = a.tools.Files(ctx, p.Query, limit)
	}
	return result, err
}

// ModelList answers model/list.
func (a *Agent) ModelList(ctx context.Context, c Client, _ rpc.Empty) (rpc.ModelListResult, error) {
	return configured(a, c, func(cfg *config.Config) rpc.ModelListResult { return model.List(ctx, cfg) })
}

// CommandList answers command/list.
func (a *Agent) CommandList(_ context.Context, c Client, _ rpc.Empty) (rpc.CommandListResult, error) {
	return configured(a, c, func(cfg *config.Config) rpc.CommandListResult {
		return rpc.CommandListResult{Commands: guide.Commands(a.ws, cfg)}
	})
}

// MCPList answers mcp/list.
func (a *Agent) MCPList(_ context.Context, c Client, _ rpc.Empty) (rpc.MCPListResult, error) {
	return configured(a, c, func(cfg *config.Config) rpc.MCPListResult {
		a.tools.Connect(cfg)
		return rpc.MCPListResult{Servers: a.tools.MCP(cfg)}
	})
}

// JobList answers job/list.
func (a *Agent) JobList(_ context.Context, _ Client, p rpc.JobListParams) (rpc.JobListResult, error) {
	return rpc.JobListResult{Jobs: a.tools.Jobs(p.ThreadID)}, nil
}

// JobStop answers job/stop.
func (a *Agent) JobStop(_ context.Context, _ Client, p rpc.JobParams) (rpc.Empty, error) {
	return rpc.Empty{}, a.tools.StopJob(p.JobID)
}
