package tool

import (
	"path/filepath"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

func fileTools() []builtin {
	return []builtin{
		define("write_file", rpc.ToolEdit, (*Set).prepareWrite),
	}
}

// resolve also takes "~/" for the caller's home, as a shell would.
func (s *Set) resolve(c *Caller, path string) (workspace.Path, error) {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok && c.Config.Env.Home() != "" {
		path = filepath.Join(c.Config.Env.Home(), rest)
	}
	return s.ws.Resolve(path)
}
