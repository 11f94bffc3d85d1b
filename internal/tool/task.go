package tool

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Task is work for a sub-agent. The agent starts it, in place of Run.
type Task struct {
	Prompt      string       `json:"prompt" jsonschema:"The whole task: the goal, what you already know, what may be changed, and what to report."`
	Description string       `json:"description,omitzero" jsonschema:"Three to six words that the user sees."`
	Background  bool         `json:"background,omitzero" jsonschema:"Go on at once, and get the report later as a message."`
	Inherit     bool         `json:"inherit_context,omitzero" jsonschema:"Start it from a copy of this conversation."`
	Thread      rpc.ThreadID `json:"agent_id,omitzero" jsonschema:"Send the prompt to a sub-agent that you started before, which remembers its work."`
}

func (t Task) title() string { return "Task: " + cmp.Or(t.Description, t.Prompt) }

func (*Set) prepareTask(_ context.Context, _ *Caller, task Task) (*Action, error) {
	if strings.TrimSpace(task.Prompt) == "" {
		return nil, errors.New("the prompt is empty; say what the sub-agent should do")
	}
	return &Action{Task: &task}, nil
}

type stopTaskArgs struct {
	Thread rpc.ThreadID `json:"agent_id" jsonschema:"From the result of task."`
}

func (a stopTaskArgs) title() string { return "Stop sub-agent " + string(a.Thread) }

func (*Set) prepareStopTask(_ context.Context, c *Caller, args stopTaskArgs) (*Action, error) {
	return internally(func(context.Context, Exec) (string, error) {
		return "It has stopped. Any changes that it made remain.", c.Host.StopTask(args.Thread)
	}), nil
}
