package checkpoint

import (
	"fmt"

	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// blame says whose a change is.
type blame struct {
	change           // The fields that all of this author's changes share.
	groups []string  // The turns, or the rewind, that select them.
	tell   []*window // The commands that report them.
}

// tx changes the index and the log together, with Log.mu held.
type tx struct {
	*Log
	b   *kv.Batch
	git *gitState
	row []byte
}

// update commits what fill does, unsynced. If the commit fails the store
// refuses all further writes, so the index in memory need not be put back.
func (l *Log) update(fill func(*tx)) error {
	t := &tx{Log: l, b: l.db.NewBatch()}
	defer t.b.Discard()
	l.mu.Lock()
	defer l.mu.Unlock()
	if fill(t); t.b.Empty() {
		return nil
	}
	return t.b.CommitUnsynced()
}

func (t *tx) gitNow() gitState {
	if t.git == nil {
		t.git = new(readGit(t.ws.Root()))
	}
	return *t.git
}

// log appends c, which gives a path's states and how they changed, as who's.
func (t *tx) log(who *blame, c change) {
	c.seq, c.Head = t.clock.next(), t.gitNow().at
	c.By, c.Author, c.Doubt, c.Moved, c.Since = who.By, who.Author, who.Doubt, who.Moved, who.Since
	for _, w := range who.tell {
		w.saw(c)
	}
	t.b.SetJSON(c.seq.under(pathKeys(c.path)), c)
	t.b.Set(c.seq.under(logKeys), []byte(c.path))
	for _, group := range who.groups {
		t.b.Set(c.seq.under(groupKeys.Dir(group)), append([]byte{bit(!onlyFolders(c.Before, c.After))}, c.path...))
	}
	for _, s := range [...]state{c.Before, c.After} {
		if s.hasContent() {
			t.b.KeepBlob(s.Hash)
		}
	}
}

// note tells of something that no rewind reaches.
func (t *tx) note(who *blame, format string, args ...any) {
	t.log(who, change{Note: wire(fmt.Sprintf(format, args...))})
}

func (t *tx) set(path string, e entry) {
	t.index.set(path, e)
	if e.Kind == absent {
		t.b.Delete(indexKeys.Str(path))
	} else {
		t.row = e.encode(t.row[:0])
		t.b.Set(indexKeys.Str(path), t.row)
	}
}

// observe moves the index to what was found at a path, and logs the difference
// as who's. With no one to blame, the path is only entering or leaving capture.
func (t *tx) observe(who *blame, path string, now entry) {
	var old entry
	if n := t.index.find(path); n != nil {
		if old = n.entry; now.Kind != folder {
			below := who
			if now.Kind == skippedFolder {
				below = nil
			}
			for base := range n.kids {
				t.observe(below, join(path, base), entry{})
			}
		}
	}
	if old == now {
		return
	}
	if t.set(path, now); who != nil && path != "" {
		t.logDifference(who, path, old, now)
	}
}

func (t *tx) logDifference(who *blame, path string, old, now entry) {
	wasFolder, isFolder := old.Kind == skippedFolder, now.Kind == skippedFolder
	switch {
	case old.state == now.state:
		rewritten := old.Kind == skippedFile && old.Why != special && (old.stat.size != now.stat.size || old.stat.mtime != now.stat.mtime)
		if !rewritten || who.By == rpc.AuthorUser {
			return
		}
	case wasFolder && (isFolder || now.Kind == folder):
		return
	case wasFolder && now.Kind == absent || isFolder && onlyFolders(old.state, state{}):
		if who.By != rpc.AuthorUser {
			t.note(who, "%s was %s by %s, and is not captured: %s.", path, changeKind(old.state, now.state), who.what(), max(old.Why, now.Why))
		}
		return
	}
	t.log(who, change{path: path, Before: old.state, After: now.state, InPlace: old.stat.linked && old.stat.inode == now.stat.inode})
}

func (b *blame) what() string {
	if b.Author.Title == "" {
		return "a command"
	}
	return "`" + b.Author.Title + "`"
}

// sight is observe for one path that was read outside a capture, with the
// folders above it. The caller stores its content. Below a skipped folder or
// outside the workspace it does nothing.
func (t *tx) sight(who *blame, path string, now state) {
	if !inside(path) || t.index.root.Kind == skippedFolder {
		return
	}
	if parent := parentOf(path); parent != "" && (now.Kind == absent || !t.index.holds(path)) {
		above := t.look(parent)
		if above.hasContent() {
			t.b.PutBlob(above.data)
		}
		t.sight(who, parent, above.state)
	}
	old := t.index.get(path)
	if !t.index.holds(path) || old.state == now || old.Kind == skippedFolder && now.Kind == folder {
		return
	}
	e := entry{state: now}
	if now.Kind != absent {
		e.stat, e.racy = old.stat, true
	}
	if why := t.never(path); why != 0 && now.Kind != absent {
		e.state = state{Kind: skippedFolder, Why: why}
	}
	if t.index.pending() {
		who = nil
	}
	t.dirty[path] = struct{}{}
	t.observe(who, path, e)
}

// record logs a change that who made itself, and moves the index past it.
func (t *tx) record(who *blame, c change) {
	if t.log(who, c); !c.InBuffer {
		t.sight(nil, c.path, c.After)
	}
}

// fileEvents lists changes for editors, which have no use for folders. A path
// that changed more than once is listed once.
func (l *Log) fileEvents(changes []change) (events []rpc.FileEvent) {
	first, last := map[string]int{}, map[string]int{}
	for i, c := range changes {
		if _, ok := first[c.path]; !ok {
			first[c.path] = i
		}
		last[c.path] = i
	}
	for i, c := range changes {
		if before := changes[first[c.path]].Before; last[c.path] == i && !onlyFolders(before, c.After) {
			events = append(events, rpc.FileEvent{URI: l.ws.At(c.path).URI(), Path: wire(c.path), Kind: changeKind(before, c.After)})
		}
	}
	return events
}

func (l *Log) notify(a Author, events []rpc.FileEvent) {
	if len(events) > 0 && l.opts.Notify != nil {
		rpc.WorkspaceDidEdit.Send(l.opts.Notify, rpc.DidEditParams{ThreadID: a.Thread, TurnID: a.Turn, Changes: events})
	}
}
