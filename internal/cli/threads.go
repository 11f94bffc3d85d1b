package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const jsonUsage = "print the result as JSON"

func (a *app) threadsCommand() *cobra.Command {
	var params rpc.ThreadListParams
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "threads [text]",
		Short: "List and search threads, and rename, fork, archive or delete one",
		Long:  "Lists this workspace's threads, the latest first. Text is looked for in titles and messages.",
		Example: `  agent-lsp threads
  agent-lsp threads flaky test
  agent-lsp threads --archived`,
		Args: cobra.ArbitraryArgs,
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			params.Query = cmp.Or(params.Query, strings.Join(args, " "))
			return a.threads(ctx, c, params, asJSON)
		}),
	}
	cmd.Flags().StringVarP(&params.Query, "search", "s", "", "the `text` to look for, even if it is the name of a command below")
	cmd.Flags().BoolVar(&params.Archived, "archived", false, "list the archived threads")
	cmd.Flags().IntVarP(&params.Limit, "limit", "n", 50, "list at most this many; 0 lists all")
	cmd.Flags().BoolVar(&asJSON, "json", false, jsonUsage)
	cmd.AddCommand(
		a.threadCommand("rename THREAD TITLE", "Give a thread a title", cobra.MinimumNArgs(2), a.rename),
		a.threadCommand("fork THREAD", "Start a new thread from this one's history", cobra.ExactArgs(1), a.fork),
		a.threadCommand("compact THREAD", "Fold a thread's older turns into a summary", cobra.ExactArgs(1), a.compact),
		a.threadCommand("archive THREAD", "Take a thread off the list", cobra.ExactArgs(1), a.archive(true, "Archived")),
		a.threadCommand("unarchive THREAD", "Put a thread back on the list", cobra.ExactArgs(1), a.archive(false, "Unarchived")),
		a.deleteCommand(),
	)
	return cmd
}

func (a *app) threads(ctx context.Context, c *client.Conn, params rpc.ThreadListParams, asJSON bool) error {
	if params.Limit < 0 {
		return usagef("--limit cannot be negative")
	}
	threads, unreadable, err := listThreads(ctx, c, params)
	if err != nil {
		return err
	}
	a.damaged(unreadable, "thread")
	if asJSON {
		return a.out.json(rpc.ThreadListResult{Threads: threads, Unreadable: unreadable})
	}
	if len(threads) == 0 {
		a.note.line(plain, "No %s in %s.", sought(params), oneLine(c.Root))
		return nil
	}
	rows := [][]string{{"ID", "UPDATED", "STATUS", "TITLE"}}
	for _, t := range threads {
		rows = append(rows, []string{string(t.ID), when(t.UpdatedAt), string(t.Status), brief(cmp.Or(t.Title, "(empty)"), 80)})
	}
	a.out.table(rows)
	if len(threads) == params.Limit {
		a.note.line(dim, "These are the latest %d; --limit 0 lists all.", params.Limit)
	}
	return nil
}

func sought(params rpc.ThreadListParams) string {
	what := "threads"
	if params.Archived {
		what = "archived threads"
	}
	if params.Query != "" {
		what += fmt.Sprintf(" with the text %q", params.Query)
	}
	return what
}

func (a *app) damaged(count int, noun string) {
	if count > 0 {
		a.note.line(yellow, "Left out %s: run agent-lsp doctor.", client.Count(count, "damaged "+noun))
	}
}

type threadFunc func(ctx context.Context, c *client.Conn, t rpc.Thread, args []string) error

// threadCommand makes a command whose first argument names a thread.
func (a *app) threadCommand(use, short string, args cobra.PositionalArgs, run threadFunc) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: args, ValidArgsFunction: a.fromServer(threadCompletions),
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			if args[0] == "" {
				return usagef("the thread's id is empty: see agent-lsp threads")
			}
			thread, err := findThread(ctx, c, args[0])
			if err != nil {
				return err
			}
			return run(ctx, c, thread, args[1:])
		}),
	}
}

// done reports what was done to a thread, if it was.
func (a *app) done(what string, t rpc.Thread, err error) error {
	if err == nil {
		a.out.line(plain, "%s %s (%s).", what, string(t.ID), brief(cmp.Or(t.Title, "empty"), 60))
	}
	return err
}

func (a *app) rename(ctx context.Context, c *client.Conn, t rpc.Thread, args []string) error {
	updated, err := rpc.ThreadUpdate.Call(ctx, c, rpc.ThreadUpdateParams{ThreadID: t.ID, Title: new(strings.Join(args, " "))})
	return a.done("Renamed", updated.Thread, err)
}

func (a *app) fork(ctx context.Context, c *client.Conn, t rpc.Thread, _ []string) error {
	forked, err := rpc.ThreadFork.Call(ctx, c, rpc.ThreadForkParams{ThreadID: t.ID})
	return a.done("Forked as", forked.Thread, err)
}

func (a *app) compact(ctx context.Context, c *client.Conn, t rpc.Thread, _ []string) error {
	a.working("Summarising")
	_, err := rpc.ThreadCompact.Call(ctx, c, rpc.ThreadParams{ThreadID: t.ID})
	return a.done("Compacted", t, err)
}

func (a *app) archive(archived bool, what string) threadFunc {
	return func(ctx context.Context, c *client.Conn, t rpc.Thread, _ []string) error {
		_, err := rpc.ThreadUpdate.Call(ctx, c, rpc.ThreadUpdateParams{ThreadID: t.ID, Archived: &archived})
		return a.done(what, t, err)
	}
}

func (a *app) deleteCommand() *cobra.Command {
	var yes bool
	cmd := a.threadCommand("delete THREAD", "Delete a thread for good", cobra.ExactArgs(1), func(ctx context.Context, c *client.Conn, t rpc.Thread, _ []string) error {
		if err := a.confirm(ctx, yes, fmt.Sprintf("Delete %q for good?", brief(t.Title, 60))); err != nil {
			return err
		}
		_, err := rpc.ThreadDelete.Call(ctx, c, rpc.ThreadParams{ThreadID: t.ID})
		return a.done("Deleted", t, err)
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, yesUsage)
	return cmd
}
