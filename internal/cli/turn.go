package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// start begins a turn. Ctrl-C does not cut the call short, or the turn could begin and never be cancelled.
func (f *follower) start(ctx context.Context, input []rpc.Part) error {
	started, err := rpc.TurnStart.Call(context.WithoutCancel(ctx), f.conn, rpc.InputParams{ThreadID: f.thread, Input: input})
	if rpc.CodeOf(err) == rpc.CodeTurnActive {
		return errors.New("a turn is still active in that thread: leave out the prompt to follow it, answer it or cancel it")
	}
	f.turn = started.TurnID
	return err
}

// takeUp joins the thread's active turn, or else resumes its last one.
func (f *follower) takeUp(ctx context.Context) error {
	page, err := rpc.ThreadRead.Call(ctx, f.conn, rpc.ThreadReadParams{ThreadID: f.thread})
	if err != nil {
		return err
	}
	if page.Thread.Status != rpc.ThreadRunning && page.Thread.Status != rpc.ThreadWaiting {
		resumed, err := rpc.TurnResume.Call(context.WithoutCancel(ctx), f.conn, rpc.ThreadParams{ThreadID: f.thread})
		if rpc.CodeOf(err) == rpc.CodeNoActiveTurn {
			return usagef("that thread has no unfinished turn: give a prompt to start another")
		}
		f.turn = resumed.TurnID
		return err
	}
	f.turn = page.Thread.TurnID
	for _, e := range page.Entries {
		if f.seq = e.Seq; e.TurnID == f.turn && !f.json {
			f.view.entry(e)
		}
	}
	if !f.json {
		f.view.say(f.view.stream.Join(page))
	}
	f.pending, err = f.conn.Approvals(ctx, f.thread)
	return err
}

// conclude sums up the turn that has ended, and returns its exit code.
func (f *follower) conclude() error {
	f.working("")
	if !f.json && f.end.Status != rpc.StatusFailed || len(f.changed) > 0 {
		facts := []string{"Thread " + string(f.thread), spent(f.end.Usage)}
		if len(f.changed) > 0 {
			facts = append(facts, client.Count(len(f.changed), "file")+" changed (agent-lsp diff, agent-lsp rewind)")
		}
		f.note.line(dim, "%s", strings.Join(facts, " · "))
	}
	switch {
	case f.end.Status == rpc.StatusCancelled:
		f.note.line(yellow, "Cancelled. To take it up again: agent-lsp run --thread %s", f.thread)
		return exitInterrupted
	case f.end.Failure != nil:
		return f.end.Failure
	case f.refused > 0:
		f.note.line(yellow, "Rejected %s, since there is no terminal to ask for approval on. Run it in a terminal, allow the calls with rules, or use --mode auto.",
			client.Count(f.refused, "call"))
		return exitIncomplete
	}
	return nil
}
