package policy

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// maxEntries bounds what is looked at to vet one glob or one recursive search.
const maxEntries = 20_000

// resolve finds what the kernel would open for a name given in dir.
func (j *judge) resolve(dir, name string) workspace.Path {
	file := under(dir, name)
	// Links such as /proc/self/cwd lead elsewhere for the command than they do here.
	if lexical := filepath.ToSlash(filepath.Clean(file)); strings.HasPrefix(lexical, "/proc/") || strings.HasPrefix(lexical, "/dev/fd/") {
		return workspace.Path{Abs: file, Rel: lexical}
	}
	p, err := j.ws.Resolve(file)
	if err != nil {
		// A name that cannot be resolved, such as a long sentence, cannot be opened either.
		if rel, err := filepath.Rel(j.ws.Root(), file); err == nil && filepath.IsLocal(rel) && !workspace.Exists(file) {
			return j.ws.At(filepath.ToSlash(rel))
		}
		return workspace.Path{Abs: file, Rel: file}
	}
	return p
}

// expand returns every name that bash might put in a word's place, or says why it cannot.
func expand(dir string, w word) (names []string, why string) {
	if w.dynamic {
		return nil, fmt.Sprintf("the value of %s is not known beforehand", brief(w.source))
	} else if !w.glob {
		return []string{w.value}, ""
	}
	names, seen := []string{""}, 0
	for piece := range strings.SplitAfterSeq(w.value, "/") {
		var next []string
		for _, name := range names {
			matches, entries := matchNames(under(dir, name), piece)
			if seen += entries; seen > maxEntries {
				return nil, fmt.Sprintf("%s covers too many files to check", brief(w.source))
			}
			for _, match := range matches {
				next = append(next, name+match)
			}
		}
		names = next
	}
	if !w.flag() && slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "-") }) || w.flag() && len(names) > 0 {
		return nil, fmt.Sprintf("%s matches a file whose name would be read as an option", brief(w.source))
	}
	return append(names, w.value), ""
}

// matchNames expands one piece of a glob, erring towards more: ? counts as *,
// since its width depends on the locale, and .* matches ".." as in older shells.
func matchNames(dir, piece string) (matches []string, entries int) {
	if !strings.ContainsAny(piece, "*?") {
		return []string{piece}, 1
	}
	pattern := strings.TrimSuffix(piece, "/")
	slash := piece[len(pattern):]
	pattern = strings.NewReplacer("?", "*", `\`, `\\`, "[", `\[`).Replace(pattern)
	names := []string{".", ".."}
	if folder, err := os.Open(dir + "/."); err == nil { // The dot fails on anything but a folder, where a FIFO would block.
		more, _ := folder.Readdirnames(maxEntries)
		names = append(names, more...)
		_ = folder.Close() // It was only read.
	}
	for _, name := range names {
		if ok, _ := path.Match(pattern, name); ok && (name[0] != '.' || pattern[0] == '.') {
			matches = append(matches, name+slash)
		}
	}
	return matches, len(names)
}

// eachPath vets every path that a word may name, and returns the first objection.
func (j *judge) eachPath(p part, w word, vet func(name string, path workspace.Path) string) string {
	if p.dirs == nil {
		return "the folder that it runs in is not known beforehand"
	}
	for _, dir := range p.dirs {
		names, why := expand(dir, w)
		for _, name := range names {
			if why == "" && name != os.DevNull {
				why = vet(name, j.resolve(dir, name))
			}
		}
		if why != "" {
			return why
		}
	}
	return ""
}

// checkFile vets a word that names a file for a known use.
func (j *judge) checkFile(p part, w word, u use) string {
	return j.eachPath(p, w, func(name string, path workspace.Path) string {
		if u >= reading && redact.SecretFile(name) {
			return name + " may hold secrets"
		}
		return j.guarded(path, u)
	})
}

// checkArguments vets arguments of unknown meaning. Any may be a path to write,
// alone or behind an option, unless not even its folder exists.
func (j *judge) checkArguments(p part, words []word) string {
	for _, w := range words {
		candidates := []word{w}
		if _, value, ok := strings.Cut(w.value, "="); ok && w.plain() {
			candidates = append(candidates, word{source: w.source, value: value})
		} else if w.flag() && w.plain() && w.value[1] != '-' {
			candidates = append(candidates, word{source: w.source, value: w.value[2:]})
		}
		for _, c := range candidates {
			if why := j.eachPath(p, c, j.vetUnknown); why != "" {
				return why
			}
		}
	}
	return ""
}

func (j *judge) vetUnknown(name string, p workspace.Path) string {
	if folder := filepath.Dir(p.Abs); filepath.IsAbs(name) && !p.Inside && !workspace.Exists(p.Abs) && !workspace.Exists(topFolder(folder)) {
		return "" // Such as the /api/users of a route.
	}
	return j.guarded(p, writing)
}

// topFolder returns the first folder of an absolute path, or "" for the root itself.
func topFolder(dir string) string {
	top := ""
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		top = dir
	}
	return top
}

func (j *judge) checkRedirects(p part, redirects []redirect) string {
	for _, r := range redirects {
		if r.writes() {
			return "it writes " + brief(r.file.source)
		}
		if why := j.checkFile(p, r.file, reading); why != "" {
			return why
		}
	}
	return ""
}
