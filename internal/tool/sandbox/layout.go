package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// Past maxMounts, setting up takes seconds.
const maxMounts = 400

// layout is what a confined command sees. Paths are real and absolute. All but
// the workspace and the private temporary folder is read-only to begin with.
type layout struct {
	root     string
	private  string
	readOnly []string // In the workspace
	hidden   []string
	pinned   []string // The workspace's folders that hold either, and so must not move
	repos    []string // Each .git
}

// survey looks at the workspace as it is now, since the last command may have changed it.
func (s *Sandbox) survey(ctx context.Context, cfg *config.Config) (l layout, err error) {
	defer func() { s.fits.Store(err == nil) }()
	ws := s.Workspace
	var uncaptured []string
	if s.Uncaptured != nil {
		if uncaptured, err = s.Uncaptured(ctx); err != nil {
			return l, err
		}
	}
	if slices.Contains(uncaptured, ws.Root()) {
		return l, fmt.Errorf("a rewind cannot take back commands in %s; open a project's folder instead", ws.Root())
	}
	found, err := s.scan(ctx, cfg)
	if err != nil {
		return l, err
	}
	hidden, hiddenErr := s.carry("hidden", found.hidden, found.passed)
	readOnly, readOnlyErr := s.carry("read-only", append(uncaptured, found.readOnly...), found.passed)
	if err := errors.Join(hiddenErr, readOnlyErr); err != nil {
		return l, err
	}
	l = arrange(ws.Root(), append(hidden, s.real(s.secrets(cfg))...), append(readOnly, s.real(policy.ConfigPaths(ws, cfg))...))
	l.repos = found.repos
	if n := len(l.readOnly) + len(l.hidden) + len(l.pinned); n > maxMounts {
		return l, fmt.Errorf("%d paths would have to be protected (secret files, repositories, files too large to capture, and their folders), "+
			"and the limit is %d; move some out of the workspace", n, maxMounts)
	}
	return l, nil
}

// arrange keeps the paths that need a rule of their own. The workspace shows
// through a hidden folder above it, which therefore covers nothing inside.
func arrange(root string, hidden, readOnly []string) layout {
	inside := func(p string) bool { return below(p, root) }
	secret := outermost(slices.DeleteFunc(slices.Clone(hidden), func(p string) bool { return !inside(p) || p == root }))
	l := layout{root: root, hidden: append(outermost(slices.DeleteFunc(hidden, inside)), secret...)}
	l.readOnly = outermost(slices.DeleteFunc(readOnly, func(p string) bool {
		return !inside(p) || slices.ContainsFunc(secret, func(h string) bool { return below(p, h) })
	}))
	for _, path := range slices.Concat(secret, l.readOnly) {
		for dir := filepath.Dir(path); dir != root && inside(dir); dir = filepath.Dir(dir) {
			l.pinned = append(l.pinned, dir)
		}
	}
	slices.Sort(l.pinned)
	l.pinned = slices.Compact(l.pinned)
	return l
}

func (s *Sandbox) secrets(cfg *config.Config) []string {
	paths := slices.Concat(s.Hidden, []string{"/run/secrets", "/run/user", "/etc/shadow", "/etc/ssh", "/etc/ssl/private"})
	if dir, err := config.DataDir(cfg.Env); err == nil {
		paths = append(paths, dir)
	}
	if dir := config.UserDir(cfg.Env); dir != "" {
		paths = append(paths, filepath.Join(dir, "config.toml"))
	}
	if home := cfg.Env.Home(); home != "" {
		paths = append(paths, redact.HomeSecrets(home)...)
	}
	for _, path := range cfg.Sandbox.Hide {
		paths = append(paths, cfg.Env.ExpandHome(path))
	}
	return paths
}

// real follows links, which cannot be mounted on, and drops what does not exist.
func (s *Sandbox) real(paths []string) (existing []string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			if p, err := s.Workspace.Resolve(path); err == nil {
				existing = append(existing, p.Abs)
			}
		}
	}
	return existing
}

// outermost sorts paths, and drops those below another.
func outermost(paths []string) (kept []string) {
	slices.SortFunc(paths, workspace.ComparePaths)
	for _, p := range paths {
		if len(kept) == 0 || !below(p, kept[len(kept)-1]) {
			kept = append(kept, p)
		}
	}
	return kept
}

// below reports whether path is folder or lies in it.
func below(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}
