// Package workspace is the only way to a user's file: the disk, the buffers
// that editors hold over it, paths and ignore rules.
//
// An unsaved buffer is the truth for its file, and a clean buffer never shadows
// the disk. Where a method takes an *Editor, that is the client whose turn is
// running. Its buffers come first. It may be nil or detached.
package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// MaxFileSize is the size of the largest file that is read or written.
const MaxFileSize = 64 << 20

// Errors that callers tell apart with errors.Is.
var (
	ErrChanged     = errors.New("changed since it was read")
	ErrTooLarge    = errors.New("larger than the limit of 64 MiB")
	ErrNotRegular  = errors.New("not a regular file")
	ErrUnsupported = errors.New("the client does not offer this")
)

// Workspace is a root folder and the editors attached to it. It is safe for concurrent use.
type Workspace struct {
	root           string
	prefix         string // root with a final separator
	globalExcludes func() string

	mu      sync.Mutex // Guards what follows, and every Editor and buffer. Never held across a request.
	editors []*Editor
	recent  history
	onSave  func(Path)
	past    Past
}

// Open returns the workspace at an existing folder.
func Open(root string) (*Workspace, error) {
	abs, err := filepath.Abs(root)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return nil, fmt.Errorf("open workspace: %w", err)
	}
	if info, err := os.Stat(abs); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("open workspace: %s is not a folder", root)
	}
	w := &Workspace{root: abs, prefix: withSeparator(abs)}
	w.globalExcludes = sync.OnceValue(func() string { return globalExcludes(abs) })
	return w, nil
}

// Root returns the absolute path of the workspace, free of links.
func (w *Workspace) Root() string { return w.root }

// OnSave sets the function that hears of each save that an editor reports,
// except those that Write asked for. It runs on the client's read loop, so it
// must not wait for that client.
func (w *Workspace) OnSave(f func(Path)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onSave = f
}

// Past reports whether match accepts content that a file once had on disk.
type Past func(p Path, match func(data []byte) bool) bool

// SetPast sets what tells a buffer that opens out of date from one that opens unsaved.
func (w *Workspace) SetPast(past Past) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.past = past
}
