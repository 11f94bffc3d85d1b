package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
)

// look reads one path from the disk. What can be reached only through a linked
// folder, or is spelled in another letter case, is not at that path.
func (l *Log) look(path string) version {
	p := l.ws.At(path)
	f, err := workspace.ReadDisk(p)
	if errors.Is(err, syscall.ELOOP) {
		return version{} // The loop is among its folders.
	}
	v := versionOf(p, f, err)
	direct := p.Abs
	if v.Kind == link {
		direct = filepath.Dir(direct)
	}
	if v.Kind != absent {
		if actual, err := l.ws.Resolve(direct); err == nil && actual.Abs != direct {
			return version{}
		}
	}
	return v
}

// versionOf reads the result of workspace.Read.
func versionOf(p workspace.Path, f workspace.File, err error) version {
	skip := func(why reason) version { return version{state: state{Kind: skippedFile, Why: why}} }
	switch {
	case err == nil && !f.Exists:
		return version{}
	case err == nil:
		v := fileVersion(f.Data, f.Mode)
		v.unsaved = f.Unsaved
		return v
	case errors.Is(err, workspace.ErrTooLarge):
		return skip(tooLarge)
	case !errors.Is(err, workspace.ErrNotRegular):
		return skip(unreadable)
	case f.Mode.IsDir():
		return version{state: state{Kind: folder, Mode: f.Mode & modeBits}}
	case f.Mode&fs.ModeSymlink == 0:
		return skip(special)
	}
	target, err := os.Readlink(p.Abs)
	if err != nil {
		return skip(unreadable)
	}
	return version{state: state{Kind: link, Hash: kv.Sum([]byte(target))}, data: []byte(target)}
}

// view reads paths as a user sees them, with unsaved buffers over the disk.
type view struct {
	l       *Log
	ed      *workspace.Editor
	unsaved map[string]bool
}

func (l *Log) view(ctx context.Context, ed *workspace.Editor) view {
	l.ws.Refresh(ctx, ed)
	v := view{l, ed, map[string]bool{}}
	for _, p := range l.ws.Unsaved(ed) {
		v.unsaved[p.Rel] = true
	}
	return v
}

func (v view) read(ctx context.Context, path string) version {
	if !v.unsaved[path] {
		return v.l.look(path)
	}
	p := v.l.ws.At(path)
	f, err := v.l.ws.Read(ctx, v.ed, p)
	return versionOf(p, f, err)
}

// missingFolders returns the folders above a path that do not exist, outermost first.
func (l *Log) missingFolders(path string) (missing []string) {
	for dir := range ancestors(path) {
		if lstat(l.abs(dir)) != (stat{}) {
			break
		}
		missing = append([]string{dir}, missing...)
	}
	return missing
}
