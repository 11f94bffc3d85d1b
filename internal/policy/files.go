package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/redact"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// files gives the strictest verdict of those on each path.
func (j *judge) files(a Access) Verdict {
	worst := Verdict{Risk: rpc.RiskLow, ReadOnly: a.Kind == Read}
	var resources []string
	for i, p := range a.Paths {
		resources = append(resources, p.Rel)
		decide := j.read
		if a.Kind == Write {
			decide = j.write
		}
		if v := decide(p); i == 0 || v.Outcome > worst.Outcome {
			worst = v
		}
	}
	worst.Resources = resources
	return worst
}

func (j *judge) read(p workspace.Path) Verdict {
	v := Verdict{Risk: rpc.RiskLow, ReadOnly: true}
	if r, ok := j.denies(config.RuleRead, p); ok {
		return v.denied(r)
	}
	if why := j.guarded(p, reading); why != "" && j.Mode != rpc.ModeFull {
		return v.ask(why)
	}
	return v
}

func (j *judge) write(p workspace.Path) Verdict {
	v := Verdict{Risk: rpc.RiskMedium}
	if j.Mode == rpc.ModePlan {
		return v.planned("this would change " + p.Rel)
	}
	// An edit shows the model text of the file, so it is a read too.
	for _, tool := range []string{config.RuleEdit, config.RuleRead} {
		if r, ok := j.denies(tool, p); ok {
			return v.denied(r)
		}
	}
	if why := j.guarded(p, writing); why != "" && j.Mode != rpc.ModeFull {
		v.Risk = rpc.RiskHigh
		return v.ask(why)
	}
	if j.Mode == rpc.ModeAuto {
		return v
	}
	folder, _ := path.Split(p.Rel)
	return j.byRule(v, func(r rpc.Rule) bool { return matchPath(r, config.RuleEdit, p, j.Config.Env) }, "no rule allows editing "+p.Rel,
		rpc.Rule{Tool: config.RuleEdit, Pattern: p.Rel, Match: rpc.MatchExact},
		rpc.Rule{Tool: config.RuleEdit, Pattern: folder, Match: rpc.MatchPrefix})
}

func (j *judge) denies(tool string, p workspace.Path) (rpc.Rule, bool) {
	for _, r := range j.deny {
		if matchPath(r, tool, p, j.Config.Env) {
			return r, true
		}
	}
	return rpc.Rule{}, false
}

// use is what is done with a path. Each includes the one before.
type use int

const (
	listing use = iota
	reading
	writing
)

// guarded says why this use of a path always asks, or returns "".
func (j *judge) guarded(p workspace.Path, u use) string {
	switch {
	case !p.Inside:
		return p.Rel + " is outside the workspace"
	case u == listing:
		return ""
	case redact.SecretFile(p.Rel) && (u == reading || workspace.Exists(p.Abs)):
		return p.Rel + " may hold secrets"
	case j.isPrivate(p):
		return p.Rel + " may hold the user's secrets or the agent's records"
	case u == reading:
		return ""
	case slices.Contains(strings.Split(strings.ToLower(p.Rel), "/"), ".git"):
		return p.Rel + " is git's own data"
	case slices.ContainsFunc(ConfigPaths(j.ws, j.Config), func(own string) bool { return within(p.Abs, own) }):
		return p.Rel + " is the agent's own configuration"
	}
	return ""
}

// privatePaths returns the agent's data and the user's credentials where they lie
// inside the workspace, as they do when that is the home folder.
func privatePaths(ws *workspace.Workspace, env config.Env) (paths []string) {
	if home, err := ws.Resolve(env.Home()); err == nil && home.Inside {
		paths = redact.HomeSecrets(home.Abs)
	}
	dir, _ := config.DataDir(env) // With none, there is no store.
	if store, err := ws.Resolve(dir); err == nil && store.Inside {
		paths = append(paths, store.Abs)
	}
	return paths
}

func (j *judge) isPrivate(p workspace.Path) bool {
	return slices.ContainsFunc(j.private, func(folder string) bool { return within(p.Abs, folder) })
}

// unreadable reports whether a file's content must not reach the model along with others'.
func (j *judge) unreadable(p workspace.Path) bool {
	_, denied := j.denies(config.RuleRead, p)
	return denied || redact.SecretFile(p.Rel) || j.isPrivate(p)
}

// Unreadable returns a test for the files that searches skip: those that may hold
// secrets, and those that the configuration denies reading.
func Unreadable(ws *workspace.Workspace, cfg *config.Config) func(workspace.Path) bool {
	j := judge{Setting: Setting{Config: cfg}, deny: configured(cfg.Permissions.Deny, true), private: privatePaths(ws, cfg.Env)}
	return j.unreadable
}

// ConfigPaths returns where the agent's own configuration is or would be, with links followed.
func ConfigPaths(ws *workspace.Workspace, cfg *config.Config) []string {
	names := []string{config.ProjectDir, config.MCPFile, filepath.Join(config.ProjectDir, "config.toml")}
	if dir := config.UserDir(cfg.Env); dir != "" {
		names = append(names, dir, filepath.Join(dir, "config.toml"))
	}
	var paths []string
	for _, name := range names {
		if p, err := ws.Resolve(name); err == nil {
			paths = append(paths, p.Abs)
		}
	}
	return paths
}

// Denied returns a test for the paths that the configuration's deny rules for a tool cover.
func Denied(cfg *config.Config, tool string) func(workspace.Path) bool {
	j := judge{Setting: Setting{Config: cfg}, deny: configured(cfg.Permissions.Deny, true)}
	return func(p workspace.Path) bool {
		_, denied := j.denies(tool, p)
		return denied
	}
}

// within ignores letter case, as the file system may.
func within(file, folder string) bool {
	n := len(folder)
	return len(file) >= n && strings.EqualFold(file[:n], folder) && (len(file) == n || os.IsPathSeparator(file[n]))
}
