package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func (a *app) historyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "history PATH",
		Short:   "Show who changed a file, and in which turn",
		Example: "  agent-lsp history src/main.go",
		Args:    cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			history, err := rpc.CheckpointHistory.Call(ctx, c, rpc.HistoryParams{Path: a.wirePaths(c, args)[0], Limit: client.MaxPage})
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.out.json(history)
			}
			rows := [][]string{{"WHEN", "CHANGE", "THREAD", "TURN", "BY"}}
			for _, change := range history.Changes {
				rows = append(rows, []string{when(change.Time), string(change.Kind), string(change.ThreadID), string(change.TurnID), author(change)})
			}
			a.list(rows, "No change to a file at "+oneLine(args[0])+" has been recorded.")
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	return cmd
}

func author(change rpc.PathChange) string {
	by := strings.TrimSuffix(string(change.Author)+": "+brief(change.Title, 60), ": ")
	if change.Uncertain {
		by += " (uncertain)"
	}
	return by
}

func (a *app) checkpointCommand() *cobra.Command {
	var list bool
	cmd := &cobra.Command{
		Use:   "checkpoint [label]",
		Short: "Name the workspace's present state, to compare with or return to",
		Long:  "Names the workspace's present state. Every turn makes a checkpoint of its own, so this is for points between them.",
		Example: `  agent-lsp checkpoint before-refactor
  agent-lsp checkpoint --list
  agent-lsp rewind --checkpoint before-refactor`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			if list {
				return a.checkpoints(ctx, c)
			}
			made, err := rpc.CheckpointCreate.Call(ctx, c, rpc.CheckpointCreateParams{Label: first(args)})
			if err != nil {
				return err
			}
			did := "Made checkpoint"
			if made.Skipped {
				did = "Nothing has changed since checkpoint"
			}
			name, _ := syntax.Quote(cmp.Or(first(args), made.CheckpointID), syntax.LangBash) // Only a NUL fails, and no argument holds one.
			a.out.line(plain, "%s %s. To return here: agent-lsp rewind --checkpoint %s", did, made.CheckpointID, name)
			return nil
		}),
	}
	cmd.Flags().BoolVarP(&list, "list", "l", false, "list the checkpoints")
	return cmd
}

func (a *app) checkpoints(ctx context.Context, c *client.Conn) error {
	all, err := c.Checkpoints(ctx, "", 0)
	if err != nil {
		return err
	}
	rows := [][]string{{"ID", "MADE", "KIND", "LABEL"}}
	for _, checkpoint := range all {
		rows = append(rows, []string{checkpoint.ID, when(checkpoint.Time), string(checkpoint.Kind), brief(checkpoint.Label, 80)})
	}
	a.list(rows, "No checkpoint has been named. To list a thread's turns: agent-lsp log --turns")
	return nil
}
