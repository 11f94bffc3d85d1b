package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/policy"
)

const asideSuffix = ".sandboxed"

// Sequel is what must follow a confined command. A mount protects only a path
// that exists, so the command can make a .git or a configuration file. Git would
// run that repository's hooks and settings with the user's rights, and no rewind
// would remove it. Under another name it is inert, and captured like any file.
type Sequel struct {
	sandbox *Sandbox
	cfg     *config.Config
	began   time.Time
	repos   []fs.FileInfo
	configs []string
}

func (s *Sandbox) sequel(cfg *config.Config, l layout) *Sequel {
	q := &Sequel{sandbox: s, cfg: cfg, began: time.Now(), configs: s.real(policy.ConfigPaths(s.Workspace, cfg))}
	for _, repo := range l.repos {
		if info, err := os.Lstat(repo); err == nil {
			q.repos = append(q.repos, info)
		}
	}
	return q
}

// SetAside renames what the ended command made, and returns what to tell the
// model. The user may have been at work meanwhile, and beside a background job
// probably was, so what can run no program stays if it may be theirs.
func (q *Sequel) SetAside(background bool) string {
	ws := q.sandbox.Workspace
	found := newScan(ws, q.cfg)
	_ = found.folder(context.Background(), "", ws.Ignore()) // Past its limit, what it has found still counts.
	made := slices.DeleteFunc(found.repos, func(repo string) bool { return q.spares(repo, background) })
	for _, path := range q.sandbox.real(policy.ConfigPaths(ws, q.cfg)) {
		if !background && path != ws.Root() && below(path, ws.Root()) && !slices.Contains(q.configs, path) {
			made = append(made, path)
		}
	}
	var notes []string
	for _, path := range outermost(made) {
		if aside, err := moveAside(path); err != nil {
			notes = append(notes, fmt.Sprintf("%s could not be renamed (%v), so ask the user to remove it", ws.At(path).Rel, err))
		} else {
			notes = append(notes, ws.At(path).Rel+" is now "+ws.At(aside).Rel)
		}
	}
	if len(notes) == 0 {
		return ""
	}
	return "The sandbox keeps no new repository or agent configuration; to make one, ask with unsandboxed. " + strings.Join(notes, "; ")
}

func (q *Sequel) spares(repo string, background bool) bool {
	info, err := os.Lstat(repo)
	if err != nil || q.knows(repo) {
		return true
	}
	own, common := policy.GitDirs(filepath.Dir(repo))
	// A worktree or submodule of a repository that was read-only cannot be the command's.
	for _, target := range q.sandbox.real([]string{own}) {
		for dir := target; info.Mode().IsRegular() && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if q.knows(dir) {
				return true
			}
		}
	}
	inert, cloned := policy.InertRepository(common)
	// File times come from a coarse clock.
	return inert && info.IsDir() && own == common && (background || cloned || info.ModTime().Before(q.began.Add(-2*time.Second)))
}

// knows reports whether path is a repository that was there before the command.
func (q *Sequel) knows(path string) bool {
	info, err := os.Lstat(path)
	for _, old := range q.repos {
		// A link can be replaced by one with the same inode number.
		if err == nil && os.SameFile(old, info) && (info.Mode()&fs.ModeSymlink == 0 || info.ModTime().Equal(old.ModTime())) {
			return true
		}
	}
	return false
}

func moveAside(path string) (string, error) {
	aside := path + asideSuffix
	for n := 2; ; n++ {
		if _, err := os.Lstat(aside); err != nil {
			break
		}
		aside = fmt.Sprint(path, asideSuffix, n)
	}
	if dir, err := os.Stat(filepath.Dir(path)); err == nil && dir.Mode()&0o200 == 0 {
		_ = os.Chmod(filepath.Dir(path), dir.Mode()|0o200) // The rename reports a failure.
	}
	return aside, os.Rename(path, aside)
}
