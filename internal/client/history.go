package client

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// Transcript reads a thread's whole current branch.
func (c *Conn) Transcript(ctx context.Context, id rpc.ThreadID) (rpc.ThreadReadResult, error) {
	params := rpc.ThreadReadParams{ThreadID: id, Limit: 10_000}
	all, err := rpc.ThreadRead.Call(ctx, c, params)
	pages := [][]rpc.Entry{all.Entries}
	for page := all; err == nil && page.HasMore && len(page.Entries) > 0; {
		params.Before = rpc.Cursor(page.Entries[0].ID)
		page, err = rpc.ThreadRead.Call(ctx, c, params)
		pages = append(pages, page.Entries)
		all.Unreadable += page.Unreadable
	}
	if len(pages) > 1 {
		slices.Reverse(pages)
		all.Entries, all.HasMore = slices.Concat(pages...), false
	}
	return all, err
}

// Checkpoints lists a thread's turns, or without a thread the workspace's named
// checkpoints, newest first. A limit of 0 lists them all.
func (c *Conn) Checkpoints(ctx context.Context, id rpc.ThreadID, limit int) ([]rpc.Checkpoint, error) {
	return Pages(limit, func(cursor string, limit int) ([]rpc.Checkpoint, string, error) {
		page, err := rpc.CheckpointList.Call(ctx, c, rpc.CheckpointListParams{ThreadID: id, Cursor: cursor, Limit: limit})
		return page.Checkpoints, page.NextCursor, err
	})
}

// Approvals lists a thread's pending approvals.
func (c *Conn) Approvals(ctx context.Context, id rpc.ThreadID) ([]rpc.Approval, error) {
	return Pages(0, func(cursor string, limit int) ([]rpc.Approval, string, error) {
		page, err := rpc.ApprovalList.Call(ctx, c, rpc.ApprovalListParams{ThreadID: id, Cursor: cursor, Limit: limit})
		return page.Approvals, page.NextCursor, err
	})
}

// maxPage is the most that a list method returns at once.
const maxPage = 1000

// Pages follows a list's cursors until it has limit items, or all of them for 0.
func Pages[T any](limit int, read func(cursor string, limit int) (items []T, next string, err error)) ([]T, error) {
	var all []T
	for cursor := ""; ; {
		size := maxPage
		if limit > 0 {
			size = min(size, limit-len(all))
		}
		items, next, err := read(cursor, size)
		all = append(all, items...)
		if err != nil || next == "" || limit > 0 && len(all) >= limit {
			return all, err
		}
		cursor = next
	}
}

// ErrNoRewind is returned by LastRewind.
var ErrNoRewind = errors.New("there is no rewind to undo")

// LastRewind finds the newest rewind that still stands, in a thread or else in
// the workspace. Undoing that again and again walks back through the rewinds.
func (c *Conn) LastRewind(ctx context.Context, id rpc.ThreadID) (string, error) {
	list, err := rpc.RewindList.Call(ctx, c, rpc.RewindListParams{ThreadID: id, Limit: maxPage})
	if err != nil {
		return "", err
	}
	undone := map[string]bool{}
	for _, r := range list.Rewinds {
		switch {
		case undone[r.ID]:
		case r.Undoes != "":
			undone[r.Undoes] = true
		default:
			return r.ID, nil
		}
	}
	return "", ErrNoRewind
}
