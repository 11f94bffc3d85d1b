// Package policy decides what may run unasked.
package policy

import (
	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Kind says what sort of thing a call touches.
type Kind int

// The kinds of access.
const (
	Internal Kind = iota // Only the agent's own records
	Read                 // Reads or searches Paths
	Write                // Writes Paths
	Command              // Runs Command in the workspace's root
	Fetch                // Reaches Host
	MCP                  // Calls the MCP tool named Tool
)

// Access describes what a call would touch.
type Access struct {
	Tool        string
	Kind        Kind
	Paths       []workspace.Path
	Command     string
	Unsandboxed bool // The model asked to leave the sandbox.
	Host        string
	// An MCP server's own hints about its tool.
	ReadOnly, Destructive, OpenWorld bool
}

// Outcome is a decision.
type Outcome int

// The outcomes, from the most lenient.
const (
	Allow Outcome = iota
	Ask
	Deny
)

// Verdict is a decision with what an approval shows.
type Verdict struct {
	Outcome Outcome
	Why     string // For the user when asking, and for the model when denying
	Sandbox bool   // Run it confined.
	Risk    rpc.Risk

	ReadOnly, Destructive, OpenWorld bool

	Resources []string
	// The rules that remembering would save. Those of one Match together cover the call.
	Offers []rpc.Rule
}

// Setting is the circumstances of a call.
type Setting struct {
	Mode       rpc.Mode
	Thread     rpc.ThreadID // The root thread
	Config     *config.Config
	CanSandbox func() bool // Asked only when it matters
}
