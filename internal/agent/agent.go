// Package agent runs turns, and answers the requests that clients make of a workspace.
//
// To follow a turn, read TurnStart in turns.go, then the loop in loop.go. The
// loop keeps nothing that matters in memory: it reads the turn's state from the
// journal, takes one step, and commits it. A step is a request to the model
// (ask.go) or the next of its tool calls (calls.go, vet.go, effect.go), until
// the turn ends (end.go) or is stopped (cancel.go). A turn that must wait has
// no goroutine; whichever transition frees it wakes it (run.go).
package agent

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/agent-lsp/agent-lsp/checkpoint"
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Options are what the owner process gives its agent.
type Options struct {
	DB        *kv.DB
	Workspace *workspace.Workspace
	Log       zerolog.Logger
	Notify    rpc.Sink // Reaches every client.
	Env       config.Env
	DataDir   string   // This workspace's private folder.
	Hidden    []string // Further paths that confined commands must not see.
	LogPath   string
	Version   string
	Progress  func(title string) (report func(message string), done func())
}

// Client is who makes a request. A turn runs with the environment and the
// buffers of the client that started or resumed it.
type Client struct {
	Env    config.Env
	Editor *workspace.Editor
	MCP    map[string]rpc.MCPConfig
}

// Agent serves one workspace. It is safe for concurrent use.
type Agent struct {
	opts    Options
	ws      *workspace.Workspace
	journal *thread.Journal
	files   *checkpoint.Log
	policy  *policy.Policy
	tools   *tool.Set
	windows windowCache

	// rewinding is held while a rewind is applied. A turn waits it out before it takes a step.
	rewinding sync.RWMutex

	// chores are titles, collection and timeouts: work that nobody waits for, and that ends at once on Close.
	chores     sync.WaitGroup
	choreCtx   context.Context
	stopChores context.CancelFunc
	collecting atomic.Bool
	turns      sync.WaitGroup
	jobs       sync.WaitGroup

	mu      sync.Mutex
	closing bool
	runs    map[rpc.ThreadID]*run
	senders map[string]Client // By the id of queued input.
	active  int               // Turns that are awake, and background jobs.
}

// Open recovers what the last owner left, and runs nothing.
func Open(opts Options) (*Agent, error) {
	a := &Agent{
		opts: opts, ws: opts.Workspace, journal: thread.Open(opts.DB, opts.Notify), policy: policy.New(opts.DB, opts.Workspace),
		runs: map[rpc.ThreadID]*run{}, senders: map[string]Client{},
	}
	a.choreCtx, a.stopChores = context.WithCancel(context.Background())
	var err error
	a.files, err = checkpoint.Open(opts.DB, a.ws, checkpoint.Options{
		Log: opts.Log, Notify: opts.Notify, Progress: opts.Progress, Env: opts.Env, DataDir: opts.DataDir,
	})
	if err != nil {
		return nil, err
	}
	a.tools = tool.New(a.ws, tool.Options{Notify: opts.Notify, DataDir: opts.DataDir, Hidden: opts.Hidden, Uncaptured: a.files.Uncaptured})
	a.logged("recover turns", a.journal.Recover())
	a.logged("list approvals", a.journal.Pending(a.expireLater))
	return a, nil
}

// Busy reports whether a turn or a background job is at work. Waiting for an approval is not work.
func (a *Agent) Busy() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.active > 0
}

// Close parks each turn at its next step, or stops it when ctx ends, and ends
// every child process. Turns that wait for approval go on waiting.
func (a *Agent) Close(ctx context.Context) {
	a.mu.Lock()
	a.closing = true
	runs := maps.Clone(a.runs)
	a.mu.Unlock()
	a.stopChores()
	defer context.AfterFunc(ctx, func() {
		for _, r := range runs {
			r.cancel()
		}
	})()
	a.turns.Wait()
	a.tools.Close()
	a.jobs.Wait()
	a.chores.Wait()
	a.logged("park turns", a.journal.Recover())
	a.files.Close()
}

// chore runs work in the background, unless the agent is closing.
func (a *Agent) chore(what string, work func(context.Context) error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closing {
		a.chores.Go(func() {
			if err := guarded(a.opts.Log, func() error { return work(a.choreCtx) }); a.choreCtx.Err() == nil {
				a.logged(what, err)
			}
		})
	}
}

// logged keeps to the error's code at the default level, since a message may quote a prompt or a file.
func (a *Agent) logged(what string, err error) {
	if err != nil {
		a.opts.Log.Warn().Str("op", what).Str("code", string(rpc.CodeOf(err))).Msg("failed")
		a.opts.Log.Debug().Str("op", what).Err(err).Send()
	}
}

// config reads the settings afresh, so that a change applies without a restart.
func (a *Agent) config(c Client) (*config.Config, error) {
	cfg, err := config.Load(a.ws.Root(), c.Env, a.policy.Trusted)
	if err != nil {
		return nil, rpc.Errorf(rpc.CodeConfig, "%w", err)
	}
	if len(c.MCP) == 0 {
		return cfg, nil
	}
	with := *cfg
	with.MCP, with.Client = map[string]config.MCPServer{}, fmt.Sprintf("%p", c.Editor)
	for name, server := range c.MCP {
		with.MCP[name] = config.MCPServer(server)
	}
	maps.Copy(with.MCP, cfg.MCP)
	return &with, nil
}
