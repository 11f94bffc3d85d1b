package tool

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

const (
	maxPattern   = 4096
	maxChoices   = 1000 // The ways to choose among a glob's {a,b}, each of which is tried on every path.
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
	base, pattern := doublestar.SplitPattern(wholeGlob(args.Pattern))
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
	if pattern == "" || len(pattern) > maxPattern || !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%.200q is not a glob; use *, **, ?, [a-z] and {a,b}, in at most %d bytes", pattern, maxPattern)
	}
	choices := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		if choices *= max(2, 1+strings.Count(group, ",")); choices > maxChoices {
			return fmt.Errorf("the {a,b} of this glob make over %d combinations; use * in place of some", maxChoices)
		}
	}
	return nil
}

// wholeGlob spells out a glob's shorthands: one with no slash matches at any
// depth, and one that ends in a slash matches all that is below.
func wholeGlob(pattern string) string {
	if strings.HasSuffix(pattern, "/") {
		return pattern + "**"
	} else if !strings.Contains(pattern, "/") {
		return "**/" + pattern
	}
	return pattern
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
	return Result{Text: cmp.Or(strings.TrimSuffix(out.String(), "\n"), "No files match. What git ignores is left out, except a folder that the pattern starts with.")}, nil
}

// matchGlob takes a valid pattern.
func matchGlob(pattern, name string) bool {
	if rest, ok := strings.CutPrefix(pattern, "**/"); ok && !strings.Contains(rest, "/") {
		pattern, name = rest, name[strings.LastIndexByte(name, '/')+1:]
	}
	return doublestar.MatchUnvalidated(pattern, name)
}
