package tool

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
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

// notFound names files beside p that differ from it only in case or extension.
func notFound(p workspace.Path) error {
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	if p.Inside {
		entries, _ := os.ReadDir(filepath.Dir(p.Abs))
		for _, entry := range entries {
			if name := entry.Name(); stem(name) != "" && strings.EqualFold(stem(name), stem(path.Base(p.Rel))) {
				return fmt.Errorf("%s does not exist, but %s does", p.Rel, path.Join(path.Dir(p.Rel), name))
			}
		}
	}
	return fmt.Errorf("%s does not exist", p.Rel)
}

// instructions returns those for p's folders that the model has not seen, and adds them to seen.
func (s *Set) instructions(c *Caller, p workspace.Path, seen map[string]kv.Hash) string {
	var text string
	above := guide.Above(s.ws, p)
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
