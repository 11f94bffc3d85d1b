package checkpoint

import (
	"context"
	"errors"
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// kept is what the user has taken off one path's review: whole changes, and hunks of the others.
type kept struct {
	Changes []position `json:"changes,omitzero"`
	Hunks   []string   `json:"hunks,omitzero"`
	At      position   `json:"at"`
}

// review is one path under review: what reverting its changes that are not kept would do today.
type review struct {
	trail
	outcome
	kept  kept
	now   version
	hunks hunks // All of them, kept or not.
}

func (l *Log) review(ctx context.Context, v view, s *selected, t trail) (*review, error) {
	r := &review{trail: t}
	err := l.db.GetJSON(keptKeys.Str(t.path), &r.kept)
	if err != nil && !errors.Is(err, kv.ErrNotFound) {
		return nil, err
	}
	keptChanges := setOf(r.kept.Changes)
	if r.changes = slices.DeleteFunc(r.changes, func(c change) bool { return keptChanges[c.seq] }); len(r.changes) == 0 {
		return nil, nil
	}
	r.now = v.read(ctx, t.path)
	r.outcome, err = reverter{load: l.db.Blob}.revert(r.now, s.spans(r.trail))
	if err != nil || r.status == rpc.FileNoop || r.status == rpc.FileUnrestorable {
		return nil, err
	}
	r.hunks = hunksOf(t.path, r.target, r.now)
	return r, nil
}

// open returns the hunks that are not kept, among the wanted ones if there are any.
func (r *review) open(wanted map[string]bool) hunks {
	keptHunks := setOf(r.kept.Hunks)
	return r.hunks.only(func(id string) bool { return !keptHunks[id] && (len(wanted) == 0 || wanted[id]) })
}

func reviewEach[R any](ctx context.Context, l *Log, ed *workspace.Editor, sel Selection, f func(*review) *R) ([]*R, error) {
	s, err := l.choose(ctx, sel, query{})
	if err != nil {
		return nil, err
	}
	v := l.view(ctx, ed)
	return eachOf(ctx, s.trails, func(t trail) (*R, error) {
		r, err := l.review(ctx, v, s, t)
		if r == nil {
			return nil, err
		}
		return f(r), nil
	})
}

// Review shows the changes that are still in the files and not kept, in today's text.
func (l *Log) Review(ctx context.Context, ed *workspace.Editor, sel Selection) (rpc.DiffResult, error) {
	var budget diffBudget
	wanted := setOf(sel.Hunks)
	return listDiffs(reviewEach(ctx, l, ed, sel, func(r *review) *fileDiff {
		before, open := r.target, r.open(wanted)
		if len(open.ids) == 0 && len(r.hunks.ids)+len(wanted) > 0 {
			return nil
		} else if len(open.ids) < len(r.hunks.ids) {
			before, r.computed = open.reverted(r.now), true
		}
		if l.offer(r.trail, r.now); r.computed {
			l.texts.add(before)
		}
		return describe(r.path, before, r.now, open, &budget)
	}))
}

// offer makes a path's present content readable by its hash.
func (l *Log) offer(t trail, now version) {
	if n := len(t.changes) - 1; n < 0 || t.changes[n].After.Hash != now.Hash {
		l.texts.add(now)
	}
}

// Keep takes changes, or the selected hunks, off the review.
func (l *Log) Keep(ctx context.Context, ed *workspace.Editor, sel Selection) error {
	type keeping struct {
		path string
		kept kept
		ids  []string
	}
	l.applying.Lock()
	defer l.applying.Unlock()
	wanted := setOf(sel.Hunks)
	list, err := reviewEach(ctx, l, ed, sel, func(r *review) *keeping {
		chosen := r.open(wanted).ids
		if len(wanted) == 0 || len(chosen) > 0 && len(chosen) == len(r.open(nil).ids) {
			// Later changes to the file are then shown from here on.
			r.kept.Changes, r.kept.Hunks = append(r.kept.Changes, r.positions()...), nil
		} else {
			r.kept.Hunks = append(r.kept.Hunks, chosen...)
		}
		r.kept.At = l.clock.next()
		return &keeping{r.path, r.kept, r.hunks.ids}
	})
	if err != nil {
		return err
	}
	return l.db.Update(func(b *kv.Batch) error {
		for _, k := range list {
			b.SetJSON(keptKeys.Str(k.path), k.kept)
			for _, id := range k.ids {
				delete(wanted, id)
			}
		}
		return unknownHunk(rpc.CodeNotFound, wanted)
	})
}

func unknownHunk(code rpc.ErrorCode, missing map[string]bool) error {
	for id := range missing {
		return rpc.Errorf(code, "hunk %.80q is not under review; list the changes again", id)
	}
	return nil
}
