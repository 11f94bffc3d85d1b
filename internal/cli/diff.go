package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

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
