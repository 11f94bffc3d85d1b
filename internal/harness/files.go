package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.lsp.dev/uri"
)

// Files maps paths to contents.
type Files map[string]string

// Absent is what Read returns for a file that does not exist.
const Absent = "\x00absent"

// Path resolves a path against the project's root. Every helper takes absolute paths too.
func (p *Project) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Root, path)
}

// URI returns a path's URI.
func (p *Project) URI(path string) uri.URI { return uri.File(p.Path(path)) }

// Write writes a file on disk, with its folders.
func (p *Project) Write(path, text string) {
	p.T.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.Path(path)), 0o755))
	p.must(os.WriteFile(p.Path(path), []byte(text), 0o644))
}

// Read returns a file's content on disk, or Absent.
func (p *Project) Read(path string) string {
	p.T.Helper()
	data, err := os.ReadFile(p.Path(path))
	if errors.Is(err, fs.ErrNotExist) {
		return Absent
	}
	p.must(err)
	return string(data)
}

// Expect checks a file's content on disk, which may be Absent.
func (p *Project) Expect(path, want string) {
	p.T.Helper()
	if got := p.Read(path); got != want {
		p.T.Errorf("%s holds %.2000q, want %.2000q", path, got, want)
	}
}

// Files returns the project's regular files outside .git.
func (p *Project) Files() Files {
	p.T.Helper()
	files := Files{}
	p.must(fs.WalkDir(os.DirFS(p.Root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		} else if err == nil && entry.Type().IsRegular() {
			files[path] = p.Read(path)
		}
		return err
	}))
	return files
}

// Contains checks that text holds each of the parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.4000s", part, text)
		}
	}
}

// Lacks checks that text holds none of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.4000s", part, text)
		}
	}
}
