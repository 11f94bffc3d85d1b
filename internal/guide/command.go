package guide

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const (
	maxCommandDepth = 3
	maxExpansion    = 8 << 20
)

var (
	placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(ARGUMENTS|[1-9])\b`) })
	word        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`) })
)

// Commands lists the slash commands by name. Every skill is one too.
func Commands(ws *workspace.Workspace, cfg *config.Config) []rpc.Command {
	list := []rpc.Command{}
	for _, p := range commands(ws, cfg) {
		list = append(list, rpc.Command{Name: p.Name, Description: p.Description, ArgumentHint: p.ArgumentHint})
	}
	return list
}

// Expand turns "/name arguments" into that command's prompt. Other text, such as
// a sentence that starts with a path, is not a command, and comes back as it is.
func Expand(ws *workspace.Workspace, cfg *config.Config, text string) (expanded string, ok bool, err error) {
	name, arguments := strings.TrimSpace(text), ""
	if !strings.HasPrefix(name, "/") {
		return text, false, nil
	}
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, arguments = name[:i], strings.TrimSpace(name[i:])
	}
	command, ok := Find(commands(ws, cfg), name)
	if !ok {
		return text, false, nil
	}
	if command.Text == "" {
		return "", true, rpc.Errorf(rpc.CodeInvalidParams, "%s has no prompt; write one below the front matter of %s", name, command.Path.Rel)
	}
	if len(placeholder().FindAllString(command.Text, -1))*len(arguments) > maxExpansion {
		return "", true, rpc.Errorf(rpc.CodeTooLarge, "%s would expand past 8 MiB; give it shorter arguments", name)
	}
	return substitute(command.Text, arguments), true, nil
}

// substitute leaves a number with no argument alone, since it may be a price or
// part of a script. Arguments that have no place are added at the end.
func substitute(template, arguments string) string {
	words, used := word().FindAllStringSubmatch(arguments, 9), false
	text := placeholder().ReplaceAllStringFunc(template, func(name string) string {
		n, err := strconv.Atoi(name[1:])
		if n > len(words) {
			return name
		}
		if used = true; err != nil {
			return arguments
		}
		return strings.Join(words[n-1][1:], "")
	})
	if !used && arguments != "" {
		text += "\n\n" + arguments
	}
	return text
}

func commands(ws *workspace.Workspace, cfg *config.Config) []Prompt {
	var found []Prompt
	for _, s := range sources(ws, cfg, "commands") {
		found = s.commands(found, "", maxCommandDepth)
	}
	for _, skill := range allSkills(ws, cfg) {
		found = add(found, skill)
	}
	return found
}

// commands appends a folder's commands. One in git/push.md is named git:push.
func (s source) commands(found []Prompt, prefix string, depth int) []Prompt {
	entries, _ := os.ReadDir(s.dir)
	for _, entry := range entries {
		name, ext := entry.Name(), filepath.Ext(entry.Name())
		switch {
		case len(found) == maxPrompts || strings.HasPrefix(name, "."):
		case strings.EqualFold(ext, ".md"):
			if doc, ok := s.read(name); ok {
				command, _ := newPrompt(doc, prefix+strings.TrimSuffix(name, ext))
				found = add(found, command)
			}
		case depth > 1 && (entry.IsDir() || s.unreadable == nil):
			found = s.sub(name).commands(found, prefix+name+":", depth-1)
		}
	}
	return found
}
