package policy

import "slices"

// checkPatch objects to a vetted git command whose patch would hold a secret file.
func (j *judge) checkPatch(p part, args []word) string {
	query, prints := namesQuery(args)
	if !prints || j.runsAnyway() {
		return ""
	}
	return first(p.dirs, func(dir string) string {
		return j.checkListed(dir, "git", query, j.ws.At, "name other paths or fewer commits")
	})
}

// namesQuery returns the arguments that list the files whose lines a git command prints, if it prints any.
func namesQuery(args []word) (query []string, prints bool) {
	command := args[0].value
	query = []string{"diff", "--name-only", "-z", "--no-renames"}
	if command == "log" || command == "show" {
		query = append([]string{command, "--format="}, query[1:]...)
	}
	var c call
	for i := 1; i < len(args); i++ {
		w := args[i]
		if w.value == "--" {
			for _, path := range args[i:] {
				query = append(query, path.value)
			}
			break
		} else if !w.flag() {
			query = append(query, w.value)
			continue
		}
		options, _, takesNext, _ := gitCommands()[command].option(w.value)
		c.options = append(c.options, options...)
		if !slices.ContainsFunc(options, func(o string) bool { return among(layoutOptions, o) }) {
			query = append(query, w.value)
		}
		if takesNext && i+1 < len(args) {
			i++
			query = append(query, args[i].value)
		}
	}
	return query, among("diff show log", command) && (c.has("p u U patch unified word-diff check") || command != "log" && !c.has(summaryOptions))
}

const (
	summaryOptions = "stat shortstat numstat name-only name-status summary no-patch s quiet"
	layoutOptions  = summaryOptions + " oneline graph pretty format check find-renames"
)
