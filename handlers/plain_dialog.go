package handlers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxMessage = 2000 // Characters.
	showAll    = "Show all"
)

// choose puts a question and returns the index of its answer, or -1 if it was
// dismissed. Where the text does not fit, the user can open all of it first.
func (p *plain) choose(ctx context.Context, text string, labels ...string) (int, error) {
	params := protocol.ShowMessageRequestParams{Type: protocol.MessageTypeInfo, Message: legible(text, maxMessage)}
	for _, label := range labels {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: label})
	}
	if len(text) > maxMessage {
		params.Actions = append(params.Actions, protocol.MessageActionItem{Title: showAll})
	}
	for {
		chosen, err := rpc.ShowMessageRequest.Call(ctx, p.rpc, params)
		if chosen == nil {
			return -1, err
		} else if chosen.Title != showAll {
			return slices.Index(labels, chosen.Title), nil
		} else if err := p.show(ctx, text); err != nil {
			return -1, err
		}
	}
}

// show opens text in a file of a new name, since an editor would not load one that it has open.
func (p *plain) show(ctx context.Context, text string) error {
	dir := filepath.Join(p.server.dataDir, "shown")
	_ = os.RemoveAll(dir)
	path := filepath.Join(dir, fmt.Sprintf("agent-%d.md", time.Now().UnixMilli()))
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		return rpc.Errorf(rpc.CodeStorage, "write the text to show: %w; check the data folder", err)
	}
	if !p.caps.Window.ShowDocument.Support {
		p.say(protocol.MessageTypeInfo, "Open "+path)
		return nil
	}
	_, err := rpc.ShowDocument.Call(ctx, p.rpc, protocol.ShowDocumentParams{URI: uri.File(path), TakeFocus: new(true)})
	return err
}

func (p *plain) showTranscript(ctx context.Context, params rpc.ThreadParams) error {
	transcript, err := p.agent.ThreadExport(ctx, p.caller(), rpc.ExportParams{ThreadID: params.ThreadID})
	if err == nil {
		p.background(func(ctx context.Context) error { return p.show(ctx, transcript.Text) })
	}
	return err
}

// choice is one way to answer an approval.
type choice struct {
	label  string
	params rpc.ResolveParams
}

func choicesFor(a rpc.Approval) (choices []choice) {
	decide := func(label string, decision rpc.Decision, answer string) {
		choices = append(choices, choice{label, rpc.ResolveParams{ApprovalID: a.ID, Decision: decision, Answer: answer}})
	}
	for _, answer := range a.Choices {
		decide(legible(answer, 200), rpc.Approve, answer)
	}
	if a.Kind != rpc.AskQuestion {
		decide("Approve", rpc.Approve, "")
	}
	decide("Reject", rpc.Reject, "")
	return choices
}

func describe(a rpc.Approval) string {
	lines := []string{a.AgentTitle, a.Title, a.Why, a.Detail, a.Diff}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// review is the argument of reviewCommand.
type review struct {
	ThreadID   rpc.ThreadID   `json:"threadId"`
	ApprovalID rpc.ApprovalID `json:"approvalId"`
}

// review opens all that an approval asks, since a code action has room for its title alone.
func (p *plain) review(ctx context.Context, params review) error {
	pending, err := p.agent.ApprovalList(ctx, p.caller(), rpc.ApprovalListParams{ThreadID: params.ThreadID})
	for _, a := range pending.Approvals {
		if a.ID == params.ApprovalID {
			p.background(func(ctx context.Context) error { return p.show(ctx, describe(a)) })
			return nil
		}
	}
	return cmp.Or(err, rpc.Errorf(rpc.CodeApprovalResolved, "the approval has ended; open the code actions again"))
}

// askApprovals opens a dialog for each new approval, and withdraws those that have ended.
func (f *follower) askApprovals(ctx context.Context) error {
	pending, err := f.agent.ApprovalList(ctx, f.caller(), rpc.ApprovalListParams{ThreadID: f.thread})
	for id, withdraw := range f.asking {
		if !slices.ContainsFunc(pending.Approvals, func(a rpc.Approval) bool { return a.ID == id }) {
			withdraw()
			delete(f.asking, id)
		}
	}
	for _, a := range pending.Approvals {
		if f.asking[a.ID] == nil {
			dialog, withdraw := context.WithCancel(ctx)
			f.asking[a.ID] = withdraw
			f.background(func(ctx context.Context) error { return f.askApproval(ctx, dialog, a) })
		}
	}
	return err
}

func (p *plain) askApproval(ctx, dialog context.Context, a rpc.Approval) error {
	choices := choicesFor(a)
	var labels []string
	for _, c := range choices {
		labels = append(labels, c.label)
	}
	chosen, err := p.choose(dialog, describe(a), labels...)
	switch {
	case dialog.Err() != nil:
		return nil
	case errors.Is(err, jsonrpc2.ErrMethodNotFound), err == nil && chosen < 0:
		p.say(protocol.MessageTypeWarning, "Answer from the code actions: "+a.Title)
		return nil
	case err != nil:
		return err
	}
	_, err = p.agent.ApprovalResolve(ctx, p.caller(), choices[chosen].params)
	return err
}

// resolve answers from a code action, which may be for a turn that began before this client did.
func (p *plain) resolve(ctx context.Context, params rpc.ResolveParams) error {
	receipt, err := p.agent.ApprovalResolve(ctx, p.caller(), params)
	if err == nil {
		p.follow(receipt.Approval.ThreadID, receipt.Approval.TurnID, false)
	}
	return err
}
