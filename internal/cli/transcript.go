package cli

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// How many lines of a command's output are shown from its start and from its end.
const headLines, tailLines = 10, 10

// A transcript draws a thread's entries and deltas as they come.
type transcript struct {
	words  *printer // For what the model says.
	doings *printer // For everything else.
	// Show reasoning and all of every tool's output.
	verbose bool

	stream  client.Stream
	calls   []*call    // Those without a result, oldest first.
	heading rpc.CallID // The call whose title heads the latest lines.
}

// A call is a tool call with how much of it has been drawn.
type call struct {
	rpc.ToolCall
	introduced bool   // It was drawn before it ran.
	diff       string // The diff that its approval showed.
	lines      int    // The lines of output that were shown.
	filled     int    // Those that were not blank. The result's text is trimmed.
	partial    string // Output that waits for its line end.
}

func (t *transcript) delta(d rpc.Delta) {
	if !t.stream.Delta(d) {
		return
	}
	switch d.Kind {
	case rpc.DeltaText:
		t.say(d.Text, "")
	case rpc.DeltaReasoning:
		t.say("", d.Text)
	case rpc.DeltaToolOutput:
		t.output(t.call(d.CallID), d.Text)
	}
}

func (t *transcript) say(text, reasoning string) {
	if t.verbose {
		t.doings.text(dim, reasoning)
	}
	if text != "" {
		if t.verbose && reasoning != "" {
			t.doings.endLine()
		}
		t.words.text(plain, text)
		t.heading = ""
	}
}

func (t *transcript) entry(e rpc.Entry) {
	switch {
	case e.Kind == rpc.KindAssistant:
		t.say(t.stream.Rest(e))
		t.words.endLine()
	case e.Kind == rpc.KindUser:
		t.input(e)
	case e.Kind == rpc.KindWarning:
		t.doings.indented(yellow, "! ", e.Text)
	case e.Kind == rpc.KindNote && t.verbose:
		t.doings.indented(dim, "  ", e.Text)
	case e.Call != nil:
		c := &call{ToolCall: *e.Call, introduced: e.Call.Kind == rpc.ToolTask}
		if t.calls = append(t.calls, c); c.introduced {
			t.head(c.ID, c.Title) // Its sub-agent may ask for approval long before it ends.
		}
	case e.Result != nil:
		t.result(*e.Result, e.Text)
	case e.Compaction != nil:
		t.doings.line(dim, "Context reduced from %d to %d tokens.", e.Compaction.TokensBefore, e.Compaction.TokensAfter)
	}
}

func (t *transcript) input(e rpc.Entry) {
	st := bold
	if e.Source != "" && e.Source != rpc.SourceUser {
		st = dim
	}
	t.doings.indented(st, "> ", e.Text)
	for _, part := range e.Attachments {
		t.doings.line(dim, "> [%s]", oneLine(strings.TrimSpace(string(part.Type)+" "+part.Path)))
	}
	t.heading = ""
}

// call finds a call. One that began before the view did, or in a sub-agent, has no title.
func (t *transcript) call(id rpc.CallID) *call {
	if i := slices.IndexFunc(t.calls, func(c *call) bool { return c.ID == id }); i >= 0 {
		return t.calls[i]
	}
	return &call{ToolCall: rpc.ToolCall{ID: id}}
}

func (t *transcript) head(id rpc.CallID, title string) {
	if t.heading != id && title != "" {
		t.doings.line(cyan, "● %s", oneLine(title))
		t.heading = id
	}
}

// output draws the first whole lines of a running command. Its result brings the last ones.
func (t *transcript) output(c *call, text string) {
	if c.Title == "" || c.lines >= headLines && !t.verbose {
		return
	}
	text, c.partial = c.partial+text, ""
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, "\n") {
			c.partial = line[:min(len(line), 4096)]
		} else if c.lines < headLines || t.verbose {
			t.head(c.ID, c.Title)
			t.toolLines(dim, lines(line))
			if c.lines++; strings.TrimSpace(line) != "" {
				c.filled++
			}
		}
	}
}

