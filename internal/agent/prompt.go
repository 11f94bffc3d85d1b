package agent

import (
	"context"
	_ "embed"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/guide"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/thread"
	"github.com/agent-lsp/agent-lsp/internal/tool"
	"github.com/agent-lsp/agent-lsp/rpc"
)

var (
	//go:embed system.md
	systemText string
	//go:embed subagent.md
	subAgentText string
	//go:embed title.md
	titleText string
)

// systemPrompt changes within a thread only when the user edits their
// instructions, so that the provider's cache of the conversation holds.
func (a *Agent) systemPrompt(s *thread.State, cfg *config.Config) string {
	parts := []string{systemText, fmt.Sprintf(
		"# Environment\n\nWorkspace, where relative paths and commands start: %s\nSystem: %s\nThis conversation began on %s.\n",
		a.ws.Root(), runtime.GOOS, time.UnixMilli(s.CreatedAt).Format(time.DateOnly))}
	if instructions := guide.Instructions(a.ws, cfg); instructions != "" {
		parts = append(parts, instructions)
	}
	if s.Parent != "" {
		parts = append(parts, subAgentText)
	}
	return strings.Join(parts, "\n")
}

const titleTimeout = 30 * time.Second

// nameLater asks a small model for a better title than the prompt, once, after the thread's first turn.
func (a *Agent) nameLater(s *thread.State, turn rpc.TurnID, cfg *config.Config) {
	if s.TitleBy != thread.ByPrompt {
		return
	}
	a.chore("name a thread", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, titleTimeout)
		defer cancel()
		first, err := a.journal.Marks(s.Path, thread.Forward, 1)
		small := model.Small(cfg, s.Model)
		if err != nil || len(first) == 0 || first[0].ID != turn || small == "" {
			return err
		}
		title, err := a.askTitle(ctx, cfg, small, turn)
		if err != nil {
			return err
		}
		return a.journal.Update(s.ID, func(t *thread.Thread) error { t.Name(title, thread.ByModel); return nil })
	})
}

func (a *Agent) askTitle(ctx context.Context, cfg *config.Config, small string, turn rpc.TurnID) (string, error) {
	prompt, err := a.journal.Entry(turn)
	if err != nil {
		return "", err
	}
	client, err := model.Open(ctx, cfg, small)
	if err != nil {
		return "", err
	}
	reply, err := client.Stream(ctx, model.Request{
		System: titleText, Effort: "none", MaxTokens: 1000,
		Messages: []*model.Message{{Role: model.User, Text: "<message>\n" + tool.Shorten(prompt.Text, 2000) + "\n</message>"}},
	}, model.Observer{})
	return strings.Trim(thread.OneLine(reply.Text, thread.MaxTitle), "\"'`#* \n"), err
}
