package tool

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/tool/search"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

const (
	maxMatches   = 200
	maxContext   = 20
	maxMatchLine = 300 // Bytes that are shown of a line.
)

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"A regular expression in RE2 syntax."`
	Path       string `json:"path,omitzero" jsonschema:"A file or folder. The default is the whole workspace."`
	Glob       string `json:"glob,omitzero" jsonschema:"Search only matching files, such as *.go or src/**/*.{ts,tsx}. A leading ! leaves them out instead."`
	IgnoreCase bool   `json:"ignore_case,omitzero"`
	Context    int    `json:"context,omitzero" jsonschema:"Lines to show before and after each match, at most 20."`
	FilesOnly  bool   `json:"files_only,omitzero" jsonschema:"List the files that match, not their lines."`
}

func (a grepArgs) title() string {
	if within := strings.TrimSpace(a.Path + " " + a.Glob); within != "" {
		return "Search for " + a.Pattern + " in " + within
	}
	return "Search for " + a.Pattern
}

// grep is one search.
type grep struct {
	grepArgs
	pattern *search.Pattern
	room    int
	secrets []string // The files that were passed over.
}

func (s *Set) prepareGrep(_ context.Context, c *Caller, args grepArgs) (*Action, error) {
	if args.Pattern == "" || len(args.Pattern) > maxPattern {
		return nil, fmt.Errorf("give a pattern of 1 to %d bytes; to list files, use glob", maxPattern)
	}
	pattern, err := search.Compile(args.Pattern, args.IgnoreCase)
	if err != nil {
		return nil, err
	}
	if err := checkGlob(cmp.Or(args.Glob, "*")); err != nil {
		return nil, err
	}
	p, err := s.resolve(c, cmp.Or(args.Path, "."))
	if err != nil {
		return nil, err
	}
	args.Context = min(max(args.Context, 0), maxContext)
	return reading(p, func(ctx context.Context) (Result, error) {
		g := &grep{grepArgs: args, pattern: pattern, room: c.room()}
		files, err := s.searched(ctx, c, g, p)
		if err != nil {
			return Result{}, err
		}
		return Result{Text: g.report(files, search.Files(ctx, files, maxMatches, g.show))}, ctx.Err()
	}), nil
}

// searched returns the files to search. Links are left out, so a search stays
// where it was allowed; what they lead to inside is searched under its own name.
func (s *Set) searched(ctx context.Context, c *Caller, g *grep, p workspace.Path) ([]search.File, error) {
	if !isFolder(p) {
		file, err := s.ws.Read(ctx, c.Editor, p)
		if err == nil && !file.Exists {
			err = notFound(p)
		} else if _, isText := workspace.DecodeBytes(file.Data); !isText {
			err = fmt.Errorf("%s is a binary file; search it with a command", p.Rel)
		}
		return []search.File{{Name: p.Rel, Data: file.Data}}, err
	}
	entries, unsaved, err := s.list(ctx, c, p, nil)
	wanted, unreadable := fileFilter(g.Glob), policy.Unreadable(s.ws, c.Config)
	files := make([]search.File, 0, len(entries))
	for _, entry := range entries {
		file := search.File{Name: entry.Name, Abs: p.Abs + "/" + entry.Name}
		if p.Rel != "." {
			file.Name = path.Join(p.Rel, entry.Name)
		}
		if entry.Link || !wanted(entry.Name, file.Name) {
			continue
		} else if unreadable(workspace.Path{Abs: file.Abs, Rel: file.Name, Inside: p.Inside}) {
			g.secrets = append(g.secrets, showPath(file.Name))
			continue
		}
		if draft, ok := unsaved[entry.Name]; ok {
			text, _ := s.ws.Read(ctx, c.Editor, draft)
			file.Abs, file.Data = "", text.Data
		}
		files = append(files, file)
	}
	return files, err
}

// fileFilter returns a test of the glob on a file's names below the folder
// searched and below the workspace. Leaving out a folder leaves out its files.
func fileFilter(glob string) func(inFolder, inWorkspace string) bool {
	pattern, exclude := strings.CutPrefix(glob, "!")
	if pattern == "" {
		return func(string, string) bool { return true }
	}
	pattern = strings.TrimPrefix(wholeGlob(pattern), "./")
	below := pattern + "/**"
	return func(inFolder, inWorkspace string) bool {
		return exclude != (matchGlob(pattern, inFolder) || matchGlob(pattern, inWorkspace) || exclude && matchGlob(below, inFolder))
	}
}

// show renders each match of a file as grep does, with its context.
func (g *grep) show(name string, text []byte) []string {
	if g.FilesOnly {
		return slices.Repeat([]string{showPath(name) + "\n"}, len(g.pattern.Find(text, 1)))
	}
	matches := g.pattern.Find(text, maxMatches+1)
	shown := make([]string, len(matches))
	for i, lines := range search.WithContext(text, matches, g.Context) {
		var out strings.Builder
		for _, line := range lines {
			if line.Apart && g.Context > 0 {
				out.WriteString("--\n")
			}
			mark := '-'
			if line.Line == matches[i].Line {
				mark = ':'
			}
			fmt.Fprintf(&out, "%s%c%d%c%s\n", showPath(name), mark, line.Line, mark, g.excerpt(text[line.Start:line.End]))
		}
		shown[i] = out.String()
	}
	return shown
}

// excerpt keeps of a long line the part around its match.
func (g *grep) excerpt(line []byte) string {
	if len(line) <= maxMatchLine {
		return valid(string(line))
	}
	start := max(0, g.pattern.Column(line)-maxMatchLine/3)
	end := min(len(line), start+maxMatchLine)
	text := strings.ToValidUTF8(string(line[start:end]), "")
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}

func (g *grep) report(files []search.File, found []search.Found) string {
	var out strings.Builder
	var unread []string
	count := 0
	for i, f := range found {
		if f.Err != nil {
			unread = append(unread, fmt.Sprintf("%s (%v)", showPath(files[i].Name), f.Err))
		}
		for _, match := range f.Matches {
			if count == maxMatches || count > 0 && out.Len()+len(match) > g.room {
				return fmt.Sprintf("%s[These are the first %d. There are more: narrow the pattern, path or glob.]", strings.TrimPrefix(out.String(), "--\n"), count)
			}
			out.WriteString(match)
			count++
		}
	}
	text := cmp.Or(strings.TrimPrefix(out.String(), "--\n"), fmt.Sprintf("No matches in %s.\n", plural(len(files), "file")))
	return strings.TrimSuffix(text+passedOver("they may hold secrets or a rule denies them", g.secrets)+passedOver("they cannot be read", unread), "\n")
}

func passedOver(why string, names []string) string {
	const shown = 3
	if len(names) == 0 {
		return ""
	} else if len(names) > shown {
		names = append(names[:shown:shown], fmt.Sprintf("%d more", len(names)-shown))
	}
	return fmt.Sprintf("[Not searched, since %s: %s.]\n", why, strings.Join(names, ", "))
}
