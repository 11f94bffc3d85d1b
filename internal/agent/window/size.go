package window

import (
	"fmt"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// BytesPerToken is the rate for estimates, which the provider's counts then correct.
const BytesPerToken = 4

const (
	messageTokens = 4
	imageTokens   = 1600
	trimmedBytes  = 600
)

// Budget describes the room for a thread's messages.
type Budget struct {
	Model         string
	Window        int
	System, Tools int // Tokens that every request carries.
	MaxOutput     int
	MaxMessages   int // 0 is no limit.
}

// NewBudget returns the budget of requests with this system prompt and these tools.
func NewBudget(info rpc.Model, system string, tools []model.Tool, maxMessages int) Budget {
	b := Budget{Model: info.ID, Window: info.Window, System: len(system) / BytesPerToken, MaxOutput: info.MaxOutput, MaxMessages: maxMessages}
	for _, t := range tools {
		b.Tools += (len(t.Name) + len(t.Description) + len(t.Schema)) / BytesPerToken
	}
	return b
}

func (b Budget) fixed() int { return b.System + b.Tools }

// threshold is the size past which a request leaves too little room for its reply and the results that follow.
func (b Budget) threshold() int {
	return b.Window - max(b.Window/8, min(b.MaxOutput, 32_000, b.Window/5))
}

// Fits reports whether a request of this size, though past the threshold, still leaves room for a reply.
func (b Budget) Fits(tokens int) bool { return tokens+min(b.MaxOutput, b.Window/10) < b.Window*97/100 }

// room is what messages may take below the threshold.
func (b Budget) room() int { return max(b.threshold()-b.fixed(), (b.Window-b.fixed())/2, 0) }

func tokens(m *model.Message) int {
	n := len(m.Text)
	for _, call := range m.Calls {
		n += len(call.Name) + len(call.Arguments)
	}
	return messageTokens + n/BytesPerToken + imageTokens*len(m.Images)
}

func estimate(items []item) (n int) {
	for _, it := range items {
		n += tokens(it.Message)
	}
	return n
}

// Tokens returns the size of the next request: the provider's last count plus
// an estimate of what came since. A count under half the estimate is not
// believed: some servers cut their input silently, or leave out what they had cached.
func (w *Window) Tokens(b Budget) int {
	counted, since := b.fixed()+estimate(w.items[:w.reportedAt]), estimate(w.items[w.reportedAt:])
	if w.reported > counted/2 {
		counted = w.reported
	}
	return counted + since
}

// scale is the ratio of the messages' real size to their estimate.
func (w *Window) scale(b Budget) float64 {
	return max(0.5, float64(w.Tokens(b)-b.fixed())/float64(max(estimate(w.items), 1)))
}

func trimmed(m *model.Message) *model.Message {
	if len(m.Text) <= trimmedBytes && len(m.Images) == 0 {
		return m
	}
	text := tool.Shorten(m.Text, trimmedBytes-100) + "\n[Shortened to save room. Repeat the call, or use search_history, if you need it.]"
	return &model.Message{Role: m.Role, CallID: m.CallID, IsError: m.IsError, Text: text}
}

// Breakdown says what fills the window.
func (w *Window) Breakdown(b Budget) rpc.ContextResult {
	var summary, user, assistant, calls, results int
	for _, it := range w.items {
		switch n := tokens(it.Message); {
		case it.seq == 0:
			summary += n
		case it.Role == model.User:
			user += n
		case it.Role == model.Result:
			results += n
		default:
			words := len(it.Text) / BytesPerToken
			assistant, calls = assistant+words, calls+n-words
		}
	}
	parts := []rpc.ContextPart{
		{Name: "system prompt", Tokens: b.System}, {Name: "tools", Tokens: b.Tools}, {Name: "summary", Tokens: summary},
		{Name: "user messages", Tokens: user}, {Name: "replies", Tokens: assistant},
		{Name: "tool calls", Tokens: calls}, {Name: "tool results", Tokens: results},
	}
	total, guess := w.Tokens(b), max(b.fixed()+estimate(w.items), 1)
	for i := range parts {
		parts[i].Tokens = parts[i].Tokens * total / guess
	}
	return rpc.ContextResult{Window: b.Window, Tokens: total, Messages: len(w.items), Parts: parts, Summary: w.summary}
}

// Overflow is the failure of a turn whose request cannot be made to fit.
func (w *Window) Overflow(b Budget) *rpc.Failure {
	all := w.Breakdown(b)
	var parts []string
	for _, part := range all.Parts {
		if part.Tokens > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", part.Name, part.Tokens))
		}
	}
	return &rpc.Failure{Code: rpc.FailContextLimit, Message: fmt.Sprintf(
		"the request of about %d tokens (%s) does not fit the model's window of %d, and compaction cannot shrink it; "+
			"shorten the message or the instructions, turn off MCP servers, or %s",
		all.Tokens, strings.Join(parts, ", "), b.Window, model.WindowAdvice(b.Model))}
}

// Hopeless reports whether the next request is sure not to fit. Sending it
// anyway would let some servers cut it silently.
func (w *Window) Hopeless(b Budget) bool {
	return min(w.Tokens(b), b.fixed()+estimate(w.items)) > b.Window
}
