package policy

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// matchHost compares host[:port]. A deny rule with no port covers every port.
func matchHost(r rpc.Rule, host string) bool {
	pattern := strings.ToLower(r.Pattern)
	if r.Tool != config.RuleFetch {
		return false
	}
	glob, _ := path.Match(pattern, host)
	anyPort, _ := path.Match(pattern+":*", host)
	return pattern == "" || pattern == host || r.Scope == rpc.ScopeConfig && glob || r.Deny && anyPort
}

// matchMCP takes a tool's name, a server's (mcp__server) or a prefix.
func matchMCP(r rpc.Rule, tool string) bool {
	return r.Tool == tool || r.Scope == rpc.ScopeConfig && strings.HasPrefix(r.Tool, config.MCPPrefix) &&
		(strings.HasPrefix(tool, r.Tool+"__") || r.Match == rpc.MatchPrefix && strings.HasPrefix(tool, r.Tool))
}

// matchPath takes a remembered pattern literally. A configured one is a glob
// that also covers what lies below a match, at any depth if it has no slash.
func matchPath(r rpc.Rule, tool string, p workspace.Path, env config.Env) bool {
	switch {
	case r.Tool != tool:
		return false
	case r.Pattern == "" || r.Pattern == p.Rel:
		return true
	case r.Scope != rpc.ScopeConfig:
		return r.Match == rpc.MatchPrefix && strings.HasPrefix(p.Rel, r.Pattern)
	}
	pattern, name := path.Clean(filepath.ToSlash(env.ExpandHome(r.Pattern))), p.Rel
	if filepath.IsAbs(pattern) {
		name = filepath.ToSlash(p.Abs)
	} else if pattern == "." {
		return p.Inside
	} else if !strings.Contains(strings.TrimSuffix(r.Pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	if r.Deny { // The file system may ignore letter case.
		pattern, name = strings.ToLower(pattern), strings.ToLower(name)
	}
	return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}
