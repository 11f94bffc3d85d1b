package handlers

import (
	"context"
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// prompt is the argument of askCommand.
type prompt struct {
	Input []rpc.Part `json:"input"`
	// The answer is what the user wants, so it is opened when it is complete.
	Show bool `json:"show,omitzero"`
}

func promptActions(params protocol.CodeActionParams) (actions []protocol.CodeAction) {
	if !params.TextDocument.URI.IsFile() {
		return nil
	}
	about := func(r protocol.Range, text string) prompt {
		lines := rpc.Part{Type: rpc.PartSelection, Path: params.TextDocument.URI.FsPath(), StartLine: int(r.Start.Line) + 1, EndLine: int(r.End.Line) + 1}
		if r.End.Character == 0 && r.End.Line > r.Start.Line {
			lines.EndLine--
		}
		return prompt{Input: append(rpc.Text(text), lines)}
	}
	for _, d := range params.Context.Diagnostics[:min(len(params.Context.Diagnostics), maxOffers)] {
		fix := action("fix "+messageOf(d), askCommand, about(d.Range, "Fix this problem, which the editor reports in the selected lines: "+messageOf(d)))
		fix.Kind = new(protocol.CodeActionKindQuickFix)
		actions = append(actions, fix)
	}
	if params.Range.Start == params.Range.End {
		return actions
	}
	explain := about(params.Range, "Explain the selected code. Change nothing.")
	explain.Show = true
	return append(actions,
		action("explain the selection", askCommand, explain),
		action("carry out the selected comment", askCommand, about(params.Range, "Carry out the instruction in the selected comment.")))
}

func messageOf(d protocol.Diagnostic) string {
	if markup, ok := d.Message.(*protocol.MarkupContent); ok {
		return markup.Value
	}
	return fmt.Sprint(d.Message)
}

func (p *plain) ask(ctx context.Context, q prompt) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, err := p.agent.ThreadRead(ctx, p.caller(), rpc.ThreadReadParams{ThreadID: p.thread, Limit: 1}); err != nil {
		created, err := p.agent.ThreadCreate(ctx, p.caller(), rpc.ThreadCreateParams{})
		if err != nil {
			return err
		}
		p.thread = created.Thread.ID
	}
	started, err := p.agent.TurnStart(ctx, p.caller(), rpc.InputParams{ThreadID: p.thread, Input: q.Input})
	if err == nil {
		p.unconfirmed.Store(nil)
		p.follow(p.thread, started.TurnID, q.Show)
	}
	return err
}

func (p *plain) cancel(ctx context.Context, params rpc.ThreadParams) error {
	_, err := p.agent.TurnCancel(ctx, p.caller(), params)
	return err
}

func (p *plain) cancelProgress(params protocol.WorkDoneProgressCancelParams) {
	if f, ok := p.followers.Load(params.Token); ok {
		p.background(func(ctx context.Context) error {
			return p.cancel(ctx, rpc.ThreadParams{ThreadID: f.(*follower).thread})
		})
	}
}

// A follower shows one turn. It reads the turn's state whenever anything has
// happened, so it queues nothing and cannot fall behind.
type follower struct {
	*plain
	thread rpc.ThreadID
	turn   rpc.TurnID
	bar    *bar
	wake   chan struct{}
	asking map[rpc.ApprovalID]context.CancelFunc
}

// wakeFollowers never blocks.
func (p *plain) wakeFollowers() {
	for _, f := range p.followers.Range {
		select {
		case f.(*follower).wake <- struct{}{}:
		default:
		}
	}
}

func (p *plain) follow(thread rpc.ThreadID, turn rpc.TurnID, show bool) {
	for _, f := range p.followers.Range {
		if f.(*follower).turn == turn {
			return
		}
	}
	f := &follower{p, thread, turn, p.showBar("Agent", true), make(chan struct{}, 1), map[rpc.ApprovalID]context.CancelFunc{}}
	p.followers.Store(f.bar.token, f)
	p.background(func(ctx context.Context) error {
		entries, err := f.await(ctx)
		f.bar.end()
		p.followers.Delete(f.bar.token)
		if err != nil {
			return err
		}
		return f.conclude(ctx, entries, show)
	})
}

// await returns the thread's last entries once the turn is over.
func (f *follower) await(ctx context.Context) ([]rpc.Entry, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for {
		page, err := f.agent.ThreadRead(ctx, f.caller(), rpc.ThreadReadParams{ThreadID: f.thread, Limit: 10})
		if err != nil || page.Thread.TurnID != f.turn {
			return page.Entries, err
		}
		if last := page.Entries[len(page.Entries)-1]; last.Call != nil {
			f.bar.report(legible(last.Call.Title, 200))
		}
		if err := f.askApprovals(ctx); err != nil {
			return nil, err
		}
		select {
		case <-f.wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (f *follower) conclude(ctx context.Context, entries []rpc.Entry, show bool) error {
	outcome := "Done."
	for _, entry := range entries {
		switch {
		case entry.TurnID != f.turn:
		case entry.Kind == rpc.KindAssistant && entry.Text != "":
			outcome = legible(entry.Text, 300)
		case entry.End != nil && entry.End.Failure != nil:
			return entry.End.Failure
		case entry.End != nil && entry.End.Status == rpc.StatusCancelled:
			outcome, show = "Cancelled.", false
		}
	}
	diff, err := f.agent.CheckpointDiff(ctx, f.caller(), rpc.DiffParams{ThreadID: f.thread, TurnID: f.turn})
	var changed []string
	for _, file := range diff.Files {
		changed = append(changed, file.Path)
	}
	if show && f.caps.Window.ShowDocument.Support && changed == nil {
		return f.showTranscript(ctx, rpc.ThreadParams{ThreadID: f.thread})
	}
	f.say(protocol.MessageTypeInfo, outcome+reloadHint(changed))
	return err
}

// reloadHint stands in for workspace/didEdit, which standard LSP lacks.
func reloadHint(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return " Changed (reload if open): " + strings.Join(paths, ", ")
}
