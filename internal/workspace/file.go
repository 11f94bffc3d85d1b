package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
)

// File is a file's content at one moment.
type File struct {
	Exists  bool
	Data    []byte // For an unsaved buffer: the bytes that saving it would write.
	Mode    fs.FileMode
	Unsaved bool
}

// Same reports whether two files have the same content, wherever it is held.
func (f File) Same(other File) bool {
	return f.Exists == other.Exists && bytes.Equal(f.Data, other.Data)
}

// Read returns a file as the user sees it. A missing file is no error. A folder,
// link or device is ErrNotRegular, and Mode then says which.
func (w *Workspace) Read(ctx context.Context, ed *Editor, p Path) (File, error) {
	w.refresh(ctx, ed, p)
	file, _, err := w.read(ed, p)
	return file, err
}

// read also returns the unsaved copies, of which the first is the file.
func (w *Workspace) read(ed *Editor, p Path) (File, []draft, error) {
	disk, err := ReadDisk(p)
	if err != nil {
		return disk, nil, err
	}
	drafts := w.drafts(ed, p, disk)
	if len(drafts) == 0 {
		return disk, nil, nil
	}
	return drafts[0].file(drafts[0].text), drafts, nil
}

// Write gives a file new content, or returns ErrChanged if it no longer holds old
// or p no longer leads to it. A file with unsaved text is edited in its editor, and
// saved if the editor offers that; the result then includes what saving changed.
// Any other is written durably on disk, with its parent folders. Callers keep
// writes to one path apart.
func (w *Workspace) Write(ctx context.Context, ed *Editor, p Path, old File, data []byte) (File, error) {
	if len(data) > MaxFileSize {
		return File{}, fmt.Errorf("%s: the new content is %w", p.Rel, ErrTooLarge)
	}
	if err := w.direct(p); err != nil {
		return File{}, err
	}
	w.refresh(ctx, ed, p)
	if err := ctx.Err(); err != nil {
		return File{}, err
	}
	if w.mayBeUnsaved(p) {
		current, drafts, err := w.read(ed, p)
		if err != nil {
			return File{}, err
		}
		if !current.Same(old) {
			return File{}, changed(p)
		}
		if len(drafts) > 0 {
			return w.writeDrafts(ctx, p, drafts, data)
		}
	}
	return w.writeDisk(p, old, data)
}

// direct checks that no link has come into a path since it was resolved.
func (w *Workspace) direct(p Path) error {
	now, err := w.Resolve(p.Abs)
	if err == nil && now.Abs != p.Abs {
		err = fmt.Errorf("%s %w: it now leads to %s", p.Rel, ErrChanged, now.Rel)
	}
	return err
}

func changed(p Path) error { return fmt.Errorf("%s %w; read it again", p.Rel, ErrChanged) }
