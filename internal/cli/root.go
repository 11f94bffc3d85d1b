package cli

import (
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/agent-lsp/agent-lsp/internal/acp"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
)

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	var stdio bool
	root := &cobra.Command{
		Use:   "agent-lsp",
		Short: "A coding agent that editors run like a language server",
		Long: `agent-lsp is a coding agent that editors run like a language server. Whatever it
does to your files can be taken back, and your own edits are kept.

With no command it serves LSP on standard input and output.`,
		Example: `  agent-lsp demo                        see it work, with no key or network
  agent-lsp run "fix the failing test"  needs ANTHROPIC_API_KEY or OPENAI_API_KEY
  agent-lsp diff                        see what it changed
  agent-lsp rewind                      take the last turn back`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// LSP clients add flags of their own, such as --clientProcessId.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE:               func(*cobra.Command, []string) error { return a.serve(stdio) },
	}
	// Set no template on a command. Reaching text/template makes the linker keep
	// every exported method of the SDKs, which adds 10 MB to the binary.
	root.Flags().BoolVar(&stdio, "stdio", false, "serve LSP on standard input and output")
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "work as if started in this `folder`")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Work:", a.demoCommand(), a.runCommand(), a.threadsCommand(), a.logCommand())
	group("Review and take back:", a.diffCommand(), a.rewindCommand(), a.checkpointCommand(), a.historyCommand())
	group("Set up:", a.doctorCommand(), a.modelsCommand(), a.rulesCommand(), a.trustCommand(), a.acpCommand())
	group("Look after the store:", a.exportCommand(), a.importCommand(), a.relinkCommand(), a.gcCommand(), a.stopCommand())
	root.AddCommand(a.versionCommand())
	return root
}

// serve relays LSP between standard input and output and the workspace's owner.
func (a *app) serve(asked bool) error {
	a.begun = true
	if !asked && isTerminal(a.stdin) {
		root := a.root() // A person is there, and no editor.
		root.SetArgs([]string{"--help"})
		return root.Execute()
	}
	if a.dir != "" {
		if err := os.Chdir(a.dir); err != nil {
			return err
		}
	}
	return daemon.Relay(a.stdin, os.Stdout, a.env)
}

func (a *app) acpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "acp",
		Short: "Serve the Agent Client Protocol, for Zed, JetBrains, Emacs and others",
		Long: `Serves the Agent Client Protocol on standard input and output. Give this command
to an editor as a custom agent. Its sessions are the workspace's threads.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			a.begun = true
			if err := a.findDir(); err != nil {
				return err
			}
			acp.Serve(a.stdin, os.Stdout, a.dir, a.env)
			return nil
		},
	}
}

func version() string {
	return daemon.Version + " " + runtime.GOOS + "/" + runtime.GOARCH
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { a.out.line(plain, "agent-lsp version %s", version()) },
	}
}
