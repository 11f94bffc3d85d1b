package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// complete teaches the shell the values of those of a command's flags that have a known set.
func (a *app) complete(cmd *cobra.Command) {
	var modes []cobra.Completion
	for _, mode := range client.Modes() {
		modes = append(modes, cobra.CompletionWithDesc(string(mode.ID), mode.Description))
	}
	for name, values := range map[string]cobra.CompletionFunc{
		"thread": a.fromServer(threadCompletions),
		"model":  a.fromServer(modelCompletions),
		"mode":   cobra.FixedCompletions(modes, cobra.ShellCompDirectiveNoFileComp),
		"scope":  cobra.FixedCompletions([]string{"both", "files", "conversation"}, cobra.ShellCompDirectiveNoFileComp),
		"format": cobra.FixedCompletions([]string{"markdown", "archive"}, cobra.ShellCompDirectiveNoFileComp),
	} {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, values) // It fails only for a flag that is missing or has them already.
		}
	}
}

func (a *app) fromServer(list func(context.Context, *client.Conn) ([]cobra.Completion, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (values []cobra.Completion, _ cobra.ShellCompDirective) {
		a.note.terminal = false // A status would land in the line that is being typed.
		err := a.connected(func(ctx context.Context, c *client.Conn, _ []string) (err error) {
			values, err = list(ctx, c)
			return err
		})(cmd, nil)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return values, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func threadCompletions(ctx context.Context, c *client.Conn) (values []cobra.Completion, err error) {
	list, err := rpc.ThreadList.Call(ctx, c, rpc.ThreadListParams{})
	for _, t := range list.Threads {
		values = append(values, cobra.CompletionWithDesc(string(t.ID), brief(t.Title, 60)))
	}
	return values, err
}

func modelCompletions(ctx context.Context, c *client.Conn) (values []cobra.Completion, err error) {
	list, err := rpc.ModelList.Call(ctx, c, rpc.Empty{})
	for _, m := range list.Models {
		values = append(values, oneLine(m.ID))
	}
	return values, err
}
