package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// carry returns paths, and those of the last survey that now lie in a folder
// which the scan passed over. Otherwise one command could uncover a path for
// the next by making its folder look rebuildable. The list outlives the owner.
func (s *Sandbox) carry(list string, paths, passed []string) ([]string, error) {
	s.carrying.Lock()
	defer s.carrying.Unlock()
	file := filepath.Join(s.Dir, list)
	last, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read what the sandbox protects: %w", err)
	}
	for rel := range strings.SplitSeq(string(last), "\x00") {
		path := s.Workspace.At(rel).Abs
		if slices.ContainsFunc(passed, func(folder string) bool { return path != folder && below(path, folder) }) {
			paths = append(paths, path)
		}
	}
	paths = s.real(paths)
	slices.Sort(paths)
	paths = slices.Compact(paths)
	var now strings.Builder
	for _, path := range paths {
		now.WriteString(s.Workspace.At(path).Rel + "\x00")
	}
	if now.String() == string(last) {
		return paths, nil
	}
	if err := errors.Join(os.MkdirAll(s.Dir, 0o700), os.WriteFile(file+".new", []byte(now.String()), 0o600)); err != nil {
		return nil, fmt.Errorf("note what the sandbox protects: %w", err)
	}
	return paths, os.Rename(file+".new", file)
}
