package export

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Markdown renders scrubbed entries. What tools wrote stays inside fences.
func Markdown(title string, entries []*thread.Record) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n", cmp.Or(title, "Untitled thread"))
	calls, speaker := map[rpc.CallID]*rpc.ToolCall{}, ""
	speak := func(who string) {
		if who != speaker || who == "User" {
			fmt.Fprintf(&b, "\n## %s\n", who)
		}
		speaker = who
	}
	for _, r := range entries {
		switch {
		case r.Kind == rpc.KindUser && (r.Source == rpc.SourceJob || r.Source == rpc.SourceTask):
			b.WriteString("\nA background " + string(r.Source) + " ended:\n" + fence("", r.Text))
		case r.Kind == rpc.KindUser:
			speak("User")
			b.WriteString("\n" + r.Text + "\n")
			for _, part := range r.Attachments {
				b.WriteString("\nAttached: " + code(cmp.Or(part.Path, "an image")) + "\n")
			}
		case r.Kind == rpc.KindAssistant && r.Text != "":
			speak("Agent")
			b.WriteString("\n" + r.Text + "\n")
		case r.Call != nil:
			calls[r.ID] = r.Call
		case r.Result != nil && calls[r.Result.CallID] != nil:
			speak("Agent")
			b.WriteString(toolUse(calls[r.Result.CallID], r))
		case r.Compaction != nil:
			fmt.Fprintf(&b, "\n*The context was compacted here (%s).*\n", r.Compaction.Trigger)
		case r.End != nil && r.End.Failure != nil:
			b.WriteString("\n*The turn failed:* " + code(r.End.Failure.Message) + "\n")
		case r.End != nil && r.End.Status == rpc.StatusCancelled:
			b.WriteString("\n*The turn was cancelled.*\n")
		}
	}
	return b.String()
}

func toolUse(call *rpc.ToolCall, r *thread.Record) string {
	head := fmt.Sprintf("\n%s (%s)\n", code(call.Title), r.Result.Status)
	if r.Result.Diff != "" {
		return head + fence("diff", r.Result.Diff)
	}
	return head + fence("", r.Text)
}

// ticks returns at least n backticks, more than text has in a row.
func ticks(text string, n int) string {
	run := 0
	for _, c := range []byte(text) {
		run++
		if c != '`' {
			run = 0
		}
		n = max(n, run+1)
	}
	return strings.Repeat("`", n)
}

func fence(language, text string) string {
	mark := ticks(text, 3)
	return "\n" + mark + language + "\n" + strings.TrimRight(text, "\n") + "\n" + mark + "\n"
}

func code(text string) string {
	mark := ticks(text, 1)
	text = strings.ReplaceAll(text, "\n", " ")
	if len(mark) > 1 {
		text = " " + text + " "
	}
	return mark + text + mark
}
