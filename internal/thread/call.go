package thread

import (
	"fmt"
	"slices"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Phase says how far an open call has come. A call gets one attempt:
//
//	prepared → dispatching → completed, failed, cancelled or unknown
//	prepared → delegated   → completed, failed or cancelled
//	prepared → completed or failed (it has no side effect), rejected or cancelled
//
// The endings are its toolResult entry.
type Phase string

// The phases.
const (
	Prepared    Phase = "prepared"
	Dispatching Phase = "dispatching" // Its side effect may have begun.
	Delegated   Phase = "delegated"   // A sub-agent's turn will answer it.
)

// Call is a tool call that has no result yet.
type Call struct {
	ID       rpc.CallID         `json:"id"`
	Name     string             `json:"name"`
	Kind     rpc.ToolKind       `json:"kind"`
	Phase    Phase              `json:"phase"`
	Approval rpc.ApprovalStatus `json:"approval,omitzero"`
	Child    rpc.ThreadID       `json:"child,omitzero"`
}

// Job is a background command whose end the thread has yet to hear of.
type Job struct {
	ID    string     `json:"id"`
	Turn  rpc.TurnID `json:"turn"`
	Title string     `json:"title"`
}

func (s *State) call(id rpc.CallID) (*Call, error) {
	if s.Turn != nil {
		if i := slices.IndexFunc(s.Turn.Calls, func(c Call) bool { return c.ID == id }); i >= 0 {
			return &s.Turn.Calls[i], nil
		}
	}
	return nil, fmt.Errorf("call %s is not open", id)
}

// Dispatch records that a call is about to cause its side effect, or that child
// works on it. It succeeds once per call, and not against the user's decision.
func (t *Thread) Dispatch(id rpc.CallID, child rpc.ThreadID) error {
	c, err := t.call(id)
	if err != nil {
		return err
	}
	if c.Phase != Prepared || c.Approval != "" && c.Approval != rpc.ApprovalApproved {
		return fmt.Errorf("call %s is %s, with approval %q, and cannot run", id, c.Phase, c.Approval)
	}
	c.Phase = Dispatching
	if child != "" {
		c.Phase, c.Child = Delegated, child
	}
	return nil
}

// Outcome returns a result entry for Settle.
func Outcome(id rpc.CallID, status rpc.CallStatus, text string) *Record {
	return &Record{Entry: rpc.Entry{Kind: rpc.KindToolResult, Text: text, Result: &rpc.ToolResult{CallID: id, Status: status}}}
}

// Settle appends an open call's result.
func (t *Thread) Settle(result *Record) error {
	id := result.Result.CallID
	c, err := t.call(id)
	if err != nil {
		return err
	}
	result.Result.Name = c.Name
	if result.Result.Status == rpc.CallCompleted {
		t.Turn.Failures = nil
	}
	t.Turn.Calls = slices.DeleteFunc(t.Turn.Calls, func(c Call) bool { return c.ID == id })
	return t.Append(result)
}

// abandon settles a call whose turn is ending.
func (t *Thread) abandon(c Call, why rpc.TurnStatus) error {
	if c.Approval == rpc.ApprovalPending {
		ending := rpc.ApprovalFailed
		if why == rpc.StatusCancelled {
			ending = rpc.ApprovalCancelled
		}
		a, err := t.Tx.j.Approval(ApprovalOf(c.ID))
		if err == nil {
			err = t.endApproval(a, ending, "")
		} else if damaged(err) {
			err = t.unqueue(func(call rpc.CallID) bool { return call == c.ID })
		}
		if err != nil {
			return err
		}
	}
	if c.Phase == Prepared {
		return t.Settle(Outcome(c.ID, rpc.CallCancelled, "Not run: the turn ended before this call started."))
	}
	return t.Settle(Outcome(c.ID, rpc.CallUnknown,
		"Outcome unknown: the agent was interrupted while this call was running. It may have taken effect in full, in part or not at all, "+
			"and it was not run again. Check what happened before you repeat it."))
}

// report answers the call that a sub-agent worked for.
func (t *Thread) report(errand *Errand, end rpc.TurnEnd, text string) error {
	if errand == nil {
		return nil
	}
	parent, err := t.Tx.Thread(t.Parent)
	if err != nil {
		return err
	}
	status := rpc.CallCompleted
	if end.Status == rpc.StatusCancelled {
		status, text = rpc.CallCancelled, "It was stopped before it finished. Any changes that it made remain."
	} else if end.Failure != nil {
		status, text = rpc.CallFailed, "It did not finish: "+end.Failure.Message+". Any changes that it made remain."
	}
	text = fmt.Sprintf("Sub-agent %s (%s) reports:\n\n%s", t.ID, t.Title, text)
	if errand.Background {
		in := Input{Record: Record{Entry: rpc.Entry{Text: text, Source: rpc.SourceTask}}}
		// A parent that finished its turn expecting this report takes it up. After a stop, only the user goes on.
		if parent.Turn == nil && parent.Unfinished == nil && end.Status != rpc.StatusCancelled && !cutShort(end.Failure) {
			return parent.Start(in)
		}
		return parent.Deliver(in)
	}
	result := Outcome(errand.Call, status, text)
	result.Result.ThreadID = t.ID
	return parent.Settle(result)
}

// EndJob tells the thread, once, that a background command has ended.
func (t *Thread) EndJob(id string, report Record) error {
	i := slices.IndexFunc(t.Jobs, func(job Job) bool { return job.ID == id })
	if i < 0 {
		return nil
	}
	t.Jobs = slices.Delete(t.Jobs, i, i+1)
	report.Source = rpc.SourceJob
	return t.Deliver(Input{Record: report})
}
