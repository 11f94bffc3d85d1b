package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"go.lsp.dev/uri"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
)

// Path names a file, which need not exist.
type Path struct {
	Abs    string
	Rel    string // With forward slashes: "." for the root, and absolute when outside.
	Inside bool
}

// URI returns the path's file URI.
func (p Path) URI() string { return string(uri.File(p.Abs)) }

// At returns the path that is spelled rel, following no links.
func (w *Workspace) At(rel string) Path {
	abs := filepath.FromSlash(rel)
	if filepath.IsAbs(abs) {
		return w.path(filepath.Clean(abs))
	}
	return w.path(filepath.Join(w.root, abs))
}

func (w *Workspace) path(abs string) Path {
	if abs == w.root {
		return Path{abs, ".", true}
	}
	rel, inside := strings.CutPrefix(abs, w.prefix)
	return Path{abs, filepath.ToSlash(rel), inside}
}

// Resolve follows a relative or absolute path, through every link, to the place
// that opening or creating it would reach, spelled as it is on disk.
func (w *Workspace) Resolve(path string) (Path, error) {
	if path == "" || strings.ContainsRune(path, 0) {
		return Path{}, fmt.Errorf("%.200q is not a path; give one that is absolute or relative to the workspace", path)
	}
	at, rest := w.start(w.root, filepath.FromSlash(path))
	for links := 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		next := filepath.Join(at, name)
		if name == "" || name == "." || name == ".." {
			at = next
			continue
		}
		info, err := os.Lstat(next)
		switch {
		case absent(err):
			at = next
		case err != nil:
			return Path{}, describe(path, err)
		case info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0: // A Windows junction is irregular.
			at = filepath.Join(at, w.spelling(at, name, info))
		case links == maxLinks:
			return Path{}, fmt.Errorf("%s: its links form a loop", path)
		default:
			links++
			if target, err := os.Readlink(next); err == nil {
				at, rest = w.start(at, target+separator+rest)
			} else {
				at = next
			}
		}
	}
	return w.path(at), nil
}

// start splits a path into a folder that is known to be free of links and the rest.
func (w *Workspace) start(dir, path string) (at, rest string) {
	if rest, ok := strings.CutPrefix(path, w.prefix); ok {
		return w.root, rest
	}
	if !filepath.IsAbs(path) {
		return dir, path
	}
	volume := filepath.VolumeName(path)
	return strings.ToUpper(volume) + separator, path[len(volume):]
}

// spelling returns the name that dir lists for an entry. It differs from name
// only where the file system ignores letter case.
func (w *Workspace) spelling(dir, name string, info fs.FileInfo) string {
	other := strings.ToUpper(name)
	if other == name {
		other = strings.ToLower(name)
	}
	// The root and its parents keep the spelling that the workspace was opened with.
	if other == name || strings.HasPrefix(w.prefix, withSeparator(filepath.Join(dir, name))) {
		return name
	}
	if twin, err := os.Lstat(filepath.Join(dir, other)); err != nil || !os.SameFile(info, twin) {
		return name
	}
	entries, _ := os.ReadDir(dir)
	found := name
	for _, entry := range entries {
		if entry.Name() == name {
			return name
		}
		if strings.EqualFold(entry.Name(), name) {
			found = entry.Name()
		}
	}
	return found
}

func withSeparator(dir string) string { return strings.TrimSuffix(dir, separator) + separator }

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// describe names the path as the caller knows it, in place of a system call and its argument.
func describe(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	} else if e, ok := errors.AsType[*os.LinkError](err); ok {
		err = e.Err
	}
	return fmt.Errorf("%.300s: %w", path, err)
}
