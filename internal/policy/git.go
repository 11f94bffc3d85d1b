package policy

import (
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
		"status":     {"bsuzalno", "short branch porcelain untracked-files ignored", revisions},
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
	if why == "" {
		why = first(p.dirs, checkRepository)
	}
	if why == "" {
		why = j.checkCall(p, spec, args[1:])
	}
	if why == "" {
		why = j.checkPatch(p, args)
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
