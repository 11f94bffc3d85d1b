package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func (a *app) gcCommand() *cobra.Command {
	var usageOnly bool
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Drop old file history, and show what is and is not captured",
		Long: `Drops file history that is past its age limit or quota, and content that nothing
refers to. Conversations are never dropped. This also happens by itself.`,
		Example: `  agent-lsp gc
  agent-lsp gc --usage`,
		Args: cobra.NoArgs,
		RunE: a.connected(func(ctx context.Context, c *client.Conn, _ []string) error {
			if !usageOnly {
				a.working("Collecting")
				dropped, err := rpc.StoreGC.Call(ctx, c, rpc.Empty{})
				if err != nil {
					return err
				}
				a.out.line(plain, "Freed %s: %s and %s.", size(dropped.FreedBytes), client.Count(dropped.Changes, "old change"), client.Count(dropped.Blobs, "unused blob"))
			}
			return a.usage(ctx, c)
		}),
	}
	cmd.Flags().BoolVar(&usageOnly, "usage", false, "show the figures and drop nothing")
	return cmd
}

func (a *app) usage(ctx context.Context, c *client.Conn) error {
	usage, err := rpc.CheckpointUsage.Call(ctx, c, rpc.Empty{})
	if err != nil {
		return err
	}
	a.out.line(plain, "Captured: %s (%s), with %s.", client.Count(usage.Files, "file"), size(usage.Bytes), client.Count(usage.Changes, "recorded change"))
	a.out.line(plain, "Store: %s of a quota of %s.", size(usage.StoreBytes), size(usage.QuotaBytes))
	if len(usage.NotCaptured) == 0 {
		return nil
	}
	rows := [][]string{{"NOT CAPTURED", "WHY"}}
	for _, left := range usage.NotCaptured {
		rows = append(rows, []string{left.Path, left.Reason})
	}
	a.out.line(plain, "")
	a.out.table(rows)
	return nil
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "End this workspace's server and wait for it",
		Long: `Ends the process that owns this workspace, with its commands and MCP servers.
Running turns are parked and can be taken up again. The server also ends by
itself a minute after its last client has left.`,
		Args: cobra.NoArgs,
		RunE: a.local(func(ctx context.Context, _ []string) error {
			a.working("Stopping")
			ws, err := daemon.Find(a.dir, a.env)
			if err != nil {
				return err
			}
			ran, err := ws.Stop(ctx)
			if err == nil && ran {
				a.out.line(plain, "Stopped.")
			} else if err == nil {
				a.out.line(plain, "No server was running for this workspace.")
			}
			return err
		}),
	}
}

func (a *app) relinkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "relink [old-path]",
		Short: "Bring threads and history along after the project has moved",
		Long: `Run it in the root of the project's new place, and name the place where it was.
With no argument, it lists the projects that have threads and no longer exist.`,
		Example: `  mv ~/src/shop ~/work/shop && cd ~/work/shop
  agent-lsp relink ~/src/shop`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.local(func(ctx context.Context, args []string) error {
			if len(args) == 0 {
				return a.moved()
			}
			ws, err := daemon.Find(a.dir, a.env)
			if err == nil {
				err = ws.Relink(ctx, a.abs(args[0]))
			}
			if err == nil {
				a.out.line(plain, "The threads and history of %s now belong to %s.", oneLine(a.abs(args[0])), oneLine(ws.Root))
			}
			return err
		}),
	}
}

func (a *app) moved() error {
	roots, err := daemon.Moved(a.env)
	if err != nil {
		return err
	}
	if len(roots) == 0 {
		a.note.line(plain, "No project has gone missing.")
		return nil
	}
	a.note.line(plain, "These projects no longer exist. In the new place of one, run agent-lsp relink OLD-PATH.")
	for _, root := range roots {
		a.out.line(plain, "%s", oneLine(root))
	}
	return nil
}
