// Agent-lsp is a coding agent that editors run like a language server.
package main

import (
	"fmt"
	"os"

	"github.com/agent-lsp/agent-lsp/internal/cli"
	"github.com/agent-lsp/agent-lsp/internal/daemon"
	"github.com/agent-lsp/agent-lsp/internal/tool/sandbox"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == daemon.OwnerCommand:
		err = daemon.Own(args[1], args[2], os.Environ(), os.Stdout)
	case len(args) > 1 && args[0] == sandbox.EnterCommand:
		err = sandbox.Enter(args[1:])
	case len(args) == 2 && args[0] == sandbox.ExecuteCommand:
		err = sandbox.Execute(args[1])
	default:
		os.Exit(cli.Main())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "agent-lsp:", err)
		os.Exit(1)
	}
}
