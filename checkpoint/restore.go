package checkpoint

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/failpoint"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// result is a step as it is being taken.
type result struct {
	step
	reached state  // What the path holds, as far as this rewind knows.
	unsaved bool   // It holds that in a buffer only.
	saved   []byte // What an editor made of To when it saved.
	err     error
}

func (r *result) change() (c change, changed bool) {
	c = change{path: string(r.Path), Before: r.From, After: r.reached, InBuffer: r.unsaved, InPlace: r.InPlace}
	if r.err == nil {
		c.Reverts, c.Amends = r.Reverts, r.Amends
	}
	return c, r.reached != r.From
}

// swaps reports whether a folder takes the place of something else, or the other way round.
func (s step) swaps() bool {
	return s.From.Kind != absent && s.To.Kind != absent && (s.From.Kind == folder) != (s.To.Kind == folder)
}

// restore takes steps, which are in the order of their paths. It can be repeated:
// a path that holds To is done, one that holds From is pending, and any other is
// left alone. Deletions come last, except for what is in the way.
func (l *Log) restore(ctx context.Context, ed *workspace.Editor, steps []step) []*result {
	results, wanted := make([]*result, len(steps)), map[string]bool{}
	for i, s := range steps {
		results[i] = &result{step: s, reached: s.From}
		if s.To.Kind != absent && (s.From.Kind != folder || s.To.Kind != folder) {
			wanted[strings.ToLower(string(s.Path))] = true
		}
	}
	if len(steps) > 0 {
		_ = os.MkdirAll(l.ws.Root(), 0o777) // A command may have removed it. If this fails, so does each step.
	}
	deepFirst := slices.Clone(results)
	slices.Reverse(deepFirst)
	each := func(results []*result, when func(*result) bool, do func(*result) error) {
		for _, r := range results {
			if r.err == nil && when(r) {
				r.err = do(r)
			}
		}
	}
	each(results, func(r *result) bool { return r.From.Kind == folder }, l.openFolder)
	each(deepFirst, func(r *result) bool { return r.swaps() || r.To.Kind == absent && inTheWay(string(r.Path), wanted) }, l.remove)
	each(results, func(r *result) bool { return r.To.Kind == folder }, l.makeFolder)
	l.putAll(ctx, ed, results)
	each(deepFirst, func(r *result) bool { return r.To.Kind == absent && r.reached.Kind != absent }, l.remove)
	for _, r := range deepFirst {
		l.closeFolder(r)
	}
	l.syncFolders(steps)
	return results
}

// inTheWay reports whether a path, or a folder above it, stands where something
// is to be restored. That includes another letter case, which some disks ignore.
func inTheWay(path string, wanted map[string]bool) bool {
	for ; path != ""; path = parentOf(path) {
		if wanted[strings.ToLower(path)] {
			return true
		}
	}
	return false
}

func (l *Log) syncFolders(steps []step) {
	folders := map[string]bool{}
	for _, s := range steps {
		folders[parentOf(string(s.Path))] = true
	}
	inParallel(slices.Collect(maps.Keys(folders)), func(dir string) { workspace.SyncFolder(l.ws.At(dir)) })
}

// openFolder lets the rewind work in a folder that a command made read-only.
func (l *Log) openFolder(r *result) error {
	if now := l.look(string(r.Path)); now.Kind == folder && now.Mode&0o700 != 0o700 {
		return workspace.SetMode(l.ws.At(string(r.Path)), now.Mode|0o700)
	}
	return nil
}

// closeFolder gives a folder its final mode, which is the old one if its step failed.
func (l *Log) closeFolder(r *result) {
	if r.reached.Kind == folder && l.look(string(r.Path)).Kind == folder {
		if err := workspace.SetMode(l.ws.At(string(r.Path)), r.reached.Mode); r.err == nil {
			r.err = err
		}
	}
}

func (l *Log) remove(r *result) error {
	switch now := l.look(string(r.Path)); {
	case now.Kind == absent || now.sameContent(r.To):
	case now.state != r.From && (now.Kind != folder || r.From.Kind != folder):
		return workspace.ErrChanged
	default:
		if err := workspace.Remove(l.ws.At(string(r.Path))); err != nil {
			return err
		}
	}
	r.reached = state{}
	return nil
}

func (l *Log) makeFolder(r *result) (err error) {
	if now := l.look(string(r.Path)); now.Kind == absent {
		if err = l.inRealFolder(r); err == nil {
			err = workspace.MakeFolder(l.ws.At(string(r.Path)), r.To.Mode)
		}
	} else if now.Kind != folder {
		err = workspace.ErrChanged
	}
	if err == nil {
		r.reached = r.To
	}
	return err
}

// inRealFolder keeps a step from writing through a link.
func (l *Log) inRealFolder(r *result) error {
	if dir := parentOf(string(r.Path)); l.look(dir).Kind != folder {
		return fmt.Errorf("%s is not a folder", wire(dir))
	}
	return nil
}

func (l *Log) putAll(ctx context.Context, ed *workspace.Editor, results []*result) {
	var linked sync.Mutex // Two paths may be one file.
	inParallel(results, func(r *result) {
		if r.err != nil || !r.To.hasContent() {
			return
		}
		if r.InPlace && lstat(l.abs(string(r.Path))).linked {
			linked.Lock()
			defer linked.Unlock()
		}
		r.err = l.put(ctx, ed, r)
		failpoint.Hit("checkpoint.restoredFile")
	})
}

// put restores a file or a link.
func (l *Log) put(ctx context.Context, ed *workspace.Editor, r *result) error {
	path := string(r.Path)
	if l.look(path).state == r.To && (!r.InBuffer || !slices.Contains(l.ws.Unsaved(ed), l.ws.At(path))) {
		r.reached = r.To
		return nil
	}
	data, err := l.db.Blob(r.To.Hash)
	if err != nil {
		return err
	} else if r.InBuffer {
		return l.putInBuffer(ctx, ed, r, data)
	} else if err := l.inRealFolder(r); err != nil {
		return err
	}
	check := func() error {
		// Restoring another of its hard links may have restored this one, or a crash half restored it.
		now, inPlace := l.look(path), r.InPlace && lstat(l.abs(path)).linked
		if now.state != r.reached && now.state != r.To && (!inPlace || !l.torn(r.From, r.To, now)) {
			return workspace.ErrChanged
		}
		return nil
	}
	if r.To.Kind == link {
		err = workspace.RestoreLink(l.ws.At(path), string(data), check)
	} else {
		err = l.ws.RestoreFile(l.ws.At(path), workspace.Restore{Data: data, Mode: r.To.Mode, InPlace: r.InPlace, Check: check})
	}
	if err == nil {
		r.reached = r.To
	}
	return err
}

func (l *Log) putInBuffer(ctx context.Context, ed *workspace.Editor, r *result, data []byte) error {
	p := l.ws.At(string(r.Path))
	old, err := l.ws.Read(ctx, ed, p)
	if err != nil || !versionOf(p, old, nil).sameContent(r.From) {
		return workspace.ErrChanged
	}
	final, err := l.ws.Write(ctx, ed, p, old, data)
	if err != nil {
		return err
	}
	now := versionOf(p, final, nil)
	if r.To.Mode != r.From.Mode && workspace.SetMode(p, r.To.Mode) == nil {
		now.Mode = r.To.Mode
	}
	r.reached, r.unsaved, r.saved = now.state, now.unsaved, now.data
	return nil
}
