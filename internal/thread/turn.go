package thread

import (
	"cmp"
	"slices"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Turn is the state of an active turn. It holds all that is needed to go on,
// so a turn that waits needs no goroutine and survives a restart.
type Turn struct {
	ID rpc.TurnID `json:"id"`
	// Origin is the root thread's turn that owns this turn's file changes.
	Origin rpc.TurnID `json:"origin"`
	// For names the parent's call that a sub-agent works for.
	For   *Errand   `json:"for,omitzero"`
	Steps int       `json:"steps,omitzero"`
	Usage rpc.Usage `json:"usage,omitzero"`
	// Reply is the first seq of the model's last reply, and Calls are those of its calls that have no result yet.
	Reply uint64 `json:"reply,omitzero"`
	Calls []Call `json:"calls,omitzero"`
	// Failures counts, by call, the failures since a call last succeeded.
	Failures map[string]int `json:"failures,omitzero"`
	// Truncations counts the replies in a row that hit the length limit.
	Truncations int `json:"truncations,omitzero"`
}

// Ready reports whether the turn can take a step. Calls run in order, so it
// waits for the next call's approval, and for sub-agents, unless that call
// starts one more beside them.
func (t *Turn) Ready() bool {
	next := t.Next()
	if len(next) == 0 {
		return len(t.Calls) == 0
	}
	return next[0].Approval != rpc.ApprovalPending && (len(next) == len(t.Calls) || next[0].Kind == rpc.ToolTask)
}

// Next returns the open calls that have not started.
func (t *Turn) Next() []Call {
	return slices.DeleteFunc(slices.Clone(t.Calls), func(c Call) bool { return c.Phase != Prepared })
}

// Errand links a sub-agent's turn to the call that asked for it.
type Errand struct {
	Call       rpc.CallID `json:"call"`
	Origin     rpc.TurnID `json:"origin"`
	Background bool       `json:"background,omitzero"`
}

// Start begins a turn with its user message.
func (t *Thread) Start(in Input) error {
	if t.TitleBy == 0 {
		t.Name(in.Text, ByPrompt)
	}
	in.Kind = rpc.KindUser
	return t.begin(&in.Record, "", in.For)
}

// Continue begins a turn that goes on from the end of the branch, as part of the turn origin.
func (t *Thread) Continue(origin rpc.TurnID) error {
	return t.begin(&Record{Entry: rpc.Entry{Kind: rpc.KindRetry}}, origin, nil)
}

func (t *Thread) begin(first *Record, origin rpc.TurnID, errand *Errand) error {
	if err := t.Idle(); err != nil {
		return err
	}
	for _, note := range t.Notes {
		if err := t.Say(rpc.KindNote, note); err != nil {
			return err
		}
	}
	t.Turn = &Turn{ID: t.nextID(), Origin: cmp.Or(origin, t.nextID()), For: errand}
	if errand != nil {
		t.Turn.Origin, t.Call = errand.Origin, errand.Call
	} else if t.Parent != "" {
		// The user addresses a sub-agent directly.
		root, err := t.Tx.Thread(RootOf(t.ID))
		if err != nil {
			return err
		}
		if last, _, err := t.Tx.j.FindTurn(root.Path, ""); err == nil {
			t.Turn.Origin = last.ID
		}
	}
	t.Notes, t.Unfinished, t.Archived, t.Unread = nil, nil, false, false
	t.touch()
	first.Settings = t.settings()
	return t.Append(first)
}

// Began reports whether this transition began the thread's turn.
func (t *Thread) Began() bool { return t.Turn != nil && t.Turn.ID != t.wire.TurnID }

func (t *Thread) settings() *rpc.Settings {
	return &rpc.Settings{Model: t.Model, Mode: t.Mode, Effort: t.Effort}
}

// Configure changes the model, mode and effort, and records that it did. The sub-agents at work follow a new mode.
func (t *Thread) Configure(model string, mode rpc.Mode, effort string) error {
	if mode == t.Mode {
		return t.configure(model, mode, effort)
	}
	working, err := t.Working()
	for _, member := range working {
		if err == nil && member != t {
			err = member.configure(member.Model, mode, member.Effort)
		}
	}
	return cmp.Or(err, t.configure(model, mode, effort))
}

// SetMode is Configure for the mode alone.
func (t *Thread) SetMode(mode rpc.Mode) error { return t.Configure(t.Model, mode, t.Effort) }

func (t *Thread) configure(model string, mode rpc.Mode, effort string) error {
	if model == t.Model && mode == t.Mode && effort == t.Effort {
		return nil
	}
	t.Model, t.Mode, t.Effort = model, mode, effort
	return t.Append(&Record{Entry: rpc.Entry{Kind: rpc.KindSettings, Settings: t.settings()}})
}

// Spend adds usage to the thread, its turn, and those above it.
func (t *Thread) Spend(u rpc.Usage) error {
	line, err := t.Lineage()
	for _, payer := range line {
		payer.Usage = payer.Usage.Add(u)
		if payer.Turn != nil {
			payer.Turn.Usage = payer.Turn.Usage.Add(u)
		}
	}
	return err
}

// Answer appends the entries of the model's reply. Its calls are then open.
func (t *Thread) Answer(reply []*Record) error {
	t.Turn.Steps++
	t.Turn.Reply = t.LastSeq + 1
	for _, r := range reply {
		if err := t.Append(r); err != nil {
			return err
		}
		if r.Call != nil {
			t.Turn.Calls = append(t.Turn.Calls, Call{ID: r.ID, Name: r.Call.Name, Kind: r.Call.Kind, Phase: Prepared})
		}
	}
	return nil
}

// End ends the active turn, whose sub-agents in the foreground have ended. Each
// open call gets a result, and each pending approval ends. If the turn was a
// sub-agent's errand, report is its answer to the parent.
func (t *Thread) End(status rpc.TurnStatus, failure *rpc.Failure, report string) error {
	turn := t.Turn
	if slices.ContainsFunc(turn.Calls, func(c Call) bool { return c.Phase == Dispatching }) && cutShort(failure) {
		failure = &rpc.Failure{
			Code:    rpc.FailEffectUnknown,
			Message: "agent-lsp stopped while a tool was running, so its outcome is unknown and it was not run again; check the files, then resume, rewind or send a new message",
		}
	}
	for _, c := range slices.Clone(turn.Calls) {
		if err := t.abandon(c, status); err != nil {
			return err
		}
	}
	end := rpc.TurnEnd{Status: status, Failure: failure, Usage: turn.Usage}
	if err := t.Append(&Record{Entry: rpc.Entry{Kind: rpc.KindTurnEnd, End: &end}}); err != nil {
		return err
	}
	t.Turn, t.Unread = nil, true
	t.touch()
	announce(t.Tx, rpc.TurnCompleted, rpc.CompletedParams{ThreadID: t.ID, TurnID: turn.ID, TurnEnd: end})
	if status != rpc.StatusCompleted {
		t.Unfinished = &end
	}
	if err := t.report(turn.For, end, report); err != nil {
		return err
	}
	return t.tidyQueue(end)
}
