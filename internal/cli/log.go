package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const threadUsage = "the thread with this `id`, or the start of it (default: the latest)"

func (a *app) logCommand() *cobra.Command {
	var name string
	var turns, verbose, asJSON bool
	cmd := &cobra.Command{
		Use:   "log [thread]",
		Short: "Show a thread's conversation",
		Long:  "Shows a thread's current branch; by default the latest thread's. Its turn numbers are those that diff and rewind take.",
		Example: `  agent-lsp log
  agent-lsp log --turns
  agent-lsp log --verbose | less`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.fromServer(threadCompletions),
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			thread, err := findThread(ctx, c, cmp.Or(first(args), name))
			if err != nil {
				return err
			}
			if turns {
				return a.turns(ctx, c, thread, asJSON)
			}
			if asJSON {
				return a.logJSON(ctx, c, thread)
			}
			return a.log(ctx, c, thread, verbose)
		}),
	}
	cmd.Flags().StringVarP(&name, "thread", "t", "", threadUsage)
	cmd.Flags().BoolVar(&turns, "turns", false, "list the turns, one a line")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show reasoning and all tool output")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	a.complete(cmd)
	return cmd
}

func (a *app) log(ctx context.Context, c *client.Conn, thread rpc.Thread, verbose bool) error {
	a.out.line(bold, "%s", oneLine(cmp.Or(thread.Title, "(empty)")))
	a.out.line(dim, "Thread %s · %s · %s mode · %s", thread.ID, oneLine(cmp.Or(thread.Model, "no model")), thread.Mode, spent(thread.Usage))
	view, number := transcript{words: a.out, doings: a.out, verbose: verbose}, 0
	last, err := c.Transcript(ctx, thread.ID, func(page rpc.ThreadReadResult) {
		for _, e := range page.Entries {
			if e.Kind == rpc.KindUser && e.ID == e.TurnID {
				number++
				a.out.line(dim, "\nTurn %d · %s", number, when(e.Time))
			}
			view.entry(e)
			if e.End != nil && e.End.Failure != nil {
				a.out.line(red, "Failed: %s", e.End.Failure.Message)
			} else if e.End != nil && e.End.Status == rpc.StatusCancelled {
				a.out.line(yellow, "Cancelled.")
			}
		}
	})
	a.damaged(last.Unreadable, "record")
	if status := last.Thread.Status; err == nil && status != rpc.ThreadIdle {
		a.out.line(yellow, "This turn is %s. To take it up: agent-lsp run --thread %s", status, thread.ID)
	}
	return err
}

func (a *app) logJSON(ctx context.Context, c *client.Conn, thread rpc.Thread) error {
	var all []rpc.Entry
	last, err := c.Transcript(ctx, thread.ID, func(page rpc.ThreadReadResult) { all = append(all, page.Entries...) })
	if err != nil {
		return err
	}
	last.Entries = all
	return a.out.json(last)
}

func (a *app) turns(ctx context.Context, c *client.Conn, thread rpc.Thread, asJSON bool) error {
	turns, err := c.Checkpoints(ctx, thread.ID, 0)
	if err != nil {
		return err
	}
	if asJSON {
		return a.out.json(rpc.CheckpointListResult{Checkpoints: turns})
	}
	slices.Reverse(turns)
	rows := [][]string{{"TURN", "STARTED", "FILES", "PROMPT"}}
	for i, turn := range turns {
		rows = append(rows, []string{strconv.Itoa(i + 1), when(turn.Time), strconv.Itoa(turn.Files), brief(turn.Label, 80)})
	}
	a.list(rows, "The thread has no turns.")
	return nil
}
