package policy

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// program describes the plainly read-only uses of a program. Options are listed
// rather than excluded, since long ones can be abbreviated and new ones appear.
// None that is listed writes, runs a program, follows links or names a file to read.
type program struct {
	short    string // Letters, each followed by ':' if it takes a value
	long     string // Names, each followed by '=' if it takes a value in the next word
	operands func(j *judge, p part, c call) string
}

// call is a program's arguments, sorted.
type call struct {
	options  []string // Letters and long names, without dashes
	values   []string // Of each option, or ""
	operands []word
}

func (c call) has(names string) bool {
	return slices.ContainsFunc(c.options, func(option string) bool { return among(names, option) })
}

var programs = sync.OnceValue(func() map[string]program {
	const search = "ignore-case invert-match word-regexp line-regexp line-number count files-with-matches files-without-match " +
		"only-matching quiet fixed-strings with-filename no-filename regexp= max-count= after-context= before-context= context= color"
	return map[string]program{
		"basename": {},
		"dirname":  {},
		"sleep":    {},
		"which":    {short: "a"},
		"uname":    {short: "amnrsv"},
		"whoami":   {},
		"tr":       {short: "cdst"},
		"ls":       {"1AFRSadhilnprst", "all almost-all human-readable recursive color group-directories-first", each(listing)},
		"du":       {"achkmsd:", "max-depth= summarize human-readable", each(listing)},
		"stat":     {"c:", "format=", each(listing)},
		"realpath": {operands: each(listing)},
		"cat":      {"AETbenstv", "number", each(reading)},
		"nl":       {"b:w:", "", each(reading)},
		"head":     {"qvc:n:0123456789", "bytes= lines=", each(reading)},
		"tail":     {"qvc:n:0123456789", "bytes= lines=", each(reading)},
		"wc":       {"Lclmw", "bytes chars lines words", each(reading)},
		"cut":      {"sb:c:d:f:", "delimiter= fields=", each(reading)},
		"sort":     {"Vbfghnrsuk:t:", "reverse unique numeric-sort", each(reading)},
		"uniq":     {"cdiu", "count", oneFile},
		"cmp":      {"ls", "", each(reading)},
		"file":     {"b", "brief mime mime-type", each(reading)},
		"diff":     {"NbiqsuwU:", "brief unified", onlyFiles},
		"sed":      {"nE", "", printedLines},
		"grep": {"EFGHILPabchilnoqrsvwxA:B:C:e:m:0123456789",
			search + " extended-regexp perl-regexp recursive include= exclude= exclude-dir=", searched},
		"rg": {"FHINPSUchilnoqsvwxA:B:C:M:T:e:g:m:t:",
			search + " files glob= type= type-not= smart-case no-heading heading hidden multiline max-columns= sort=", searched},
	}
})

// option reads one word that starts with a dash. The last of its options has
// a value in the same word, or takes the next word for it, or has none.
func (spec program) option(text string) (options []string, value string, takesNext, ok bool) {
	if long, isLong := strings.CutPrefix(text, "--"); isLong {
		name, value, attached := strings.Cut(long, "=")
		valued := among(spec.long, name+"=")
		return []string{name}, value, valued && !attached, valued || among(spec.long, name)
	}
	for i, letter := range text[1:] {
		at := strings.IndexRune(spec.short, letter)
		if at < 0 || letter == ':' {
			return nil, "", false, false
		}
		if options = append(options, string(letter)); strings.HasPrefix(spec.short[at+1:], ":") {
			return options, strings.TrimPrefix(text[i+2:], "="), i+2 == len(text), true
		}
	}
	return options, "", false, true
}

// each vets every operand, and the current folder, which stands in for a missing one.
func each(u use) func(*judge, part, call) string {
	return func(j *judge, p part, c call) string {
		return first(orHere(c.operands), func(w word) string { return j.checkFile(p, w, u) })
	}
}

func orHere(operands []word) []word {
	if len(operands) == 0 {
		return []word{{source: ".", value: "."}}
	}
	return operands
}

func oneFile(j *judge, p part, c call) string {
	if len(c.operands) > 1 || len(c.operands) == 1 && c.operands[0].glob {
		return "it would write its second file"
	}
	return each(reading)(j, p, c)
}

var lineRange = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^((\d+|\$)(,(\+?\d+|\$))?[pq];?)+$`) })

func printedLines(j *judge, p part, c call) string {
	if len(c.operands) == 0 || !c.operands[0].plain() || !lineRange().MatchString(c.operands[0].value) {
		return "only scripts that print lines by number are known to be harmless"
	}
	c.operands = c.operands[1:]
	return each(reading)(j, p, c)
}

func searched(j *judge, p part, c call) string {
	if !c.has("e regexp files") && len(c.operands) > 0 {
		if why := j.checkValue(p, c.operands[0], c.operands[0], false); why != "" {
			return why
		}
		c.operands = c.operands[1:]
	}
	switch why := each(reading)(j, p, c); {
	case why != "" || j.runsAnyway():
		return why
	case c.has("r recursive"):
		return first(orHere(c.operands), func(w word) string { return j.checkTree(p, w) })
	case p.words[0].value == "rg" && !c.has("files") && (len(c.operands) > 0 || !p.fed):
		return j.checkRipgrep(p, c)
	}
	return ""
}

// onlyFiles is for diff, which opens the files of a folder through their links.
func onlyFiles(j *judge, p part, c call) string {
	if why := each(reading)(j, p, c); why != "" {
		return why
	}
	return first(c.operands, func(w word) string {
		return j.eachPath(p, w, func(name string, path workspace.Path) string {
			if info, err := os.Stat(path.Abs); err == nil && info.IsDir() {
				return name + " is a folder"
			}
			return ""
		})
	})
}

// checkFind accepts starting points, then tests and operators, but no action except printing.
func (j *judge) checkFind(p part, args []word) string {
	n := slices.IndexFunc(args, func(w word) bool { return w.flag() || among("( !", w.value) })
	if n < 0 {
		n = len(args)
	}
	for i := n; i < len(args); i++ {
		w := args[i]
		if among("-name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -mmin", w.value) && i+1 < len(args) {
			i++
		} else if !among("( ) ! -not -o -or -a -and -prune -print -print0 -empty", w.value) {
			return brief(w.source) + " is not known to be harmless"
		}
		if why := j.checkValue(p, w, args[i], false); why != "" {
			return why
		}
	}
	return each(listing)(j, p, call{operands: args[:n]})
}
