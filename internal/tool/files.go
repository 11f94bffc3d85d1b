package tool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/guide"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func fileTools() []builtin {
	return []builtin{
		define("read_file", rpc.ToolRead, (*Set).prepareRead),
		define("edit_file", rpc.ToolEdit, (*Set).prepareEdit),
		define("write_file", rpc.ToolEdit, (*Set).prepareWrite),
		define("grep", rpc.ToolSearch, (*Set).prepareGrep),
		define("glob", rpc.ToolSearch, (*Set).prepareGlob),
		define("diagnostics", rpc.ToolRead, (*Set).prepareDiagnostics),
		define("skill", rpc.ToolOther, (*Set).prepareSkill),
	}
}

// resolve also takes "~/" for the caller's home, as a shell would.
func (s *Set) resolve(c *Caller, name string) (workspace.Path, error) {
	if rest, ok := strings.CutPrefix(name+"/", "~/"); ok && c.Config.Env.Home() != "" {
		name = filepath.Join(c.Config.Env.Home(), rest)
	}
	return s.ws.Resolve(name)
}

// reading makes an action that reads p, and only once that has been allowed.
func reading(p workspace.Path, read func(context.Context) (Result, error)) *Action {
	return &Action{
		Access: policy.Access{Kind: policy.Read, Paths: []workspace.Path{p}},
		Run:    func(ctx context.Context, _ Exec) (Result, error) { return read(ctx) },
	}
}

// refusal reports an error that tells of a file's content. Prepare's own errors
// reach the model before the policy is asked, so this one waits for leave to read.
func refusal(p workspace.Path, err error) *Action {
	return reading(p, func(context.Context) (Result, error) { return Result{}, err })
}

var errMissing = errors.New("does not exist")

// notFound names files beside p that differ from it only in case or extension.
func notFound(p workspace.Path) error {
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	if p.Inside {
		entries, _ := os.ReadDir(filepath.Dir(p.Abs))
		for _, entry := range entries {
			if name := entry.Name(); stem(name) != "" && strings.EqualFold(stem(name), stem(path.Base(p.Rel))) {
				return fmt.Errorf("%s %w, but %s does", p.Rel, errMissing, path.Join(path.Dir(p.Rel), name))
			}
		}
	}
	return fmt.Errorf("%s %w", p.Rel, errMissing)
}

// instructions returns those for p's folders that the model has not seen, and adds them to seen.
func (s *Set) instructions(c *Caller, p workspace.Path, seen map[string]kv.Hash) string {
	var text string
	above := guide.Above(s.ws, c.Config, p)
	for _, nested := range above {
		_, now := seen[nested.Path.Rel]
		_, sent := c.instructed.LoadOrStore(nested.Path.Rel, true)
		if before, _ := c.Seen(nested.Path.Rel); before != nested.Hash && !now && !sent {
			seen[nested.Path.Rel] = nested.Hash
			text += "\n\n" + nested.Section(c.room()/2/len(above))
		}
	}
	return text
}

// list returns the files below dir, with those that so far exist only in an editor,
// and by name those of them that have unsaved text.
func (s *Set) list(ctx context.Context, c *Caller, dir workspace.Path, descend func(string) bool) ([]workspace.Entry, map[string]workspace.Path, error) {
	s.ws.Refresh(ctx, c.Editor)
	entries, err := s.ws.Walk(ctx, dir, descend)
	if err != nil {
		return nil, nil, err
	}
	unsaved := map[string]workspace.Path{}
	for _, p := range s.ws.Unsaved(c.Editor) {
		name, below := relative(dir, p)
		if !below {
			continue
		}
		unsaved[name] = p
		i, listed := slices.BinarySearchFunc(entries, name, func(e workspace.Entry, name string) int { return workspace.ComparePaths(e.Name, name) })
		if !listed && !workspace.Exists(p.Abs) {
			entries = slices.Insert(entries, i, workspace.Entry{Name: name})
		}
	}
	return entries, unsaved, nil
}

// relative returns p's name below dir.
func relative(dir, p workspace.Path) (name string, below bool) {
	return strings.CutPrefix(filepath.ToSlash(p.Abs), strings.TrimSuffix(filepath.ToSlash(dir.Abs), "/")+"/")
}

func isFolder(p workspace.Path) bool {
	info, err := os.Lstat(p.Abs)
	return err == nil && info.IsDir()
}
