package acp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// The kinds of text chunk.
const (
	userChunk    = "user_message_chunk"
	agentChunk   = "agent_message_chunk"
	thoughtChunk = "agent_thought_chunk"
)

// ACP replaces a call's content where rpc appends to it. So that the cost stays
// linear, a running command shows only the end of its output, and only so often.
const (
	liveOutput   = 4 << 10
	liveInterval = 100 * time.Millisecond
)

// A view turns a thread's entries and deltas into session updates. The caller flushes them.
type view struct {
	out     *output
	session sdk.SessionId
	path    func(string) string

	stream client.Stream
	seq    uint64               // The last entry that was replayed.
	calls  map[rpc.CallID]*call // Those without a result.
}

type call struct {
	rpc.ToolCall
	output  string
	shownAt time.Time
}

func (v *view) send(update sdk.SessionUpdate) { v.out.update(v.session, update) }

func (v *view) text(kind, text string) {
	for text != "" {
		end := min(len(text), maxText)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		v.out.update(v.session, chunk{kind, textBlock{"text", text[:end]}})
		text = text[end:]
	}
}

func (v *view) words(text, reasoning string) {
	v.text(thoughtChunk, reasoning)
	v.text(agentChunk, text)
}

// aside says something that is not the model's, as a paragraph of its own.
func (v *view) aside(text string) { v.text(agentChunk, "\n\n"+text+"\n\n") }

func (v *view) replay(e rpc.Entry) {
	v.entry(e)
	v.seq = e.Seq
}

// catchUp follows a replay with the thread's present state.
func (v *view) catchUp(page rpc.ThreadReadResult) {
	v.words(v.stream.Join(page))
	v.thread(rpc.Thread{}, page.Thread)
	if page.Unreadable > 0 {
		v.aside("Left out " + client.Count(page.Unreadable, "damaged record") + ": run `agent-lsp doctor`.")
	}
	if status := page.Thread.Status; status == rpc.ThreadWaiting || status == rpc.ThreadInterrupted {
		v.aside("The last turn has not finished. Send /resume to take it up.")
	}
}

func (v *view) delta(d rpc.Delta) {
	if !v.stream.Delta(d) {
		return
	}
	switch c := v.calls[d.CallID]; {
	case d.Kind == rpc.DeltaText:
		v.text(agentChunk, d.Text)
	case d.Kind == rpc.DeltaReasoning:
		v.text(thoughtChunk, d.Text)
	case c != nil:
		c.output += d.Text
		c.output = c.output[max(0, len(c.output)-liveOutput):]
		if time.Since(c.shownAt) >= liveInterval {
			c.shownAt = time.Now()
			v.updateCall(c.ID, sdk.ToolCallStatusInProgress, literal(strings.ToValidUTF8(c.output, "")))
		}
	}
}

func (v *view) retrying(p rpc.RetryingParams) {
	v.stream.Drop()
	v.aside(fmt.Sprintf("Trying again in %.1f s: %s", float64(p.WaitMs)/1000, code(p.Reason)))
}

func (v *view) entry(e rpc.Entry) {
	switch {
	case e.Seq <= v.seq:
	case e.Kind == rpc.KindAssistant:
		v.words(v.stream.Rest(e))
	case e.Kind == rpc.KindUser && cmp.Or(e.Source, rpc.SourceUser) == rpc.SourceUser:
		shown := []string{e.Text}
		for _, part := range e.Attachments {
			shown = append(shown, "["+cmp.Or(part.Path, string(part.Type))+"]")
		}
		v.text(userChunk, strings.Join(shown, " "))
	case e.Kind == rpc.KindWarning:
		v.aside(e.Text)
	case e.Call != nil:
		v.start(*e.Call)
	case e.Result != nil:
		v.finish(*e.Result, e.Text)
	case e.Compaction != nil:
		v.aside(fmt.Sprintf("Context reduced from %d to %d tokens.", e.Compaction.TokensBefore, e.Compaction.TokensAfter))
	case e.End != nil:
		v.stream.Drop()
	}
}

