package cli

import (
	"context"
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// noTerminal is what the model is told of a rejection that nobody could be asked about.
const noTerminal = "Nobody can be asked: this run has no terminal. Do what you can without approval, and say what is left."

// A follower shows one turn to its end and puts its approvals to the user.
type follower struct {
	*screen
	conn   *client.Conn
	thread rpc.ThreadID
	turn   rpc.TurnID
	// Without a keyboard, approvals are rejected.
	keys *keyboard
	// Print events as JSON in place of the model's words and the calls.
	json bool
	view transcript

	pending []rpc.Approval
	answers <-chan answer  // Set while the first of pending is being asked.
	held    []client.Event // What came meanwhile, and would overwrite the prompt.
	seq     uint64         // The last entry that was shown.
	changed map[string]bool
	refused int // How many approvals were rejected for want of a keyboard.
	end     *rpc.TurnEnd
}

// follow returns once the turn has ended. When interrupt ends, it cancels the turn.
func (f *follower) follow(interrupt context.Context) error {
	ctx, interrupted := context.WithoutCancel(interrupt), interrupt.Done()
	f.changed = map[string]bool{}
	for f.end == nil {
		err := f.askNext(ctx)
		if err != nil {
			return err
		}
		f.showWork()
		select {
		case <-f.conn.Events.Ready:
			err = f.receive(f.conn.Events.Take())
		case typed := <-f.answers:
			err = f.answer(ctx, typed)
		case <-interrupted:
			interrupted, err = nil, f.cancel(ctx)
		case <-f.conn.Done():
			if err = f.receive(f.conn.Events.Take()); f.end == nil {
				err = client.ErrLost
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) showWork() {
	switch {
	case f.answers != nil:
		f.working("")
	case len(f.view.calls) > 0:
		f.working(f.view.calls[0].Title)
	default:
		f.working("Waiting for the model")
	}
}

func (f *follower) cancel(ctx context.Context) error {
	f.pending, f.answers = nil, nil
	f.note.line(dim, " Stopping. Press Ctrl-C again to leave without waiting.")
	if _, err := rpc.TurnCancel.Call(ctx, f.conn, rpc.ThreadParams{ThreadID: f.thread}); err != nil && rpc.CodeOf(err) != rpc.CodeNoActiveTurn {
		return err
	}
	return f.receive(f.conn.Events.Take())
}

// receive shows events, unless a prompt is open: then they wait until it is answered or withdrawn.
func (f *follower) receive(events []client.Event) error {
	for _, e := range events {
		if f.answers != nil && e.Thread() == f.thread {
			f.withdraw(e)
		}
	}
	if f.held = append(f.held, events...); f.answers != nil {
		return nil
	}
	events, f.held = f.held, nil
	for _, e := range events {
		if err := f.show(e); err != nil || f.end != nil {
			return err
		}
	}
	return nil
}

// withdraw closes the prompt if e leaves nothing to answer.
func (f *follower) withdraw(e client.Event) {
	switch p := e.Params.(type) {
	case rpc.ApprovalParams:
		if a := p.Approval; a.ID == f.pending[0].ID && a.Status != rpc.ApprovalPending {
			f.answers = nil
			f.note.line(yellow, "  %s", elsewhere(a.Status))
		}
	case rpc.CompletedParams, rpc.ThreadParams:
		f.answers = nil
	}
}

func elsewhere(status rpc.ApprovalStatus) string {
	switch status {
	case rpc.ApprovalApproved, rpc.ApprovalRejected:
		return "Another client " + string(status) + " this."
	case rpc.ApprovalTimedOut:
		return "The time to answer ran out."
	default:
		return "This no longer needs an answer."
	}
}

func (f *follower) show(e client.Event) error {
	if e.Thread() != f.thread {
		return nil
	}
	switch p := e.Params.(type) {
	case rpc.ApprovalParams:
		f.track(p.Approval)
	case rpc.DidEditParams:
		for _, change := range p.Changes {
			f.changed[change.Path] = true
		}
	case rpc.CompletedParams:
		if p.TurnID == f.turn {
			f.end = &p.TurnEnd
		}
	case rpc.ThreadParams:
		return rpc.Errorf(rpc.CodeThreadDeleted, "another client deleted the thread")
	}
	if f.json {
		return f.out.json(e)
	}
	f.draw(e)
	return nil
}

func (f *follower) draw(e client.Event) {
	switch p := e.Params.(type) {
	case rpc.Delta:
		f.view.delta(p)
	case rpc.EntryParams:
		if p.Entry.Seq > f.seq && p.Entry.ID != f.turn { // The user has just typed the turn's first entry.
			f.view.entry(p.Entry)
		}
	case rpc.RetryingParams:
		f.view.stream.Drop()
		f.note.line(yellow, "Trying again in %.1f s: %s", float64(p.WaitMs)/1000, oneLine(p.Reason))
	}
}

func (f *follower) track(a rpc.Approval) {
	f.pending = slices.DeleteFunc(f.pending, func(other rpc.Approval) bool { return other.ID == a.ID })
	if a.Status == rpc.ApprovalPending {
		f.pending = append(f.pending, a)
	}
}

// askNext opens the prompt for the next approval, or with no keyboard rejects them all.
func (f *follower) askNext(ctx context.Context) error {
	for f.answers == nil && len(f.pending) > 0 {
		a := f.pending[0]
		f.view.approval(a)
		if f.keys != nil {
			f.answers = f.keys.ask(prompt(a))
			return nil
		}
		f.refused++
		f.note.line(yellow, "  This needs an answer, and there is no terminal to ask on.")
		if err := f.decide(ctx, rpc.ResolveParams{Decision: rpc.Reject, Reason: noTerminal}); err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) answer(ctx context.Context, typed answer) error {
	f.keys.got(typed)
	a := f.pending[0]
	params, ok := decision(a, typed)
	if !ok {
		explain(f.note, a)
		f.answers = f.keys.ask(prompt(a))
		return nil
	}
	f.answers = nil
	if err := f.decide(ctx, params); err != nil {
		return err
	}
	for _, o := range options(a) {
		if params.Remember != "" && o.params.Match == params.Match {
			f.note.line(dim, "  Will %s (see agent-lsp rules)", oneLine(o.help))
		}
	}
	return f.receive(f.conn.Events.Take())
}

// decide resolves the first pending approval.
func (f *follower) decide(ctx context.Context, p rpc.ResolveParams) error {
	p.ApprovalID, f.pending = f.pending[0].ID, f.pending[1:]
	_, err := rpc.ApprovalResolve.Call(ctx, f.conn, p)
	if rpc.CodeOf(err) == rpc.CodeApprovalResolved {
		f.note.line(yellow, "  Too late: %s", oneLine(err.Error()))
		return nil
	}
	return err
}
