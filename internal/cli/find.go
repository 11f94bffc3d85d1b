package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func listThreads(ctx context.Context, c *client.Conn, params rpc.ThreadListParams) (threads []rpc.Thread, unreadable int, err error) {
	threads, err = client.Pages(params.Limit, func(cursor string, limit int) ([]rpc.Thread, string, error) {
		params.Cursor, params.Limit = cursor, limit
		page, err := rpc.ThreadList.Call(ctx, c, params)
		unreadable += page.Unreadable
		return page.Threads, page.NextCursor, err
	})
	return threads, unreadable, err
}

// findThread returns the thread whose id starts with name, or the latest for "".
func findThread(ctx context.Context, c *client.Conn, name string) (rpc.Thread, error) {
	if name == "" {
		return latestThread(ctx, c)
	}
	page, err := rpc.ThreadRead.Call(ctx, c, rpc.ThreadReadParams{ThreadID: rpc.ThreadID(name), Limit: 1})
	if code := rpc.CodeOf(err); code != rpc.CodeThreadNotFound && code != rpc.CodeInvalidParams {
		return page.Thread, err
	}
	var found []rpc.Thread
	for _, archived := range []bool{false, true} {
		threads, _, err := listThreads(ctx, c, rpc.ThreadListParams{Archived: archived})
		if err != nil {
			return rpc.Thread{}, err
		}
		found = append(found, slices.DeleteFunc(threads, func(t rpc.Thread) bool { return !strings.HasPrefix(string(t.ID), name) })...)
	}
	if len(found) == 0 {
		return rpc.Thread{}, fmt.Errorf("no thread in %s has an id that starts with %q: see agent-lsp threads", c.Root, name)
	} else if len(found) > 1 {
		return rpc.Thread{}, fmt.Errorf("the ids of %d threads start with %q: give more of it (see agent-lsp threads)", len(found), name)
	}
	return found[0], nil
}

// latestThread passes over threads with no history, which editors open ahead of a first prompt.
func latestThread(ctx context.Context, c *client.Conn) (rpc.Thread, error) {
	threads, _, err := listThreads(ctx, c, rpc.ThreadListParams{Limit: 50})
	if err != nil {
		return rpc.Thread{}, err
	}
	if len(threads) == 0 {
		return rpc.Thread{}, fmt.Errorf(`there are no threads in %s yet: start one with agent-lsp run "prompt"`, c.Root)
	}
	return threads[max(0, slices.IndexFunc(threads, func(t rpc.Thread) bool { return t.Title != "" }))], nil
}

// findTurn returns the turn with this number or id, or the last for "" and "last".
func findTurn(ctx context.Context, c *client.Conn, thread rpc.ThreadID, name string) (rpc.Checkpoint, error) {
	last, limit := name == "" || name == "last", 0
	if last {
		limit = 1
	}
	turns, err := c.Checkpoints(ctx, thread, limit)
	switch {
	case err != nil:
		return rpc.Checkpoint{}, err
	case len(turns) == 0:
		return rpc.Checkpoint{}, errors.New("that thread has no turns: name another with --thread (see agent-lsp threads)")
	case last:
		return turns[0], nil
	}
	if i := slices.IndexFunc(turns, func(t rpc.Checkpoint) bool { return string(t.TurnID) == name }); i >= 0 {
		return turns[i], nil
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(turns) {
		return turns[len(turns)-n], nil
	}
	return rpc.Checkpoint{}, usagef("there is no turn %q: the thread has %s (see agent-lsp log --turns)", name, client.Count(len(turns), "turn"))
}

// first returns the optional argument.
func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
