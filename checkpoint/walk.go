package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// item is one entry of a folder's listing.
type item struct {
	base string
	stat stat
}

// finding is a path whose stat differs from the index. A file's or link's hash
// is still the index's until it has been read.
type finding struct {
	path string
	entry
	was    stat
	again  bool // The index's entry was racy, so the content is probably the same.
	silent bool // It is entering capture, which is no change.
}

// scope is what a path inherits from the folders above it.
type scope struct {
	rules   *workspace.Ignore
	ignored bool
	silent  bool
	known   bool // Only paths that are in the index count.
}

// walk compares part of the disk with the index. It reads no content and
// changes nothing. Its findings put each folder before what it holds.
type walk struct {
	*Log
	ctx   context.Context
	watch *watcher
	group *errgroup.Group // Nil to stay on one goroutine.

	entries, bytes atomic.Int64 // The budget that is left.
	trial          bool         // The budget is one ignored folder's, and covers what is indexed too.

	foundMu sync.Mutex
	found   []finding
}

func (l *Log) newWalk(ctx context.Context, watch *watcher, workers int) *walk {
	w := &walk{Log: l, ctx: ctx, watch: watch}
	if workers > 1 {
		w.group = new(errgroup.Group)
		w.group.SetLimit(workers)
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	w.entries.Store(int64(maxEntries - l.index.count))
	w.bytes.Store(maxBytes - l.index.bytes)
	return w
}

func (w *walk) wait() ([]finding, error) {
	if w.group != nil {
		_ = w.group.Wait() // Its functions return no errors.
	}
	return w.found, w.ctx.Err()
}

func (w *walk) emit(found ...finding) {
	w.foundMu.Lock()
	defer w.foundMu.Unlock()
	w.found = append(w.found, found...)
}

func (w *walk) entry(path string) entry {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.index.get(path)
}

// whole walks the workspace.
func (w *walk) whole(rules *workspace.Ignore) {
	old := w.entry("")
	if root := w.ws.Root(); root == filepath.Dir(root) || w.isHome() {
		w.skip("", stat{}, old, wholeHome, scope{silent: true})
		return
	}
	w.enter("", stat{mode: fs.ModeDir}, old, scope{rules: rules, silent: old.Kind == absent})
}

func (w *walk) visit(path string, st stat, old entry, in scope) {
	_, base := split(path)
	switch why := w.never(path); {
	case workspace.IsTemp(base) || old.Kind == absent && (in.known || st == stat{}):
	case st == stat{}:
		w.emit(finding{path: path, silent: in.silent})
	case why != 0:
		w.skip(path, st, old, why, in)
	case st.mode.IsDir():
		descend := func() error { w.folder(path, st, old, in); return nil }
		if w.group == nil || !w.group.TryGo(descend) {
			_ = descend()
		}
	case !old.matches(st):
		w.emit(finding{path, entry{state: w.expect(st, old), stat: st}, old.stat, old.racy, in.silent})
	}
}

// expect returns the state that a stat announces.
func (w *walk) expect(st stat, old entry) state {
	switch {
	case st.mode&fs.ModeSymlink != 0:
		return state{Kind: link, Hash: old.Hash}
	case !st.mode.IsRegular():
		return state{Kind: skippedFile, Why: special}
	case st.size > workspace.MaxFileSize:
		return state{Kind: skippedFile, Why: tooLarge}
	case old.Kind != file && !w.trial && w.bytes.Add(-st.size) < 0:
		return state{Kind: skippedFile, Why: crowded}
	}
	return state{Kind: file, Mode: st.mode & modeBits, Hash: old.Hash}
}

func (w *walk) enter(path string, st stat, old entry, in scope) {
	abs := w.abs(path)
	w.watch.add(abs, path)
	items, err := list(abs)
	// A folder that went while it was being listed is empty until the next capture.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && lstat(abs).mode.IsDir() {
		w.skip(path, st, old, unreadable, in)
		return
	}
	if e := (entry{state: state{Kind: folder, Mode: st.mode & modeBits}}); e != old {
		w.emit(finding{path: path, entry: e, silent: in.silent})
	}
	if w.trial && !w.afford(items) {
		return
	}
	in.silent = in.silent || old.Kind == skippedFolder
	if path != "" && !in.ignored {
		has := func(base string) bool { return slices.ContainsFunc(items, func(i item) bool { return i.base == base }) }
		in.rules = in.rules.EnterListed(path, has(".gitignore"), has(".git"))
	}
	for _, d := range w.differing(path, items) {
		w.visit(join(path, d.base), d.stat, d.old, in)
	}
}

type difference struct {
	item
	old entry
}

// differing returns a folder's entries that need a closer look: its folders, and
// whatever is new, gone or has another stat.
func (w *walk) differing(path string, items []item) (diffs []difference) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	var kids map[string]*node
	if n := w.index.find(path); n != nil {
		kids = n.kids
	}
	matched := 0
	for _, it := range items {
		n := kids[it.base]
		if n == nil {
			diffs = append(diffs, difference{item: it})
			continue
		}
		if matched++; it.stat.mode.IsDir() || !n.matches(it.stat) {
			diffs = append(diffs, difference{it, n.entry})
		}
	}
	if !w.trial && matched < len(items) {
		w.entries.Add(int64(matched - len(items)))
	}
	if matched < len(kids) {
		slices.SortFunc(items, func(a, b item) int { return strings.Compare(a.base, b.base) })
		for base, n := range kids {
			if _, listed := slices.BinarySearchFunc(items, base, func(i item, base string) int { return strings.Compare(i.base, base) }); !listed {
				diffs = append(diffs, difference{item{base: base}, n.entry})
			}
		}
	}
	return diffs
}
