package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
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
