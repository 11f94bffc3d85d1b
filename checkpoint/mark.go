package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// mark is a stored checkpoint.
type mark struct {
	Checkpoint rpc.Checkpoint `json:"checkpoint"`
	At         position       `json:"at"`
	Head       head           `json:"head,omitzero"`
}

// Mark writes a turn's or a task's checkpoint without waiting for a capture. What
// the next capture finds of the user's counts as older than the checkpoint, so
// Refresh is to follow a turn's. A task's starts that capture itself.
func (l *Log) Mark(b *kv.Batch, c rpc.Checkpoint) {
	if l.putMark(b, c); c.Kind != rpc.CheckpointTurn {
		l.Refresh()
	}
}

func (l *Log) putMark(b *kv.Batch, c rpc.Checkpoint) (id string) {
	at := l.clock.next()
	if c.ID == "" {
		c.ID = fmt.Sprintf("cp_%x", at)
	}
	if c.Time == 0 {
		c.Time = at.millis()
	}
	b.SetJSON(markKeys.Str(c.ID), mark{c, at, findRepo(l.ws.Root()).head()})
	if c.Kind != rpc.CheckpointTurn {
		b.Set(at.under(listedKeys), []byte(c.ID))
	}
	return c.ID
}

// Create names the present state. If nothing has changed since the last named or
// task checkpoint, it returns that one, and the label is one more name for it.
func (l *Log) Create(ctx context.Context, label string) (result rpc.CheckpointCreateResult, err error) {
	err = l.exclusively(ctx, func() error {
		if err := l.capture(ctx, bySweep); err != nil {
			return err
		}
		return l.db.Update(func(b *kv.Batch) error {
			last, id, err := l.lastKey(kv.Prefix(listedKeys))
			changed, errChanged := l.changedSince(last)
			if result.CheckpointID, result.Skipped = id, id != "" && !changed; !result.Skipped {
				result.CheckpointID = l.putMark(b, rpc.Checkpoint{Kind: rpc.CheckpointNamed, Label: label})
			}
			if label != "" {
				b.Set(labelKeys.Str(label), []byte(result.CheckpointID))
			}
			l.mu.Lock()
			defer l.mu.Unlock()
			l.settled = l.clock.next()
			return errors.Join(err, errChanged)
		})
	})
	return result, err
}

func (l *Log) changedSince(at position) (changed bool, err error) {
	up, err := l.upkeep()
	if err != nil || up.Horizon > at {
		return true, err
	}
	err = l.db.Scan(at.onward(logKeys), func(_, path []byte) error {
		if changed = len(path) > 0; changed {
			return kv.Stop
		}
		return nil
	})
	return changed, err
}

// findMark finds a checkpoint by its id, or the newest with that label.
func (l *Log) findMark(ref string) (m mark, err error) {
	if err = l.db.GetJSON(markKeys.Str(ref), &m); !errors.Is(err, kv.ErrNotFound) {
		return m, err
	}
	id, err := l.db.Get(labelKeys.Str(ref))
	if errors.Is(err, kv.ErrNotFound) {
		return m, rpc.Errorf(rpc.CodeCheckpointNotFound, "no checkpoint has the id or label %.80q; list the checkpoints", ref)
	} else if err != nil {
		return m, err
	}
	return m, l.db.GetJSON(markKeys.Str(string(id)), &m)
}

// List returns a page of the named and task checkpoints, newest first.
func (l *Log) List(p rpc.CheckpointListParams) (result rpc.CheckpointListResult, err error) {
	limit, err := rpc.PageSize(p.Limit, 100, 1000)
	if err != nil {
		return result, err
	}
	r := kv.Prefix(listedKeys).Backward()
	if p.Cursor != "" {
		before, err := strconv.ParseUint(p.Cursor, 16, 64)
		if err != nil {
			return result, rpc.Errorf(rpc.CodeStaleCursor, "%.80q is not a cursor of this list; start again without one", p.Cursor)
		}
		r.To = listedKeys.Num(before)
	}
	var last mark
	err = l.db.Scan(r, func(_, id []byte) (err error) {
		if len(result.Checkpoints) == limit {
			result.NextCursor = fmt.Sprintf("%x", last.At)
			return kv.Stop
		}
		last, err = l.findMark(string(id))
		result.Checkpoints = append(result.Checkpoints, last.Checkpoint)
		return err
	})
	return result, cmp.Or(err, l.db.Settle())
}
