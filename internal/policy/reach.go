package policy

import (
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// The checks here are for commands that read files which they do not name.

const (
	listTimeout = 5 * time.Second
	useGrep     = "use the grep tool, which skips secret files"
)

// checkTree vets a word that names a file, or a folder that is read whole.
func (j *judge) checkTree(p part, w word) string {
	seen := 0
	return j.eachPath(p, w, func(_ string, top workspace.Path) (why string) {
		_ = filepath.WalkDir(top.Abs, func(file string, entry fs.DirEntry, err error) error { // The function returns no error.
			switch seen++; {
			case err != nil:
				return nil
			case entry.Name() == ".git" && entry.IsDir():
				return fs.SkipDir
			case seen > maxEntries:
				why = tooMany(useGrep)
			case j.unreadable(j.ws.At(file)):
				why = uncovers(j.ws.At(file), useGrep)
			default:
				return nil
			}
			return fs.SkipAll
		})
		return why
	})
}

// checkRipgrep vets the files that rg would search, which are not the hidden and ignored ones unless its options say so.
func (j *judge) checkRipgrep(p part, c call) string {
	filters := map[string]string{"g": "glob", "glob": "glob", "t": "type", "type": "type", "T": "type-not", "type-not": "type-not"}
	query := []string{"--no-config", "--files", "--null"}
	for i, option := range c.options {
		if long, ok := filters[option]; ok {
			query = append(query, "--"+long, c.values[i])
		} else if option == "hidden" {
			query = append(query, "--hidden")
		}
	}
	return first(p.dirs, func(dir string) string {
		args := append(slices.Clip(query), "--")
		for _, w := range c.operands {
			names, _ := expand(dir, w) // They have been vetted.
			args = append(args, names...)
		}
		// A folder that is named may be a link, and no other link is followed.
		folders := map[string]string{}
		return j.checkListed(dir, "rg", args, func(name string) workspace.Path {
			folder, base := filepath.Split(name)
			if folders[folder] == "" {
				folders[folder] = j.resolve(dir, folder+".").Abs
			}
			return j.ws.At(filepath.Join(folders[folder], base))
		}, useGrep)
	})
}

// checkListed is for a program that alone knows which files it would read. It is
// run with arguments that make it print their names instead, each ended by a NUL.
func (j *judge) checkListed(dir, program string, args []string, locate func(name string) workspace.Path, advice string) string {
	file, err := j.Config.Env.LookPath(program, dir)
	if err != nil {
		return "" // Nor will the command find it.
	}
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, file, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(j.Config.CommandEnv(), "GIT_OPTIONAL_LOCKS=0"), time.Second
	names, _ := cmd.Output() // What fails here fails when it runs.
	if ctx.Err() != nil {
		return tooMany(advice)
	}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		if p := locate(name); j.unreadable(p) {
			return uncovers(p, advice)
		}
	}
	return ""
}

func tooMany(advice string) string { return "it would read too many files to check; " + advice }

func uncovers(p workspace.Path, advice string) string {
	return fmt.Sprintf("it would read %s, which may hold secrets; %s", brief(p.Rel), advice)
}
