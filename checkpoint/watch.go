package checkpoint

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

const (
	// A workspace with fewer entries is swept, which takes well under a millisecond.
	watchFrom = 300
	// An audit waits this long, so that a burst of steps shares one.
	auditDelay = 250 * time.Millisecond
)

// watching is what lets a capture look only at the paths that had events.
//
// Two kinds of write cause no event in a watched folder: one through a hard link
// elsewhere, and one through a mapping that stays open. Files that are known to
// have hard links are therefore looked at in every capture. The rest is left to
// an audit, a sweep in the background that follows each use of the watcher. It
// blames what it finds on whoever was running at the file's change time.
type watching struct {
	watcher *watcher
	started bool
	always  bool
	root    uint64 // The inode of the root that is watched.
	sound   bool   // Every captured folder is watched, and no event was lost.
	relied  bool   // The last capture did not sweep.

	unaudited []*window        // Commands that have ended since the last audit began.
	missed    map[string]int64 // What an audit found, with change times, for its own capture.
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

// find walks the dirty paths and those with events, or else everything.
func (l *Log) find(ctx context.Context, dirty map[string]struct{}) ([]finding, error) {
	w := &l.watching
	if !w.started {
		w.start(l.opts.Env.Get("AGENT_LSP_WATCH"))
	}
	// No event tells of a root that is replaced while some process is still in it.
	root := lstat(l.ws.Root()).inode
	complete := w.watcher.drain(dirty) && root == w.root
	w.root = root
	for path := range w.missed {
		if _, reported := dirty[path]; reported {
			delete(w.missed, path)
		}
		dirty[path] = struct{}{}
	}
	workers := 2 * runtime.GOMAXPROCS(0)
	if targets, ok := l.targets(dirty); ok && complete && w.sound {
		walk := l.newWalk(ctx, w.watcher, workers)
		for path, in := range targets {
			walk.visit(path, lstat(l.abs(path)), walk.entry(path), in)
		}
		// A new hard link may have been written through, and only a sweep finds its other names.
		if found, err := walk.wait(); err != nil || !slices.ContainsFunc(found, newlyLinked) {
			w.relied = true
			l.auditSoon()
			return found, err
		}
	}
	walk := l.newWalk(ctx, w.watcher, workers)
	walk.whole()
	w.sound, w.relied = true, false
	return walk.wait()
}

func newlyLinked(f finding) bool {
	return f.stat.linked && (!f.was.linked || f.was.inode != f.stat.inode)
}

// targets returns the fewest paths whose walks cover the dirty ones, unless a sweep is better.
func (l *Log) targets(dirty map[string]struct{}) (map[string]scope, bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	large := l.index.count >= watchFrom && len(dirty)+len(l.index.linked) < l.index.count/4
	if !l.watching.sound || l.index.root.Kind != folder || !large && !l.watching.always {
		return nil, false
	}
	maps.Copy(dirty, l.index.linked)
	targets, rules := map[string]scope{}, map[string]*workspace.Ignore{}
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
	if rules[""] == nil {
		rules[""] = l.ws.Ignore()
	}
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

func (l *Log) auditSoon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.due && l.watching.missed == nil {
		l.due = true
		l.audits.Reset(auditDelay)
	}
}

// audit sweeps on one core, with no command waiting for it, and captures what differs.
func (l *Log) audit(ctx context.Context) error {
	l.mu.Lock()
	l.due = false
	began := l.clock.next()
	l.mu.Unlock()
	walk := l.newWalk(ctx, nil, 1)
	walk.whole()
	found, err := walk.wait()
	if err != nil {
		return err
	}
	return l.exclusively(ctx, func() (err error) {
		w := &l.watching
		if len(found) > 0 {
			w.missed = map[string]int64{}
			for _, f := range found {
				w.missed[f.path] = f.stat.ctime
			}
			err, w.missed = l.capture(ctx), nil
		}
		w.unaudited = slices.DeleteFunc(w.unaudited, func(ran *window) bool { return ran.to < began })
		return err
	})
}

// lastAudit makes sure that no command's change is later taken for the user's.
func (l *Log) lastAudit() {
	l.capturing <- struct{}{}
	needed := len(l.watching.unaudited) > 0
	<-l.capturing
	if needed && l.db.Err() == nil {
		if err := l.audit(context.Background()); err != nil {
			l.opts.Log.Error().Err(err).Msg("capture")
		}
	}
}

// blameFor returns ambient, unless the finding is one that the watcher missed.
func (t *tx) blameFor(f finding, ambient *blame) *blame {
	ctime, missed := t.watching.missed[f.path]
	// An unchanged stat with other content is a write that came between the stat and the read.
	if !missed || ctime != f.stat.ctime || ctime == 0 || f.stat == f.was {
		return ambient
	}
	at := positionAt(time.Unix(0, ctime))
	return t.blame(slices.DeleteFunc(slices.Concat(t.watching.unaudited, t.windows), func(w *window) bool {
		return at+position(tick.Microseconds()) < w.from || w.to != 0 && at > w.to
	}))
}
