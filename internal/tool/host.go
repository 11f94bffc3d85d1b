package tool

import (
	"context"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Host is the running thread, as the tools that call upwards see it.
type Host interface {
	IsSubAgent() bool
	SetTodos(todos []rpc.Todo) error
	// ReadArtifact may return less than limit.
	ReadArtifact(ctx context.Context, id string, offset, limit int) (rpc.ArtifactReadResult, error)
	// History visits the text of the branch's earlier entries, newest first, until visit returns false.
	History(ctx context.Context, visit func(label, text string) bool) error
	// StopTask returns once a sub-agent of this thread has stopped.
	StopTask(id rpc.ThreadID) error
}

// threadTools work on the conversation rather than on the workspace.
func threadTools() []builtin {
	return []builtin{
		define("todo", rpc.ToolOther, (*Set).prepareTodo),
		define("ask_user", rpc.ToolOther, (*Set).prepareQuestion),
		define("exit_plan", rpc.ToolOther, (*Set).preparePlan),
		define("task", rpc.ToolTask, (*Set).prepareTask),
		define("stop_task", rpc.ToolOther, (*Set).prepareStopTask),
		define("read_artifact", rpc.ToolRead, (*Set).prepareArtifact),
		define("search_history", rpc.ToolSearch, (*Set).prepareHistory),
	}
}

// internally makes an action that touches only the agent's own records.
func internally(run func(ctx context.Context, x Exec) (string, error)) *Action {
	return &Action{Run: func(ctx context.Context, x Exec) (Result, error) {
		text, err := run(ctx, x)
		return Result{Text: text}, err
	}}
}
