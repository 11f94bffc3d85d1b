package handlers

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/internal/agent"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// The commands behind the code actions, with their one argument.
const (
	askCommand        = "agent-lsp.ask"        // prompt
	resolveCommand    = "agent-lsp.resolve"    // rpc.ResolveParams
	reviewCommand     = "agent-lsp.review"     // review
	cancelCommand     = "agent-lsp.cancel"     // rpc.ThreadParams
	rewindCommand     = "agent-lsp.rewind"     // rpc.ThreadParams
	applyCommand      = "agent-lsp.apply"      // rpc.ApplyParams
	transcriptCommand = "agent-lsp.transcript" // rpc.ThreadParams
)

// How many diagnostics, and how many approvals, get code actions.
const maxOffers = 5

// plain serves a client that knows standard LSP alone. Code actions are its
// commands, and its turns share one thread.
type plain struct {
	*conn
	agent *agent.Agent

	// Commands answer at once, since clients time requests out, and carry on here.
	work      sync.WaitGroup
	followers sync.Map // Of *follower, by progress token.

	mu     sync.Mutex
	thread rpc.ThreadID
	// The id of a rewind that was previewed to a client without dialogs.
	unconfirmed atomic.Pointer[string]
}

func (p *plain) route() {
	rpc.CodeAction.Handle(&p.mux, p.codeActions)
	rpc.ExecuteCommand.Handle(&p.mux, p.execute)
	rpc.CancelProgress.Handle(&p.mux, p.cancelProgress)
}

func announcePlain(caps *protocol.ServerCapabilities) {
	caps.CodeActionProvider = protocol.Boolean(true)
	caps.ExecuteCommandProvider.Commands = []string{askCommand, resolveCommand, reviewCommand, cancelCommand, rewindCommand, applyCommand, transcriptCommand}
}

func (p *plain) caller() agent.Client { return agent.Client{Env: p.env, Editor: p.editor} }

func action(title, command string, argument any) protocol.CodeAction {
	title = "Agent: " + legible(flat(title), 200)
	raw, _ := protocol.Marshal(argument)
	return protocol.CodeAction{Title: title, Command: protocol.Command{Title: title, Command: command, Arguments: []protocol.LSPAny{raw}}}
}

func (p *plain) codeActions(ctx context.Context, params protocol.CodeActionParams) ([]protocol.CodeAction, error) {
	actions := promptActions(params)
	if only := params.Context.Only; len(only) > 0 {
		return slices.DeleteFunc(actions, func(a protocol.CodeAction) bool { return a.Kind == nil || !slices.Contains(only, *a.Kind) }), nil
	}
	pending, err := p.agent.ApprovalList(ctx, p.caller(), rpc.ApprovalListParams{Limit: maxOffers})
	if err != nil {
		return nil, err
	}
	for _, a := range pending.Approvals {
		actions = append(actions, action("Review: "+a.Title, reviewCommand, review{a.ThreadID, a.ID}))
		for _, c := range choicesFor(a) {
			actions = append(actions, action(c.label+": "+a.Title, resolveCommand, c.params))
		}
	}
	if plan := p.unconfirmed.Load(); plan != nil {
		actions = append(actions, action("confirm the rewind", applyCommand, rpc.ApplyParams{PlanID: *plan}))
	}
	more, err := p.threadActions(ctx)
	return append(actions, more...), err
}

// threadActions are for this client's thread or, after a restart, the one used last.
func (p *plain) threadActions(ctx context.Context) ([]protocol.CodeAction, error) {
	p.mu.Lock()
	read, err := p.agent.ThreadRead(ctx, p.caller(), rpc.ThreadReadParams{ThreadID: p.thread, Limit: 1})
	p.mu.Unlock()
	thread := read.Thread
	if err != nil {
		latest, err := p.agent.ThreadList(ctx, p.caller(), rpc.ThreadListParams{Limit: 1})
		if len(latest.Threads) == 0 {
			return nil, err
		}
		thread = latest.Threads[0]
	}
	named := rpc.ThreadParams{ThreadID: thread.ID}
	last := action("rewind the last turn", rewindCommand, named)
	if thread.Status == rpc.ThreadRunning || thread.Status == rpc.ThreadWaiting {
		last = action("cancel the turn", cancelCommand, named)
	}
	return []protocol.CodeAction{action("show the transcript", transcriptCommand, named), last}, nil
}

func (p *plain) execute(ctx context.Context, params protocol.ExecuteCommandParams) (*rpc.Empty, error) {
	if p.caps.Experimental.Agent != nil {
		return nil, rpc.Errorf(rpc.CodeInvalidParams, "commands are for plain LSP clients; use the agent's own methods")
	} else if len(params.Arguments) != 1 {
		return nil, rpc.Errorf(rpc.CodeInvalidParams, "a command takes one argument; run it from a code action")
	}
	switch raw := params.Arguments[0]; params.Command {
	case askCommand:
		return nil, run(ctx, raw, p.ask)
	case resolveCommand:
		return nil, run(ctx, raw, p.resolve)
	case reviewCommand:
		return nil, run(ctx, raw, p.review)
	case cancelCommand:
		return nil, run(ctx, raw, p.cancel)
	case rewindCommand:
		return nil, run(ctx, raw, p.rewind)
	case applyCommand:
		return nil, run(ctx, raw, p.apply)
	case transcriptCommand:
		return nil, run(ctx, raw, p.showTranscript)
	}
	return nil, rpc.Errorf(rpc.CodeInvalidParams, "there is no command %.100q; run one from a code action", params.Command)
}

func run[P any](ctx context.Context, raw []byte, command func(context.Context, P) error) error {
	argument, err := rpc.Decode[P](raw)
	if err != nil {
		return err
	}
	return command(ctx, argument)
}

// background runs work until the client leaves, and shows its failure.
func (p *plain) background(work func(context.Context) error) {
	ctx := p.rpc.Context()
	p.work.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				p.logFailure(string(rpc.ExecuteCommand), fmt.Errorf("panic: %v", cause), debug.Stack())
			}
		}()
		if err := work(ctx); err != nil && ctx.Err() == nil {
			p.say(protocol.MessageTypeError, err.Error())
		}
	})
}

func (p *plain) say(kind protocol.MessageType, text string) {
	rpc.ShowMessage.Send(p.rpc.Send, protocol.ShowMessageParams{Type: kind, Message: legible(text, maxMessage)})
}

// flat keeps a name or title from starting a line of its own.
func flat(text string) string { return strings.Join(strings.Fields(text), " ") }

// legible bounds text from a model or a file, and defuses its control characters.
func legible(text string, limit int) string {
	if short := fmt.Sprintf("%.*s", limit, text); len(short) < len(text) {
		text = short + "… (cut short)"
	}
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
