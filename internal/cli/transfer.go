package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

type exportFlags struct {
	thread, output, format string
	force                  bool
}

func (a *app) exportCommand() *cobra.Command {
	var flags exportFlags
	cmd := &cobra.Command{
		Use:   "export [thread]",
		Short: "Write a thread as Markdown, or as an archive for another machine",
		Long: `Prints a thread as Markdown; by default the latest. With --output it writes a
file: Markdown if the name ends in .md, and otherwise an archive for import.
Secrets are redacted and git-ignored files are left out.`,
		Example: `  agent-lsp export > transcript.md
  agent-lsp export --output thread.archive`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.fromServer(threadCompletions),
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			flags.thread = cmp.Or(first(args), flags.thread)
			return a.export(ctx, c, flags)
		}),
	}
	cmd.Flags().StringVarP(&flags.thread, "thread", "t", "", threadUsage)
	cmd.Flags().StringVarP(&flags.output, "output", "o", "", "write to this `file`")
	cmd.Flags().StringVar(&flags.format, "format", "", "markdown or archive (default: by the file's name)")
	cmd.Flags().BoolVar(&flags.force, "force", false, "replace the file if it exists")
	a.complete(cmd)
	return cmd
}

func (a *app) export(ctx context.Context, c *client.Conn, flags exportFlags) error {
	thread, err := findThread(ctx, c, flags.thread)
	if err != nil {
		return err
	}
	params := rpc.ExportParams{ThreadID: thread.ID, Format: rpc.ExportFormat(flags.format)}
	if flags.output != "" {
		params.Path = a.abs(flags.output)
		if _, err := os.Lstat(params.Path); err == nil && !flags.force {
			return fmt.Errorf("%s exists: choose another name, or pass --force to replace it", flags.output)
		}
		if ext := strings.ToLower(filepath.Ext(params.Path)); ext != ".md" && ext != ".markdown" {
			params.Format = cmp.Or(params.Format, rpc.ExportArchive)
		}
	} else if params.Format == rpc.ExportArchive {
		return usagef("an archive needs a file: name it with --output")
	}
	a.working("Exporting")
	result, err := rpc.ThreadExport.Call(ctx, c, params)
	if err != nil {
		return err
	}
	a.out.text(plain, result.Text)
	if redacted := client.Count(result.Redactions, "secret"); flags.output != "" {
		a.out.line(plain, "Wrote %s to %s, with %s redacted.", client.Count(result.Entries, "record"), oneLine(flags.output), redacted)
	} else if result.Redactions > 0 {
		a.note.line(dim, "Redacted %s.", redacted)
	}
	return nil
}

func (a *app) importCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:     "import FILE",
		Short:   "Read a thread from an archive",
		Long:    "Reads an archive that export wrote. No file in the workspace is changed.",
		Example: "  agent-lsp import thread.archive",
		Args:    cobra.ExactArgs(1),
		RunE: a.connected(func(ctx context.Context, c *client.Conn, args []string) error {
			a.working("Importing")
			result, err := rpc.ThreadImport.Call(ctx, c, rpc.ImportParams{Path: a.abs(args[0]), Force: force})
			if rpc.CodeOf(err) == rpc.CodeNeedsConsent {
				return fmt.Errorf("%w (--force)", err)
			}
			return a.done(map[rpc.ImportClass]string{
				rpc.ImportNew:         "Imported",
				rpc.ImportIdentical:   "Already up to date:",
				rpc.ImportFastForward: "Added the newer turns of",
				rpc.ImportStale:       "Went back to the archive's older state of",
				rpc.ImportDiverged:    "Switched to the archive's version of",
			}[result.Class], result.Thread, err)
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "import it even if the thread here is ahead of it or has diverged")
	return cmd
}
