package checkpoint

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// A workspace with fewer entries is swept, which takes well under a millisecond.
const watchFrom = 300

// method says how a capture finds what to look at.
type method bool

const (
	byEvents method = false // Where the watcher can be trusted. See sweeps.
	bySweep  method = true
)

// watching is what lets a capture look only at the paths that had events, and at
// the files that are known to have hard links.
type watching struct {
	watcher *watcher
	started bool
	always  bool
	root    uint64            // The inode of the root that is watched.
	rules   *workspace.Ignore // The root's, as of the last capture.
	sound   bool              // Every captured folder is watched, and no event was lost.
}

func (w *watching) close() { w.watcher.close() }

// start reads AGENT_LSP_WATCH: "off", or the most folders to watch. With "on" or
// a number, even a small workspace relies on the watcher.
func (w *watching) start(setting string) {
	if w.started = true; setting != "off" {
		limit, _ := strconv.Atoi(setting)
		w.watcher, w.always = newWatcher(max(limit, 0)), setting != ""
	}
}

// find adds the paths with events to dirty, and walks those or else everything. It says which it did.
func (l *Log) find(ctx context.Context, how method, dirty map[string]struct{}) ([]finding, method, error) {
	w := &l.watching
	if !w.started {
		w.start(l.opts.Env.Get("AGENT_LSP_WATCH"))
	}
	// No event tells of a root that is replaced while some process is still in it, nor of rules from outside the workspace.
	root, rules := lstat(l.ws.Root()).inode, l.ws.Ignore()
	w.sound = w.watcher.drain(dirty) && root == w.root && rules.Same(w.rules) && w.sound
	w.root, w.rules = root, rules
	if how == byEvents && w.sound {
		if targets, ok := l.targets(dirty); ok {
			walk := l.newWalk(ctx, w.watcher, walkers())
			for path, in := range targets {
				walk.visit(path, lstat(l.abs(path)), walk.entry(path), in)
			}
			// A new hard link may have been written through, and only a sweep finds its other names.
			if found, err := walk.wait(); err != nil || !slices.ContainsFunc(found, newlyLinked) {
				return found, byEvents, err
			}
		}
	}
	walk := l.newWalk(ctx, w.watcher, walkers())
	walk.whole(rules)
	found, err := walk.wait()
	return found, bySweep, err
}

func walkers() int { return 2 * runtime.GOMAXPROCS(0) }

func newlyLinked(f finding) bool {
	return f.stat.linked && (!f.was.linked || f.was.inode != f.stat.inode)
}

// targets returns the fewest paths whose walks cover the dirty ones, unless a sweep is better.
func (l *Log) targets(dirty map[string]struct{}) (map[string]scope, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	large := l.index.count >= watchFrom && len(dirty)+len(l.index.linked) < l.index.count/4
	if l.index.root.Kind != folder || !large && !l.watching.always {
		return nil, false
	}
	maps.Copy(dirty, l.index.linked)
	targets, rules := map[string]scope{}, map[string]*workspace.Ignore{"": l.watching.rules}
	for path := range dirty {
		if parent, base := split(path); base == ".gitignore" || base == ".git" {
			path = parent
		}
		if path == "" {
			return nil, false
		}
		path, in := l.target(path, rules)
		targets[path] = in
	}
	maps.DeleteFunc(targets, func(path string, _ scope) bool {
		for dir := range ancestors(path) {
			if _, covered := targets[dir]; covered {
				return true
			}
		}
		return false
	})
	return targets, true
}

// target goes down to a path, and stops early at a folder that must be walked as a
// whole: one that is not indexed, or is ignored and so has a budget.
func (l *Log) target(path string, rules map[string]*workspace.Ignore) (string, scope) {
	in := rules[""]
	for _, dir := range slices.Backward(slices.Collect(ancestors(path))) {
		if rules[dir] == nil {
			if l.index.get(dir).Kind != folder || in.Match(dir, true) {
				return dir, scope{rules: in}
			}
			rules[dir] = in.Enter(dir)
		}
		in = rules[dir]
	}
	return path, scope{rules: in}
}
