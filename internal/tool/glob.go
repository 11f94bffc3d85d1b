package tool

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

const (
	maxPattern   = 4096
	maxBraces    = 6 // Each multiplies the work.
	maxGlobFiles = 500
)

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"Such as *.go, src/**/*.{ts,tsx} or docs/*."`
	Path    string `json:"path,omitzero" jsonschema:"The folder that the pattern starts from. The default is the workspace."`
}

func (a globArgs) title() string { return "Find " + a.Pattern }

func (s *Set) prepareGlob(_ context.Context, c *Caller, args globArgs) (*Action, error) {
	if err := checkGlob(args.Pattern); err != nil {
		return nil, err
	}
	base, pattern := ".", "**/"+args.Pattern
	if strings.HasSuffix(args.Pattern, "/") {
		args.Pattern += "**"
	}
	if strings.Contains(args.Pattern, "/") {
		base, pattern = doublestar.SplitPattern(args.Pattern)
	}
	if !filepath.IsAbs(base) && args.Path != "" {
		base = args.Path + "/" + base
	}
	dir, err := s.resolve(c, base)
	if err != nil {
		return nil, err
	}
	return reading(dir, func(ctx context.Context) (Result, error) { return s.glob(ctx, c, dir, pattern) }), nil
}

func checkGlob(pattern string) error {
	if pattern == "" || len(pattern) > maxPattern || strings.Count(pattern, "{") > maxBraces || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%.200q is not a glob; use *, **, ?, [a-z] and up to %d of {a,b}, in at most %d bytes", pattern, maxBraces, maxPattern)
	}
	return nil
}

func (s *Set) glob(ctx context.Context, c *Caller, dir workspace.Path, pattern string) (Result, error) {
	if !isFolder(dir) {
		return Result{Text: fmt.Sprintf("No files match: %s is not a folder.", dir.Rel)}, nil
	}
	var descend func(string) bool
	if depth := strings.Count(pattern, "/"); !strings.Contains(pattern, "**") {
		descend = func(name string) bool { return strings.Count(name, "/") < depth }
	}
	entries, _, err := s.list(ctx, c, dir, descend)
	if err != nil {
		return Result{}, err
	}
	entries = slices.DeleteFunc(entries, func(e workspace.Entry) bool { return !matchGlob(pattern, e.Name) })
	var out strings.Builder
	for i, entry := range entries {
		if i == maxGlobFiles || out.Len() > c.room() {
			fmt.Fprintf(&out, "[And %d more. Narrow the pattern to see them.]", len(entries)-i)
			break
		}
		out.WriteString(showPath(path.Join(dir.Rel, entry.Name)) + "\n")
	}
	return Result{Text: cmp.Or(strings.TrimSuffix(out.String(), "\n"), "No files match. Ignored folders are listed only when the pattern starts with them.")}, nil
}

// matchGlob takes a valid pattern.
func matchGlob(pattern, name string) bool {
	if rest, ok := strings.CutPrefix(pattern, "**/"); ok && !strings.Contains(rest, "/") {
		pattern, name = rest, name[strings.LastIndexByte(name, '/')+1:]
	}
	return doublestar.MatchUnvalidated(pattern, name)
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
