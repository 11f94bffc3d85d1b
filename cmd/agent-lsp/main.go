// Agent-lsp is a coding agent that editors run like a language server.
package main

import (
	"fmt"
	"os"

	"github.com/agent-lsp/agent-lsp/internal/cli"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
)

func main() {
	if len(os.Args) != 4 || os.Args[1] != daemon.OwnerCommand {
		os.Exit(cli.Main())
	}
	if err := daemon.Own(os.Args[2], os.Args[3], os.Environ(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "agent-lsp:", err)
		os.Exit(1)
	}
}