func (v *view) start(c rpc.ToolCall) {
	v.calls[c.ID] = &call{ToolCall: c}
	update := toolCall{Update: "tool_call", ID: c.ID, Title: c.Title, Kind: toolKind(c.Kind), Status: sdk.ToolCallStatusPending}
	if arguments := jsontext.Value(c.Arguments); len(arguments) <= maxText && arguments.IsValid() {
		update.RawInput = arguments
	}
	if c.Path != "" {
		update.Locations = []location{{Path: v.path(c.Path)}}
	}
	v.out.update(v.session, update)
}

func toolKind(kind rpc.ToolKind) sdk.ToolKind {
	if kind == rpc.ToolTask {
		return sdk.ToolKindThink
	}
	return sdk.ToolKind(cmp.Or(kind, rpc.ToolOther))
}

func (v *view) finish(r rpc.ToolResult, text string) {
	c := v.calls[r.CallID]
	if c == nil {
		return
	}
	delete(v.calls, r.CallID)
	update := toolCall{Update: "tool_call_update", ID: c.ID, Status: sdk.ToolCallStatusFailed, Content: literal(text)}
	if r.Status == rpc.CallCompleted {
		update.Status = sdk.ToolCallStatusCompleted
	}
	created := len(r.Changes) == 1 && r.Changes[0].Kind == rpc.Created
	diffs, line := hunks(v.path(c.Path), r.Diff, created)
	if len(diffs) > 0 {
		update.Content = diffs
	}
	for _, change := range r.Changes {
		if change.Kind != rpc.Deleted {
			update.Locations = append(update.Locations, location{v.path(change.Path), line})
		}
	}
	v.out.update(v.session, update)
}

func (v *view) updateCall(id rpc.CallID, status sdk.ToolCallStatus, shown []content) {
	v.out.update(v.session, toolCall{Update: "tool_call_update", ID: id, Status: status, Content: shown})
}

// approval keeps a call's status right. A sub-agent's call appears only if it asks, and ends with its answer.
func (v *view) approval(a rpc.Approval) {
	_, own := v.calls[a.CallID]
	switch {
	case own && a.Status == rpc.ApprovalApproved:
		v.updateCall(a.CallID, sdk.ToolCallStatusInProgress, nil)
	case a.AgentID == "":
	case a.Status == rpc.ApprovalPending:
		v.out.update(v.session, toolCall{Update: "tool_call", ID: a.CallID, Title: title(a), Status: sdk.ToolCallStatusPending})
	case a.Status == rpc.ApprovalApproved:
		v.updateCall(a.CallID, sdk.ToolCallStatusCompleted, nil)
	default:
		v.updateCall(a.CallID, sdk.ToolCallStatusFailed, nil)
	}
}

// thread sends the title, the plan and the usage, where they have changed.
func (v *view) thread(was, now rpc.Thread) {
	if now.Title != was.Title {
		v.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(now.Title)}})
	}
	if !slices.Equal(now.Todos, was.Todos) {
		entries := []sdk.PlanEntry{}
		for _, todo := range now.Todos {
			entries = append(entries, sdk.PlanEntry{Content: todo.Text, Status: sdk.PlanEntryStatus(todo.Status), Priority: sdk.PlanEntryPriorityMedium})
		}
		v.send(sdk.UpdatePlan(entries...))
	}
	if now.ContextWindow > 0 && (now.ContextTokens != was.ContextTokens || now.Usage.Cost != was.Usage.Cost) {
		usage := &sdk.SessionUsageUpdate{Used: int64(now.ContextTokens), Size: int64(now.ContextWindow)}
		if now.Usage.Cost > 0 {
			usage.Cost = &sdk.Cost{Amount: now.Usage.Cost, Currency: "USD"}
		}
		v.send(sdk.SessionUpdate{UsageUpdate: usage})
	}
}
