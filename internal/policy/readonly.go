package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// readOnly reports whether a part plainly only reads, inside the workspace and
// no secrets. If not, why may say more than that its program is not on the list.
func (j *judge) readOnly(p part) (why string, ok bool) {
	if why := j.checkRedirects(p, p.redirects); why != "" {
		return why, false
	}
	if len(p.assigns) > 0 || len(p.words) == 0 || !p.words[0].plain() {
		return "", false
	}
	name, args := p.words[0].value, p.words[1:]
	spec, listed := programs()[name]
	switch {
	case among("echo pwd true false cd test [", name):
		why = j.checkBuiltin(p, name, args)
	case !listed && name != "git" && name != "find":
		return "", false
	case j.inWorkspace(p, name):
		why = name + " is a program in the workspace"
	case name == "git":
		return j.checkGit(p, args)
	case name == "find":
		why = j.checkFind(p, args)
	default:
		why = j.checkCall(p, spec, args)
	}
	return why, why == ""
}

func (j *judge) inWorkspace(p part, name string) bool {
	return slices.ContainsFunc(p.dirs, func(dir string) bool {
		file, err := j.Config.Env.LookPath(name, dir)
		return err == nil && (within(file, j.ws.Root()) || j.resolve(dir, file).Inside)
	})
}

func (j *judge) checkBuiltin(p part, name string, args []word) string {
	if name == "[" && len(args) > 0 {
		args = args[:len(args)-1]
	}
	switch {
	case name == "cd" && len(args) == 1 && !strings.HasPrefix(args[0].value, "-"):
		return j.checkFile(p, args[0], listing)
	case name == "cd":
		return "it does not name one folder"
	case name != "test" && name != "[":
		return first(args, func(w word) string {
			if w.plain() || !strings.ContainsAny(strings.ReplaceAll(w.source, "$?", ""), "$`*?[{~") {
				return ""
			}
			return j.checkFile(p, w, listing)
		})
	case len(args) == 2 && args[0].plain() && args[1].plain() && among("-e -f -d -s -x", args[0].value):
		return j.checkFile(p, args[1], listing)
	}
	return "only simple tests of a file are known to be harmless"
}

func (j *judge) checkCall(p part, spec program, args []word) string {
	var c call
	for i := 0; i < len(args); i++ {
		w := args[i]
		if w.value == "--" && w.plain() {
			c.operands = append(c.operands, args[i+1:]...)
			break
		} else if !w.flag() {
			c.operands = append(c.operands, w)
			continue
		}
		options, value, takesNext, ok := spec.option(w.value)
		if !ok {
			return fmt.Sprintf("the option %s is not known to be harmless", brief(w.source))
		}
		if takesNext && i+1 < len(args) {
			i++
			value = args[i].value
		}
		c.options = append(c.options, options...)
		c.values = append(append(c.values, make([]string, len(options)-1)...), value)
		// Some systems stop looking for options at the first operand, and take the rest for files.
		if why := j.checkValue(p, w, args[i], len(c.operands) > 0); why != "" {
			return why
		}
	}
	if spec.operands == nil {
		return first(c.operands, func(w word) string { return j.checkValue(p, w, w, false) })
	}
	return spec.operands(j, p, c)
}

// checkValue makes sure that an option and its value stay the words that they seem.
func (j *judge) checkValue(p part, option, value word, maybeFile bool) string {
	for _, w := range []word{option, value} {
		if w.dynamic {
			return j.checkFile(p, w, listing)
		}
		for _, dir := range p.dirs {
			if names, _ := expand(dir, w); len(names) != 1 {
				return brief(w.source) + " would be replaced by file names; quote it"
			}
			if maybeFile && workspace.Exists(under(dir, w.value)) {
				if why := j.checkFile(p, w, reading); why != "" {
					return why
				}
			}
		}
	}
	if p.dirs == nil {
		return j.checkFile(p, value, listing)
	}
	return ""
}

// first returns the first objection to any of the items.
func first[T any](items []T, object func(T) string) string {
	for _, item := range items {
		if why := object(item); why != "" {
			return why
		}
	}
	return ""
}
