package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

type diffFlags struct {
	thread, turn, from, to string
	stat, json             bool
}

func (a *app) diffCommand() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff [path...]",
		Short: "Show what the agent changed",
		Long: `Shows the changes of a thread, those made by its commands included; by default
the latest thread's. With --from, shows everyone's changes since a checkpoint.`,
		Example: `  agent-lsp diff
  agent-lsp diff --turn last --stat
  agent-lsp diff --turn 2 src/
  agent-lsp diff --from before-refactor`,
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error { return a.diff(ctx, c, flags, args) }),
	}
	set := cmd.Flags()
	set.StringVarP(&flags.thread, "thread", "t", "", threadUsage)
	set.StringVar(&flags.turn, "turn", "", "one turn alone: its `number`, or last")
	set.StringVar(&flags.from, "from", "", "start at this `checkpoint`")
	set.StringVar(&flags.to, "to", "", "end at this `checkpoint` (default: now)")
	set.BoolVar(&flags.stat, "stat", false, "list the files with their counts of lines")
	set.BoolVar(&flags.json, "json", false, jsonUsage)
	cmd.MarkFlagsMutuallyExclusive("from", "thread")
	cmd.MarkFlagsMutuallyExclusive("from", "turn")
	a.complete(cmd)
	return cmd
}

func (a *app) diff(ctx context.Context, c *client.Conn, flags diffFlags, paths []string) error {
	params, err := flags.params(ctx, c)
	if err != nil {
		return err
	}
	params.Paths = a.wirePaths(c, paths)
	result, err := rpc.CheckpointDiff.Call(ctx, c, params)
	switch {
	case err != nil:
		return err
	case flags.json:
		return a.out.json(result)
	case len(result.Files) == 0:
		a.note.line(plain, "No changes.")
	case flags.stat:
		rows := [][]string{{"CHANGE", "LINES", "PATH"}}
		for _, f := range result.Files {
			rows = append(rows, []string{string(f.Kind), fmt.Sprintf("+%d -%d", f.Added, f.Removed), noted(f)})
		}
		a.out.table(rows)
	default:
		for _, f := range result.Files {
			if f.Note != "" || f.Diff == "" {
				a.out.line(bold, "%s %s", f.Kind, oneLine(noted(f)))
			}
			a.out.diff("", f.Diff)
		}
	}
	return nil
}

func noted(f rpc.FileDiff) string {
	if f.Note == "" {
		return f.Path
	}
	return f.Path + " (" + f.Note + ")"
}

func (flags diffFlags) params(ctx context.Context, c *client.Conn) (rpc.DiffParams, error) {
	if flags.from != "" {
		return rpc.DiffParams{From: flags.from, To: flags.to}, nil
	}
	if flags.to != "" {
		return rpc.DiffParams{}, usagef("--to needs --from")
	}
	thread, err := findThread(ctx, c, flags.thread)
	if err != nil || flags.turn == "" {
		return rpc.DiffParams{ThreadID: thread.ID}, err
	}
	turn, err := findTurn(ctx, c, thread.ID, flags.turn)
	return rpc.DiffParams{ThreadID: thread.ID, TurnID: turn.TurnID}, err
}

func (a *app) historyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "history PATH",
		Short:   "Show who changed a file, and in which turn",
		Example: "  agent-lsp history src/main.go",
		Args:    cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			history, err := rpc.CheckpointHistory.Call(ctx, c, rpc.HistoryParams{Path: a.wirePaths(c, args)[0], Limit: 1000})
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.out.json(history)
			case len(history.Changes) == 0:
				a.note.line(plain, "No change to %s has been recorded.", oneLine(args[0]))
				return nil
			}
			rows := [][]string{{"WHEN", "CHANGE", "THREAD", "TURN", "BY"}}
			for _, change := range history.Changes {
				rows = append(rows, []string{when(change.Time), string(change.Kind), string(change.ThreadID), string(change.TurnID), author(change)})
			}
			a.out.table(rows)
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
	a.out.table(rows)
	return nil
}
