package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Diffs are left out past these sizes, of one file and of one answer. The
// content can still be read by its hash.
const (
	maxDiffedFile = 4 << 20
	maxDiffs      = 12 << 20
)

// diffBudget is the size of the diffs in one answer so far.
type diffBudget struct{ used atomic.Int64 }

func (b *diffBudget) diff(path string, before, after version) (diff string, fits bool) {
	if max(len(before.data), len(after.data)) > maxDiffedFile || b.used.Load() > maxDiffs {
		return "", false
	}
	diff = workspace.Diff(path, before.data, after.data)
	if b.used.Add(int64(len(diff))) > maxDiffs {
		return "", false
	}
	return diff, true
}

// eachOf maps items to results in parallel, and leaves out the nil ones.
func eachOf[T, R any](ctx context.Context, items []T, f func(T) (*R, error)) ([]*R, error) {
	results := make([]*R, len(items))
	var group errgroup.Group
	group.SetLimit(kv.Parallelism())
	for i, item := range items {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = f(item)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(results, func(r *R) bool { return r == nil }), err
}

// Diff shows changes as they were recorded, up to the checkpoint to if it is given.
// Others' edits in between are on both sides.
func (l *Log) Diff(ctx context.Context, sel Selection, to string) (rpc.DiffResult, error) {
	s, err := l.choose(ctx, sel, query{until: to, recorded: true})
	if err != nil {
		return rpc.DiffResult{}, err
	}
	var budget diffBudget
	return listDiffs(eachOf(ctx, s.trails, func(t trail) (_ *fileDiff, err error) {
		if t.pruned {
			return noDiff(t.path, span{state{Kind: file}, state{Kind: file}}, prunedReason), nil
		}
		whole := span{t.changes[0].Before, t.changes[len(t.changes)-1].After}
		after := version{state: whole.after}
		if after.hasContent() {
			after.data, err = l.db.Blob(after.Hash)
		}
		if why := lossReason(err); why != "" {
			return noDiff(t.path, whole, why), nil
		} else if after.skipped() {
			return noDiff(t.path, whole, "it is not captured: "+after.Why.String()), nil
		}
		before, errBefore := reverter{load: l.db.Blob}.revert(after, s.spans(t))
		if err = errors.Join(err, errBefore); err != nil || before.status == rpc.FileNoop {
			return nil, err
		} else if before.status == rpc.FileUnrestorable {
			return noDiff(t.path, whole, before.reason), nil
		} else if before.computed {
			l.texts.add(before.target)
		}
		return describe(t.path, before.target, after, hunksOf(t.path, before.target, after), &budget), nil
	}))
}

type fileDiff struct {
	rpc.FileDiff
	folder bool // It is only a folder's coming or going.
}

func noDiff(path string, s span, why string) *fileDiff {
	return &fileDiff{FileDiff: rpc.FileDiff{Path: wire(path), Kind: changeKind(s.before, s.after), Note: why}}
}

func describe(path string, before, after version, h hunks, budget *diffBudget) *fileDiff {
	d := noDiff(path, span{before.state, after.state}, remark(before, after))
	d.Before, d.After, d.folder = before.hex(), after.hex(), onlyFolders(before.state, after.state) && d.Kind != rpc.Modified
	for _, e := range h.edits {
		d.Added, d.Removed = d.Added+e.ReplEnd-e.ReplStart, d.Removed+e.End-e.Start
	}
	var fits bool
	if d.Diff, fits = budget.diff(path, before, after); fits {
		d.Hunks = h.list()
	} else if d.Note == "" {
		d.Note = "too large to show"
	}
	return d
}

// remark says what a diff of lines would not.
func remark(before, after version) string {
	names := map[kind]string{file: "a file", link: "a link", folder: "a folder"}
	switch {
	case before.Kind != after.Kind && before.Kind != absent && after.Kind != absent:
		return names[before.Kind] + " became " + names[after.Kind]
	case before.Kind == after.Kind && before.Mode != after.Mode:
		return fmt.Sprintf("mode %v became %v", before.Mode, after.Mode)
	case before.Kind != file && after.Kind != file:
		return names[max(before.Kind, after.Kind)]
	case !isText(before.data) || !isText(after.data):
		return "a binary file"
	}
	return ""
}

// listDiffs leaves out the folders that come and go with a listed path.
func listDiffs(diffs []*fileDiff, err error) (result rpc.DiffResult, _ error) {
	implied := map[string]bool{}
	for _, d := range diffs {
		for dir := range ancestors(d.Path) {
			implied[dir] = true
		}
	}
	for _, d := range diffs {
		if !d.folder || !implied[d.Path] {
			result.Files = append(result.Files, d.FileDiff)
		}
	}
	return result, err
}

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
