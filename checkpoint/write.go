package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// Write begins a file tool's write, and keeps other writers from the path until
// Release. It returns workspace.ErrChanged if the file no longer holds old.
func (l *Log) Write(ctx context.Context, a Author, ed *workspace.Editor, p workspace.Path, old workspace.File, data []byte) (*Op, error) {
	if err := l.load(); err != nil {
		return nil, err
	}
	var missing []string
	if !old.Exists {
		missing = l.missingFolders(p.Rel)
	}
	lock, err := l.lock(ctx, append(missing, p.Rel))
	if err != nil {
		return nil, err
	}
	o := &Op{l: l, at: l.clock.next(), lock: lock, ed: ed, data: data, bulk: l.db.NewBulk(), intent: intent{Author: a.brief(), Path: name(p.Rel)}}
	if err := o.prepare(ctx, p, old); err != nil {
		o.Release()
		return nil, err
	}
	return o, nil
}

// prepare packs both contents, and logs what others did to the file before the tool gets to it.
func (o *Op) prepare(ctx context.Context, p workspace.Path, old workspace.File) (err error) {
	l := o.l
	if o.old, err = l.ws.Read(ctx, o.ed, p); err != nil {
		return err
	} else if !o.old.Same(old) {
		return fmt.Errorf("%s %w; read it again", p.Rel, workspace.ErrChanged)
	}
	if err := o.pack(); err != nil {
		return err
	}
	now := version{o.intent.Before, o.old.Data, o.old.Unsaved}
	if now.Kind == absent {
		for _, dir := range l.missingFolders(p.Rel) {
			o.intent.Folders = append(o.intent.Folders, name(dir))
		}
	}
	if !l.indexes(p.Rel, now.state) { // The difference may be an earlier command's.
		if err := l.Audit(ctx); err != nil {
			return err
		}
	}
	return l.update(func(t *tx) {
		t.claim(p.Rel, now)
		o.lock.armed = true
	})
}

// pack sets the intent's states. Storing the old content again repairs a damaged copy.
func (o *Op) pack() error {
	put := func(s *state, data []byte) (err error) {
		*s = state{Kind: file, Mode: o.old.Mode & modeBits}
		s.Hash, err = o.bulk.Put(bytes.NewReader(data))
		return err
	}
	var old errgroup.Group
	if o.old.Exists {
		old.Go(func() error { return put(&o.intent.Before, o.old.Data) })
	}
	return cmp.Or(put(&o.intent.After, o.data), old.Wait())
}

// indexes reports whether the index has a path as it is now, or has no file there.
func (l *Log) indexes(path string, now state) bool {
	l.mu.RLock()
	defer l.mu.RUnlock()
	indexed := l.index.get(path).state
	return indexed == now || indexed.Kind != file
}

// claim brings the index and the log up to a locked path's present version. Text
// that is not saved is logged as the user's change.
func (t *tx) claim(path string, now version) {
	disk := now
	if now.unsaved {
		disk = t.look(path)
	}
	if disk.hasContent() && disk.state != t.index.get(path).state {
		t.b.PutBlob(disk.data)
	}
	if t.sight(t.ambient(), path, disk.state); !now.unsaved {
		return
	}
	typed := change{path: path, Before: disk.state, After: now.state, InBuffer: true}
	t.logError(t.scanChanges(kv.Prefix(pathKeys(path)).Backward(), func(last change) error {
		if last.InBuffer {
			typed.Before = last.After
		}
		return kv.Stop
	}))
	if typed.Before != typed.After {
		t.b.PutBlob(now.data)
		t.log(&blame{change: change{By: rpc.AuthorUser}}, typed)
	}
}

// Do writes the file and logs the change. It returns the file as it then is.
func (o *Op) Do(ctx context.Context) (workspace.File, error) {
	l, p := o.l, o.l.ws.At(string(o.intent.Path))
	failpoint.Hit("checkpoint.beforeWrite")
	final, err := l.ws.Write(ctx, o.ed, p, o.old, o.data)
	failpoint.Hit("checkpoint.afterWrite")
	now := version{state: o.intent.Before}
	if err == nil && final.Exists && bytes.Equal(final.Data, o.data) {
		now = version{state{Kind: file, Mode: final.Mode & modeBits, Hash: o.intent.After.Hash}, o.data, final.Unsaved}
	} else if err == nil {
		now = versionOf(p, final, nil) // An editor changed it as it saved.
	} else if !errors.Is(err, workspace.ErrChanged) {
		found, readErr := l.ws.Read(context.WithoutCancel(ctx), o.ed, p)
		now = versionOf(p, found, readErr)
	}
	o.done = true
	return final, errors.Join(err, l.update(func(t *tx) { o.changes = t.settle(o.at, o.intent, now, err == nil) }))
}

// settle ends a write's intent, given what the path holds now. Content that is
// neither the old nor the new is the write's only if it is known to have finished, or is torn.
func (t *tx) settle(at position, in intent, now version, finished bool) (changes []change) {
	t.b.Delete(at.under(intentKeys))
	who := &blame{change: change{By: rpc.AuthorTool, Author: in.Author}, groups: []string{string(in.Author.Turn)}}
	for _, dir := range in.Folders {
		if made := t.look(string(dir)); made.Kind == folder {
			t.record(who, change{path: string(dir), After: made.state})
		}
	}
	c := change{path: string(in.Path), Before: in.Before, After: now.state, InBuffer: now.unsaved, InPlace: true}
	switch {
	case now.sameContent(in.Before):
		return nil
	case now.sameContent(in.After):
	case finished:
		t.b.PutBlob(now.data)
	case t.torn(in.Before, in.After, now):
		who.Doubt = "a write to it was cut short, and left it half written"
		t.b.PutBlob(now.data)
	default:
		who.Doubt = "a write to it was cut short, and it holds neither the old nor the new content"
		c.After, c.InBuffer = in.After, true // The index stays, and a capture finds what is there.
	}
	t.record(who, c)
	return []change{c}
}

// torn reports whether a file holds the start of a write's new content and the
// rest of its old, as an interrupted write in place leaves it.
func (l *Log) torn(from, to state, now version) bool {
	if from.Kind != file || now.Kind != file {
		return false
	}
	before, errBefore := l.db.Blob(from.Hash)
	after, errAfter := l.db.Blob(to.Hash)
	n := 0
	for n < min(len(after), len(now.data)) && after[n] == now.data[n] {
		n++
	}
	return errBefore == nil && errAfter == nil && len(now.data) >= len(before) && bytes.Equal(now.data[n:], before[min(n, len(before)):])
}
