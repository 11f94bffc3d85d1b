// Agent-lsp is a coding agent that editors run like a language server.
package main

import (
	"fmt"
	"os"

	"github.com/agent-lsp/agent-lsp/internal/daemon"
)

func main() {
	if len(os.Args) == 4 && os.Args[1] == daemon.OwnerCommand {
		exit(daemon.Own(os.Args[2], os.Args[3], os.Environ(), os.Stdout))
	}
	exit(daemon.Relay(os.Stdin, os.Stdout, os.Environ()))
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "agent-lsp:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
