package tool

import (
	"context"
	"fmt"

	"github.com/agent-lsp/agent-lsp/rpc"
)

type todoArgs struct {
	Todos []struct {
		Text   string `json:"text" jsonschema:"One short step."`
		Status string `json:"status" enum:"pending,in_progress,completed"`
	} `json:"todos" jsonschema:"The whole list, which replaces the last."`
}

func (todoArgs) title() string { return "Update the todo list" }

func (*Set) prepareTodo(_ context.Context, c *Caller, args todoArgs) (*Action, error) {
	todos, open := make([]rpc.Todo, len(args.Todos)), 0
	for i, todo := range args.Todos {
		if todos[i] = (rpc.Todo{Text: todo.Text, Status: rpc.TodoStatus(todo.Status)}); todos[i].Status != rpc.TodoCompleted {
			open++
		}
	}
	return internally(func(context.Context, Exec) (string, error) {
		return fmt.Sprintf("Saved, with %s left.", plural(open, "item")), c.Host.SetTodos(todos)
	}), nil
}
