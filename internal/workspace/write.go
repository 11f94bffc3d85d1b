package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/agent-lsp/agent-lsp/internal/failpoint"
)

const modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// errInPlace means that a new file cannot stand in for the old one.
var errInPlace = errors.New("cannot be replaced")

// tempPath is the one temporary name that a write of p uses, so that recovery can remove it.
func tempPath(p Path) string {
	sum := sha256.Sum256([]byte(filepath.Base(p.Abs)))
	return filepath.Join(filepath.Dir(p.Abs), fmt.Sprintf(".agent-lsp-%x.tmp", sum[:6]))
}

// RemoveTemp deletes what a write of p that was cut short may have left.
func RemoveTemp(p Path) { _ = os.Remove(tempPath(p)) }

// IsTemp reports whether a file's name is one that tempPath gives.
func IsTemp(name string) bool {
	const prefix, suffix = ".agent-lsp-", ".tmp"
	return len(name) == len(prefix)+12+len(suffix) && name[:len(prefix)] == prefix && name[len(name)-len(suffix):] == suffix
}

func (w *Workspace) writeDisk(p Path, old File, data []byte) (File, error) {
	// Noted first, since an editor may report the new content before the write returns.
	w.remember(p, old.Data, data)
	var mode fs.FileMode
	var err error
	if old.Exists {
		mode, err = overwrite(p, old, data)
	} else if err = makeFolder(filepath.Dir(p.Abs)); err == nil {
		mode, err = replace(p, nil, old, data)
	}
	if errors.Is(err, ErrChanged) {
		return File{}, err
	} else if err != nil {
		return File{}, describe("write "+p.Rel, err)
	}
	return File{Exists: true, Data: data, Mode: mode}, nil
}

// overwrite replaces an existing file atomically where that loses nothing. One
// with other hard links, an owner that we cannot give, or a folder that we cannot
// write is changed in place.
func overwrite(p Path, old File, data []byte) (fs.FileMode, error) {
	// Opening it for writing makes a read-only file refuse, as a rename would not.
	f, err := os.OpenFile(p.Abs, os.O_WRONLY|openFlags, 0)
	if err != nil {
		return 0, errors.Join(holds(p, old), err)
	}
	defer f.Close()
	mode, err := replace(p, f, old, data)
	if !errors.Is(err, errInPlace) {
		return mode, err
	}
	if err := holds(p, old); err != nil {
		return 0, err
	}
	if err := fill(f, data); err != nil {
		return 0, errors.Join(err, fill(f, old.Data))
	}
	return mode, nil
}

// replace renames a synced temporary file over p. original is nil for a new file.
func replace(p Path, original *os.File, old File, data []byte) (mode fs.FileMode, err error) {
	temp, mode, err := createLike(tempPath(p), original)
	if err != nil {
		return mode, err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(temp.Name())
		}
	}()
	_, err = temp.Write(data)
	if err == nil && original != nil {
		err = temp.Chmod(mode & modeBits) // After the write, which clears setuid.
	}
	if err = errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return 0, err
	}
	failpoint.Hit("workspace.beforeRename")
	// Checked last, to leave the least time for another writer.
	if err = holds(p, old); err != nil {
		return 0, err
	}
	if original != nil {
		_ = original.Close() // Windows renames nothing over an open file.
	}
	if err = os.Rename(temp.Name(), p.Abs); err != nil {
		return 0, err
	}
	syncFolder(filepath.Dir(p.Abs))
	return mode, nil
}

// createLike makes an empty file with the owner and attributes of original, if
// there is one, and returns the mode that it is to have.
func createLike(name string, original *os.File) (*os.File, fs.FileMode, error) {
	if original == nil {
		temp, err := createAnew(name, 0o666)
		if err != nil {
			return nil, 0, err
		}
		info, err := temp.Stat()
		if err != nil {
			return nil, 0, errors.Join(err, temp.Close(), os.Remove(name))
		}
		return temp, info.Mode(), nil
	}
	info, err := original.Stat()
	if err != nil {
		return nil, 0, err
	}
	if hardLinked(original, info) {
		return nil, info.Mode(), errInPlace
	}
	temp, err := createAnew(name, 0o600)
	if errors.Is(err, fs.ErrPermission) {
		return nil, info.Mode(), errInPlace
	} else if err != nil {
		return nil, 0, err
	}
	if copyAttributes(temp, original, info) != nil {
		return nil, info.Mode(), errors.Join(errInPlace, temp.Close(), os.Remove(name))
	}
	return temp, info.Mode(), nil
}

// createAnew never opens what is already there, which may be a link.
func createAnew(name string, perm fs.FileMode) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL | openFlags
	f, err := os.OpenFile(name, flags, perm)
	if errors.Is(err, fs.ErrExist) && os.Remove(name) == nil {
		return os.OpenFile(name, flags, perm)
	}
	return f, err
}

// holds returns ErrChanged unless the disk has want at p. It reads in pieces,
// which for a large file is several times as fast as ReadDisk.
func holds(p Path, want File) error {
	switch info, err := os.Lstat(p.Abs); {
	case err != nil && !absent(err):
		return err
	case (err == nil) != want.Exists || want.Exists && !info.Mode().IsRegular():
		return changed(p)
	case !want.Exists:
		return nil
	}
	f, err := OpenRead(p.Abs)
	if err != nil {
		return err
	}
	defer f.Close()
	for rest, piece := want.Data, make([]byte, min(len(want.Data)+1, 256<<10)); ; {
		n, err := f.Read(piece)
		var same bool
		switch rest, same = bytes.CutPrefix(rest, piece[:n]); {
		case !same || errors.Is(err, io.EOF) && len(rest) > 0:
			return changed(p)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func fill(f *os.File, data []byte) error {
	if _, err := f.WriteAt(data, 0); err != nil {
		return err
	}
	failpoint.Hit("workspace.beforeTruncate")
	return errors.Join(f.Truncate(int64(len(data))), f.Sync())
}

// makeFolder is os.MkdirAll, durably.
func makeFolder(dir string) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	syncFolder(filepath.Dir(dir))
	return nil
}

// syncFolder makes a change to a folder's entries durable where the system can.
// The change has happened either way, so a failure is not the write's.
func syncFolder(dir string) {
	if f, err := os.OpenFile(dir, os.O_RDONLY|openFlags, 0); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}
