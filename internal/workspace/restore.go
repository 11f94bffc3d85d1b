package workspace

import (
	"errors"
	"io/fs"
	"os"
)

// The functions here put a path back as it was, on disk. Each acts on the path
// itself, never on what a link there leads to, and needs its folder to exist.
// What they do is durable once SyncFolder has been called for that folder.

// Restore is a file's content and mode to put back.
type Restore struct {
	Data []byte
	Mode fs.FileMode
	// Write through the file's hard links, if it has any. Otherwise it parts from them.
	InPlace bool
	// Called at the last moment. An error from it leaves the path alone.
	Check func() error
}

// RestoreFile makes p a regular file, whether it is now missing, a file or a link.
func (w *Workspace) RestoreFile(p Path, r Restore) error {
	w.remember(p, r.Data)
	info, err := os.Lstat(p.Abs)
	if err != nil || !info.Mode().IsRegular() {
		return restoreByRename(p, nil, nil, r)
	}
	original, err := os.OpenFile(p.Abs, os.O_RDONLY|openFlags, 0)
	if err != nil {
		return describe(p.Rel, err)
	}
	defer original.Close()
	if r.InPlace && hardLinked(original, info) {
		return restoreInPlace(p, r)
	}
	return restoreByRename(p, original, info, r)
}

func restoreByRename(p Path, original *os.File, info fs.FileInfo, r Restore) error {
	temp, err := createAnew(tempPath(p), 0o600)
	if err != nil {
		return describe(p.Rel, err)
	}
	if original != nil {
		_ = copyAttributes(temp, original, info) // The content matters more than an owner that we cannot give.
		_ = original.Close()                     // Windows renames nothing over an open file.
	}
	_, err = temp.Write(r.Data)
	return moveInto(p, errors.Join(err, temp.Chmod(r.Mode), temp.Sync(), temp.Close()), r.Check)
}

// moveInto renames p's temporary file over it, or else removes that file.
func moveInto(p Path, err error, check func() error) error {
	if err == nil {
		err = check()
	}
	if err == nil {
		err = os.Rename(tempPath(p), p.Abs)
	}
	if err != nil {
		_ = os.Remove(tempPath(p))
	}
	return describeIf(p, err)
}

func restoreInPlace(p Path, r Restore) error {
	if err := r.Check(); err != nil {
		return describe(p.Rel, err)
	}
	f, err := os.OpenFile(p.Abs, os.O_WRONLY|openFlags, 0)
	if errors.Is(err, fs.ErrPermission) && os.Chmod(p.Abs, r.Mode|0o200) == nil {
		f, err = os.OpenFile(p.Abs, os.O_WRONLY|openFlags, 0)
	}
	if err == nil {
		err = errors.Join(fill(f, r.Data), f.Chmod(r.Mode), f.Close())
	}
	return describeIf(p, err)
}

// RestoreLink makes p a symbolic link, unless check fails at the last moment.
func RestoreLink(p Path, target string, check func() error) error {
	_ = os.Remove(tempPath(p)) // Only a crash leaves one.
	return moveInto(p, os.Symlink(target, tempPath(p)), check)
}

// MakeFolder makes a folder that its owner can fill, whatever its mode is to be.
func MakeFolder(p Path, mode fs.FileMode) error {
	return describeIf(p, os.Mkdir(p.Abs, mode|0o700))
}

// SetMode changes the mode of a file or folder.
func SetMode(p Path, mode fs.FileMode) error {
	info, err := os.Lstat(p.Abs)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return changed(p)
	} else if err == nil && info.Mode()&modeBits != mode {
		err = os.Chmod(p.Abs, mode)
	}
	return describeIf(p, err)
}

// Remove deletes a file, a link or an empty folder.
func Remove(p Path) error { return describeIf(p, os.Remove(p.Abs)) }

// SyncFolder makes the changes to a folder's entries durable.
func SyncFolder(p Path) { syncFolder(p.Abs) }

func describeIf(p Path, err error) error {
	if err == nil {
		return nil
	}
	return describe(p.Rel, err)
}
