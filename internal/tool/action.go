package tool

import (
	"cmp"
	"context"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Caller is the turn that a call belongs to, at one step. Calls that run together share one.
type Caller struct {
	Thread rpc.ThreadID
	Mode   rpc.Mode
	Config *config.Config
	Editor *workspace.Editor
	// Seen returns the hash of a file as the model last saw it, from the Results
	// that are still in its context. It may be called from several goroutines.
	Seen func(rel string) (kv.Hash, bool)
	Host Host
	// Room is how many bytes of a result the model's window takes, if that is less than MaxText.
	Room int

	instructed sync.Map // The nested instructions that this step has delivered, which Seen does not know yet.
}

// room is how many bytes a tool that can stop early may fill, before its notes.
func (c *Caller) room() int { return min(cmp.Or(c.Room, MaxText), MaxText) - noteRoom }

// Effect says what running an action can change.
type Effect int

// The effects.
const (
	None    Effect = iota // Nothing: it may run beside others.
	Writes                // One file, which the agent writes from Edit before Run.
	Runs                  // Any file: the workspace is compared before and after.
	Outside               // Something that is not a file of the workspace.
)

// Action is a call that has been checked and has had no effect yet.
type Action struct {
	Access policy.Access
	Detail string // What an approval shows beside the title.
	// Fingerprint stands for what the user approves. It must be equal when the call
	// is prepared again. It covers the tool, its arguments and Access.Paths, and
	// whatever more a built-in tool puts here.
	Fingerprint string
	Effect      Effect
	Edit        *Edit
	Background  bool
	Question    *Question // If set, the call always asks.
	Task        *Task
	// Run's error is told to the model.
	Run func(ctx context.Context, x Exec) (Result, error)
}

// Edit is the change that an action makes to one file.
type Edit struct {
	Path workspace.Path
	Old  workspace.File
	New  []byte
	Diff string
}

// Question is what a call asks of the user.
type Question struct {
	Kind    rpc.ApprovalKind
	Choices []string
}

// Exec is what an action is run with.
type Exec struct {
	Call    rpc.CallID
	Sandbox bool
	Written workspace.File    // The file after Edit, as the editor saved it.
	Answer  string            // To Question.
	Output  func(text string) // Shows output as it comes.
	Settle  func(Result)      // A background action calls it once, when its job ends.
}

// Result is what the model learns from a call.
type Result struct {
	Text   string // Valid UTF-8, of at most MaxText bytes.
	Failed bool
	Images []model.Image
	Full   []byte             // If Text was cut: the whole, or its ends if it is past MaxFull.
	Seen   map[string]kv.Hash // By Path.Rel: the files that the model has now seen.
	JobID  string
}
