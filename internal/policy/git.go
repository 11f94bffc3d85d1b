package policy

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

var gitCommands = sync.OnceValue(func() map[string]program {
	const (
		diff = "stat shortstat numstat name-only name-status summary patch no-patch unified color no-color word-diff check " +
			"diff-filter find-renames no-renames no-ext-diff no-textconv ignore-all-space exit-code quiet "
		log = diff + "oneline graph decorate no-decorate all branches tags remotes reverse first-parent merges no-merges follow " +
			"abbrev-commit pretty format date max-count= skip= since= until= after= before= author= grep="
	)
	return map[string]program{
		"status":     {"bsuvzalno", "short branch porcelain untracked-files ignored", revisions},
		"diff":       {"MRUbpsuwz0123456789", diff + "cached staged merge-base", revisions},
		"log":        {"MUipsuwzG:S:n:0123456789", log, revisions},
		"show":       {"MUpsw0123456789", log, revisions},
		"blame":      {"elswL:", "porcelain date", revisions},
		"ls-files":   {"cdmosz", "cached deleted modified others stage exclude-standard", revisions},
		"rev-parse":  {"q", "abbrev-ref short verify show-toplevel git-dir is-inside-work-tree", revisions},
		"merge-base": {"", "is-ancestor", revisions},
		"branch":     {"arv", "all remotes list show-current verbose merged no-merged", nothing},
		"tag":        {"l", "list", nothing},
		"remote":     {"", "", nothing}, // Not -v, as an address may hold a token.
	}
})

func (j *judge) checkGit(p part, args []word) (why string, ok bool) {
	if len(args) > 0 && args[0].source == "--no-pager" {
		args = args[1:]
	}
	if len(args) == 0 || !args[0].plain() {
		return "", false
	}
	spec, listed := gitCommands()[args[0].value]
	if !listed {
		return "", false
	}
	why = j.checkFile(p, orHere(nil)[0], listing)
	for _, dir := range p.dirs {
		if why == "" {
			why = checkRepository(dir)
		}
	}
	if why == "" {
		why = j.checkCall(p, spec, args[1:])
	}
	return why, why == ""
}

// revisions vets operands that may be paths, or revision:path.
func revisions(j *judge, p part, c call) string {
	for _, w := range c.operands {
		if i := strings.LastIndexAny(w.value, ":)"); i >= 0 {
			w.value = w.value[i+1:]
			c.operands = append(c.operands, w)
		}
	}
	return each(reading)(j, p, c)
}

func nothing(_ *judge, _ part, c call) string {
	return first(c.operands, func(w word) string { return "with " + brief(w.source) + " it may change the repository" })
}

// Settings by which even git status runs a program, reads more settings or fetches.
var (
	gitRunners = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)(^|\])\s*(fsmonitor|external|textconv|command|program|promisor|partialclone|showsignature)\b|\[\s*(filter|include|hook)`)
	})
	gitHooks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)hookspath\s*=\s*"?([^"\r\n]*)`) })
)

// checkRepository objects to a repository whose own settings make git run
// programs: it may have come in an archive, or be a bare one that a project holds as plain files.
func checkRepository(dir string) string {
	for !exists(filepath.Join(dir, ".git")) {
		if exists(filepath.Join(dir, "HEAD")) {
			return "its folder may be a bare repository with settings of its own"
		} else if filepath.Dir(dir) == dir {
			return "it is not in a git repository"
		}
		dir = filepath.Dir(dir)
	}
	own := follow(dir, ".git", "gitdir:")
	common := own
	if exists(filepath.Join(own, "commondir")) {
		common = follow(own, "commondir", "")
	}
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
		if exists(filepath.Join(folder, "post-index-change")) {
			return "the repository has a post-index-change hook"
		}
	}
	return ""
}

// follow returns the folder that dir/name is, or that it names after prefix.
func follow(dir, name, prefix string) string {
	file := filepath.Join(dir, name)
	if target, ok := strings.CutPrefix(readRegular(file), prefix); ok && target != "" {
		return under(dir, strings.TrimSpace(target))
	}
	return file
}

// readRegular returns a regular file's text, or "".
func readRegular(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(file)
	return string(data)
}