func (t *transcript) toolLines(st style, all []string) {
	for _, line := range all {
		if runes := []rune(line); len(runes) > 400 && !t.verbose {
			line = string(runes[:400]) + "…"
		}
		t.doings.line(st, "  │ %s", line)
	}
}

// foreseen reports whether a call went as was shown or decided.
func (c *call) foreseen(r rpc.ToolResult) bool {
	if r.Status == rpc.CallRejected {
		return c.Kind != rpc.ToolTask
	}
	return r.Status == rpc.CallCompleted && c.Kind != rpc.ToolExecute && r.Diff == c.diff && (r.Diff != "" || len(r.Changes) == 0)
}

func (t *transcript) result(r rpc.ToolResult, text string) {
	c := t.call(r.CallID)
	t.calls = slices.DeleteFunc(t.calls, func(other *call) bool { return other == c })
	if c.introduced && !t.verbose && c.foreseen(r) {
		return
	}
	t.head(c.ID, c.Title)
	switch {
	case r.Status == rpc.CallRejected || r.Status == rpc.CallCancelled:
		t.doings.line(yellow, "  %s", r.Status)
		if t.verbose {
			t.toolLines(dim, lines(text))
		}
	case r.Status == rpc.CallUnknown:
		t.doings.line(red, "  outcome unknown: the server stopped while this ran")
	case c.Kind == rpc.ToolExecute || t.verbose:
		t.rest(c, text, r.Status == rpc.CallFailed)
	case r.Status == rpc.CallFailed:
		t.doings.indented(red, "  ", text)
	}
	if r.Name == "todo" && r.Status == rpc.CallCompleted {
		t.todos(c.Arguments)
	}
	if r.Diff != "" && r.Diff != c.diff {
		t.doings.diff("  ", hunks(r.Diff))
	}
	t.changes(r)
}

// rest draws the part of a call's output that did not stream.
func (t *transcript) rest(c *call, text string, failed bool) {
	all, keep := lines(text), 0
	if failed {
		keep = 1 // The last line says why.
	}
	for skip := c.filled; skip > 0 && len(all) > keep; all = all[1:] {
		if strings.TrimSpace(all[0]) != "" {
			skip--
		}
	}
	head := max(headLines-c.lines, 0)
	if hidden := len(all) - head - tailLines; hidden > 1 && !t.verbose {
		all = slices.Concat(all[:head], []string{"… " + client.Count(hidden, "more line")}, all[head+hidden:])
	}
	t.toolLines(dim, all)
}

// changes names the files that a call changed, unless its diff has.
func (t *transcript) changes(r rpc.ToolResult) {
	if r.Diff != "" {
		return
	}
	slices.SortFunc(r.Changes, func(a, b rpc.FileEvent) int { return strings.Compare(a.Path, b.Path) })
	shown := r.Changes[:min(len(r.Changes), headLines)]
	for _, change := range shown {
		t.doings.line(yellow, "  %s %s", change.Kind, oneLine(change.Path))
	}
	if more := max(r.ChangeCount, len(r.Changes)) - len(shown); more > 0 {
		t.doings.line(yellow, "  and %s", client.Count(more, "more file"))
	}
}

// todos draws the model's list.
func (t *transcript) todos(arguments string) {
	var args struct {
		Todos []rpc.Todo `json:"todos"`
	}
	_ = json.Unmarshal([]byte(arguments), &args) // The call has succeeded with them.
	marks := map[rpc.TodoStatus]string{rpc.TodoPending: " ", rpc.TodoInProgress: ">", rpc.TodoCompleted: "x"}
	for _, todo := range args.Todos {
		t.doings.line(dim, "  [%s] %s", marks[todo.Status], oneLine(todo.Text))
	}
}

// hunks returns a diff without the lines that name its file.
func hunks(diff string) string {
	if at := strings.Index(diff, "\n@@"); at >= 0 && strings.HasPrefix(diff, "---") {
		return diff[at+1:]
	}
	return diff
}
