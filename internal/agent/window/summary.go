package window

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/rpc"
)

//go:embed summary.md
var summaryPrompt string

// Summarise asks the model for the next rolling summary, in as many pieces as its window needs.
func (c Cut) Summarise(ctx context.Context, client *model.Client) (summary string, usage rpc.Usage, err error) {
	summary = c.summary
	for _, piece := range c.pieces() {
		text := fmt.Sprintf("<summary>\n%s\n</summary>\n\n<transcript>\n%s</transcript>\n\nWrite the new summary in at most %d words.",
			summary, piece, c.summaryTokens/2)
		reply, err := client.Stream(ctx, model.Request{
			System:      summaryPrompt,
			Messages:    []*model.Message{{Role: model.User, Text: text}},
			InputTokens: (len(summaryPrompt) + len(text)) / BytesPerToken,
		}, model.Observer{})
		usage = usage.Add(reply.Usage)
		summary = strings.TrimSpace(reply.Text)
		if err != nil {
			return "", usage, err
		} else if summary == "" {
			return "", usage, errors.New("the model wrote an empty summary")
		}
		summary = tool.Shorten(summary, c.summaryTokens*BytesPerToken)
	}
	return summary, usage, nil
}

// Digest stands in for a summary when the model cannot write one: the old
// summary, the start of each request and reply since, and the name and path of
// each call. It quotes no file, since an export could not tell a private one.
func (c Cut) Digest() string {
	var b strings.Builder
	b.WriteString(c.summary + "\n")
	for _, it := range c.folded {
		for _, r := range it.entries {
			if r.Call != nil {
				fmt.Fprintf(&b, "[call] %s %s\n", r.Call.Name, r.Call.Path)
			} else {
				fmt.Fprintf(&b, "[%s] %s\n", it.Role, tool.Shorten(r.Text, 300))
			}
		}
	}
	return tool.Shorten(strings.TrimSpace(b.String()), c.summaryTokens*BytesPerToken)
}

func (c Cut) pieces() (pieces []string) {
	limit := max(c.window/2-c.summaryTokens, 500) * BytesPerToken
	var b strings.Builder
	for _, it := range c.folded {
		text := tool.Shorten(transcribe(it.Message, limit), limit)
		if b.Len()+len(text) > limit && b.Len() > 0 {
			pieces = append(pieces, b.String())
			b.Reset()
		}
		b.WriteString(text)
	}
	return append(pieces, b.String())
}

// transcribe bounds what people and the model said by words, and tools' input and output more tightly.
func transcribe(m *model.Message, words int) string {
	const data = 2000
	if m.Role == model.Result {
		words = data
	}
	var b strings.Builder
	if m.Text != "" {
		fmt.Fprintf(&b, "[%s] %s\n", m.Role, tool.Shorten(m.Text, words))
	}
	for _, call := range m.Calls {
		fmt.Fprintf(&b, "[call] %s %s\n", call.Name, tool.Shorten(call.Arguments, data))
	}
	return b.String()
}
