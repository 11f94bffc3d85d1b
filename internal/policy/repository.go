package policy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// Settings by which even git status runs a program, reads more settings or fetches.
var (
	gitRunners = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)(^|\])\s*(fsmonitor|external|textconv|command|program|promisor|partialclone|showsignature)\b|\[\s*(filter|include|hook)`)
	})
	gitHooks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)hookspath\s*=\s*"?([^"\r\n]*)`) })
)

var (
	gitHead  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(ref: refs/|[0-9a-f]{40})`) })
	gitPlain = sync.OnceValue(func() *regexp.Regexp {
		const keys = "repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|" +
			"objectformat|refstorage|url|fetch|remote|merge|vscode-merge-base|name|email"
		return regexp.MustCompile(`^((\[(core|user|extensions|(remote|branch) "[\w./-]+")\]|\t(` + keys + `) = [^\n\\]*)\n)+$`)
	})
)

// checkRepository objects to a repository whose own settings make git run
// programs: it may have come in an archive, or be a bare one that a project holds as plain files.
func checkRepository(dir string) string {
	for ; !isRepository(dir); dir = filepath.Dir(dir) {
		if workspace.Exists(filepath.Join(dir, "HEAD")) {
			return "its folder may be a bare repository with settings of its own"
		} else if filepath.Dir(dir) == dir || workspace.Exists(filepath.Join(dir, ".git")) {
			return "it is not in a git repository"
		}
	}
	own, common := workspace.GitDirs(dir)
	files, _ := filepath.Glob(filepath.Join(common, "modules", "*", "config"))
	hooks := []string{filepath.Join(common, "hooks")}
	for _, file := range append(files, filepath.Join(common, "config"), filepath.Join(own, "config.worktree")) {
		text := readRegular(file)
		if found := gitRunners().FindString(text); found != "" {
			return "the repository's settings make git run a program: " + strings.Trim(found, "[] \t\r\n")
		}
		for _, m := range gitHooks().FindAllStringSubmatch(text, -1) {
			hooks = append(hooks, under(dir, strings.TrimSpace(m[1])))
		}
	}
	for _, folder := range hooks {
		if workspace.Exists(filepath.Join(folder, "post-index-change")) {
			return "the repository has a post-index-change hook"
		}
	}
	return ""
}

// isRepository is false for a .git that git would pass over, to use one that has not been checked.
func isRepository(dir string) bool {
	own, common := workspace.GitDirs(dir)
	return gitHead().MatchString(readRegular(filepath.Join(own, "HEAD"))) && workspace.Exists(common+"/objects/.") && workspace.Exists(common+"/refs/.")
}

// InertRepository reports whether a git folder has no hooks and only the settings
// that init and clone write, so that no git command runs a program for it, and
// whether it has a remote.
func InertRepository(gitDir string) (inert, cloned bool) {
	settings := readRegular(filepath.Join(gitDir, "config"))
	hooks, _ := os.ReadDir(filepath.Join(gitDir, "hooks"))
	inert = gitPlain().MatchString(settings) && !workspace.Exists(filepath.Join(gitDir, "modules")) &&
		!slices.ContainsFunc(hooks, func(hook os.DirEntry) bool { return filepath.Ext(hook.Name()) != ".sample" })
	return inert, strings.Contains(settings, "[remote ")
}

// readRegular returns a regular file's text, or "".
func readRegular(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(file)
	return string(data)
}
