package checkpoint

import "github.com/agent-lsp/agent-lsp/internal/workspace"

// What is captured at most: of one ignored folder, and of a workspace.
const (
	ignoredEntries = 2000
	ignoredBytes   = 64 << 20
	maxEntries     = 500_000
	maxBytes       = 8 << 30
)

// isHome reports whether the workspace is the home folder.
func (l *Log) isHome() bool {
	home, err := l.ws.Resolve(l.opts.Env.Home())
	return err == nil && home.Rel == "."
}

// never returns the reason to leave a path out whatever it holds, or 0.
func (l *Log) never(path string) reason {
	if _, base := split(path); base == ".git" {
		return gitData
	} else if l.ownData[path] {
		return ownData
	}
	return 0
}

// folder enters a folder, unless it is left out.
func (w *walk) folder(path string, st stat, old entry, in scope) {
	ignored := in.ignored || in.rules.Match(path, true)
	switch {
	case w.ctx.Err() != nil || w.trial && w.spent():
	case Rebuildable(w.ws, path, ignored, in.rules):
		w.watch.add(w.abs(path), path) // What makes it rebuildable may be a file in it.
		w.leave(path, st, old, rebuildable, in)
	case old.Kind != folder && w.entries.Load() < 0:
		w.skip(path, st, old, crowded, in)
	case ignored && !in.ignored:
		in.ignored = true
		w.tryIgnored(path, st, old, in)
	default:
		w.enter(path, st, old, in)
	}
}

func (w *walk) spent() bool { return w.entries.Load() < 0 || w.bytes.Load() < 0 }

// Rebuildable reports whether a folder is one that tools make again, and so is
// never captured. rules are those of its parent.
func Rebuildable(ws *workspace.Workspace, path string, ignored bool, rules *workspace.Ignore) bool {
	switch _, base := split(path); base {
	case "node_modules", "target", ".venv", "venv", "__pycache__", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache",
		".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache":
		// Some of these bring a .gitignore that ignores all of them.
		return ignored || rules.Match(path+"/.gitignore", false)
	}
	return ignored && lstat(ws.At(path+"/CACHEDIR.TAG").Abs) != stat{}
}

// tryIgnored captures an ignored folder if it is within the budget. One that is
// not is measured again only when its own entries change.
func (w *walk) tryIgnored(path string, st stat, old entry, in scope) {
	if old.Why == overBudget && old.matches(st) {
		w.watch.add(w.abs(path), path)
		return
	}
	trial := &walk{Log: w.Log, ctx: w.ctx, watch: w.watch, trial: true}
	trial.entries.Store(ignoredEntries)
	trial.bytes.Store(ignoredBytes)
	if trial.enter(path, st, old, in); trial.spent() {
		w.leave(path, st, old, overBudget, in)
	} else {
		w.emit(trial.found...)
	}
}

// leave takes a folder out of capture, after a last look at what was captured in it.
func (w *walk) leave(path string, st stat, old entry, why reason, in scope) {
	if old.Kind == folder {
		last := w.newWalk(w.ctx, nil, 1)
		last.enter(path, st, old, scope{rules: in.rules, ignored: true, silent: in.silent, known: true})
		w.emit(last.found...)
	}
	w.skip(path, st, old, why, in)
}

func (w *walk) skip(path string, st stat, old entry, why reason, in scope) {
	e := entry{state: state{Kind: skippedFolder, Why: why}}
	if why == overBudget {
		e.stat = st
	}
	if e != old {
		w.emit(finding{path: path, entry: e, silent: in.silent})
	}
}

func (w *walk) afford(items []item) bool {
	w.entries.Add(-int64(len(items)))
	for _, it := range items {
		if it.stat.mode.IsRegular() && it.stat.size <= workspace.MaxFileSize {
			w.bytes.Add(-it.stat.size)
		}
	}
	return !w.spent()
}
