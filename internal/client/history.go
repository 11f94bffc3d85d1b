package client

import (
	"context"
	"errors"
	"sync"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// transcriptPage is small enough that showing one page overlaps reading the next.
const transcriptPage = 400

// Transcript passes a thread's whole current branch to show, a page at a time
// and oldest first. It returns the last page, with the count of all unreadable entries.
func (c *Conn) Transcript(ctx context.Context, id rpc.ThreadID, show func(rpc.ThreadReadResult)) (page rpc.ThreadReadResult, err error) {
	var showing sync.WaitGroup
	defer showing.Wait()
	params := rpc.ThreadReadParams{ThreadID: id, Since: "0", Limit: transcriptPage}
	for unreadable := 0; ; unreadable = page.Unreadable {
		if page, err = rpc.ThreadRead.Call(ctx, c, params); err != nil {
			return page, err
		}
		read := page
		showing.Wait()
		showing.Go(func() { show(read) })
		if page.Unreadable += unreadable; !page.HasMore || len(page.Entries) == 0 {
			return page, nil
		}
		params.Since = rpc.Cursor(page.Entries[len(page.Entries)-1].ID)
	}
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

// MaxPage is the most that a list method returns at once.
const MaxPage = 1000

// Pages follows a list's cursors until it has limit items, or all of them for 0.
func Pages[T any](limit int, read func(cursor string, limit int) (items []T, next string, err error)) ([]T, error) {
	var all []T
	for cursor := ""; ; {
		size := MaxPage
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
	list, err := rpc.RewindList.Call(ctx, c, rpc.RewindListParams{ThreadID: id, Limit: MaxPage})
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
