package harness

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// EditorConfig describes an editor. The zero value behaves as VS Code does with the extension.
type EditorConfig struct {
	// Neovim counts in UTF-8, and skips an edit for a stale version yet answers "applied".
	Neovim   bool
	Encoding protocol.PositionEncodingKind
	// Offers replaces the default of save and diagnostics.
	Offers *rpc.ClientCapabilities
	// Plain knows standard LSP alone.
	Plain bool
	// NoReload leaves clean buffers as they are on workspace/didEdit.
	NoReload bool
	// Format runs on each save.
	Format func(text string) string
	// BeforeEdit runs when workspace/applyEdit arrives, and may type.
	BeforeEdit func(e *Editor)
	// Handle adds handlers, or replaces the editor's own.
	Handle func(mux *rpc.Mux)

	Env  []string // Added to the project's.
	Root string   // In place of the project's.
	// Failpoint, such as "kv.afterSync=kill@2", restarts the owner with it armed.
	Failpoint string
	// Under is a program, with its arguments, that runs the editor's process. The owner is restarted under it.
	Under []string
	// Transport leads to a server in the test's own process. The editor then has no Process.
	Transport io.ReadWriteCloser
}

// Editor is a headless editor, connected through its own agent-lsp process.
type Editor struct {
	*Process
	Conn *rpc.Conn

	p      *Project
	config EditorConfig

	mu          sync.Mutex
	buffers     map[uri.URI]*buffer
	diagnostics []rpc.Diagnostic
	messages    []message
	arrived     chan struct{} // Closed and replaced on each message.
	approvals   int           // How many Approval has returned.
}

// Editor starts an editor on the project, and with it an owner if none runs.
func (p *Project) Editor(config ...EditorConfig) *Editor {
	p.T.Helper()
	e, err := p.TryEditor(first(config))
	if err != nil {
		p.T.Fatalf("initialize: %v", err)
	}
	return e
}

// TryEditor is Editor, but returns the error of initialize.
func (p *Project) TryEditor(config EditorConfig) (e *Editor, err error) {
	p.T.Helper()
	if config.Neovim {
		config.Encoding = cmp.Or(config.Encoding, protocol.PositionEncodingKindUTF8)
	}
	e = &Editor{p: p, config: config, buffers: map[uri.URI]*buffer{}, arrived: make(chan struct{})}
	transport := config.Transport
	if transport == nil {
		e.Process = p.launch(config)
		transport = e.Process
	}
	e.Conn = rpc.NewConn(transport, e.handlers())
	e.Conn.Start()
	if _, err = Try(e, rpc.Initialize, e.initializeParams()); err != nil {
		return e, err
	}
	rpc.Initialized.Send(e.Conn.Send, rpc.Empty{})
	e.Sync()
	if config.Env == nil && config.Transport == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.editors[cmp.Or(config.Root, p.Root)] = e
	}
	return e, nil
}

func (p *Project) launch(config EditorConfig) *Process {
	p.T.Helper()
	argv := append(slices.Clone(config.Under), p.binary)
	cmd := p.Program(argv[0], argv[1:]...)
	cmd.Env = append(cmd.Env, config.Env...)
	if config.Failpoint != "" {
		cmd.Env = append(cmd.Env, "AGENT_LSP_FAILPOINT="+config.Failpoint)
	}
	if config.Failpoint != "" || config.Under != nil {
		p.Stop()
	}
	return p.Start(cmd)
}

func (e *Editor) initializeParams() rpc.InitializeParams {
	offers := cmp.Or(e.config.Offers, &rpc.ClientCapabilities{Save: true, Diagnostics: true})
	params := rpc.AgentClient(cmp.Or(e.config.Root, e.p.Root), *offers)
	caps := &params.Capabilities
	caps.Workspace.ApplyEdit, caps.Window.WorkDoneProgress, caps.Window.ShowDocument.Support = true, true, true
	if e.config.Encoding != "" {
		caps.General.PositionEncodings = []protocol.PositionEncodingKind{e.config.Encoding}
	}
	if e.config.Plain {
		caps.Experimental.Agent = nil
	}
	return params
}

func (e *Editor) handlers() *rpc.Mux {
	mux := &rpc.Mux{Gate: e.record}
	rpc.ApplyEdit.Handle(mux, e.applyEdit)
	rpc.WorkspaceSave.Handle(mux, func(_ context.Context, p rpc.SaveParams) (rpc.Empty, error) {
		return rpc.Empty{}, e.save(uri.MustParse(p.URI))
	})
	rpc.WorkspaceDiagnostics.Handle(mux, e.listDiagnostics)
	rpc.WorkspaceRefresh.Handle(mux, acknowledge)
	rpc.CreateProgress.Handle(mux, acknowledge)
	rpc.ShowDocument.Handle(mux, func(context.Context, protocol.ShowDocumentParams) (protocol.ShowDocumentResult, error) {
		return protocol.ShowDocumentResult{Success: true}, nil
	})
	if e.config.Handle != nil {
		e.config.Handle(mux)
	}
	return mux
}

func acknowledge[P any](context.Context, P) (rpc.Empty, error) { return rpc.Empty{}, nil }

// Sync returns once the server has handled the notifications sent so far, and
// the editor has those that the server had sent by then.
func (e *Editor) Sync() {
	_, _ = Try(e, rpc.Request[rpc.Empty, rpc.Empty]("$/sync"), rpc.Empty{}) // Any answer will do.
}

// Quit leaves as LSP prescribes, and waits for the process to end.
func (e *Editor) Quit() Output {
	e.p.T.Helper()
	Call(e, rpc.Shutdown, rpc.Empty{})
	rpc.Exit.Send(e.Conn.Send, rpc.Empty{})
	return e.Exited()
}

// Restart returns this editor with a new process, as after a crash or a window
// reload: it has the same buffers, no recorded messages and no failpoint.
func (e *Editor) Restart() *Editor {
	e.p.T.Helper()
	e.Kill()
	<-e.Conn.Done()
	config := e.config
	config.Failpoint = ""
	next := e.p.Editor(config)
	next.mu.Lock()
	for _, b := range e.buffers {
		next.open(*b)
	}
	next.mu.Unlock()
	next.Sync()
	return next
}
