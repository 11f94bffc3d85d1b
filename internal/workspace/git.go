package workspace

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// GitDirs returns where the .git in dir keeps its own data, and what it shares
// with other worktrees. In a submodule or a linked worktree, files point the way.
func GitDirs(dir string) (own, common string) {
	own, _ = follow(dir, ".git", "gitdir:")
	if common, ok := follow(own, "commondir", ""); ok {
		return own, common
	}
	return own, own
}

// follow returns the folder that the file dir/name names after prefix, or else dir/name.
func follow(dir, name, prefix string) (folder string, named bool) {
	file, _ := filepath.EvalSymlinks(dir + separator + name)
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		if target, ok := strings.CutPrefix(string(readSmall(file)), prefix); ok && target != "" {
			if folder = strings.TrimSpace(target); !filepath.IsAbs(folder) {
				folder = dir + separator + folder // Not cleaned, since ".." after a link is not the link's folder.
			}
			return folder, true
		}
	}
	return filepath.Join(dir, name), false
}

// globalExcludes returns the path of the user's own ignore file.
func globalExcludes(root string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "config", "--path", "core.excludesFile")
	git.Dir = root
	out, _ := git.Output()
	file := strings.TrimSpace(string(out))
	if file == "" {
		dir := os.Getenv("XDG_CONFIG_HOME")
		if dir == "" {
			home, _ := os.UserHomeDir()
			dir = filepath.Join(home, ".config")
		}
		file = filepath.Join(dir, "git", "ignore")
	} else if !filepath.IsAbs(file) {
		file = filepath.Join(root, file)
	}
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	return file
}
