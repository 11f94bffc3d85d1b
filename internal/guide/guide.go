// Package guide finds what users and projects have written for the agent:
// instructions, skills and slash commands.
package guide

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
	"github.com/agent-lsp/agent-lsp/kv"
)

// maxText is how many bytes of one file are used.
const maxText = 64 << 10

// Document is a Markdown file.
type Document struct {
	Path workspace.Path
	Text string // Valid UTF-8, with "\n" line ends.
	Hash kv.Hash
}

// source is a folder to look in.
type source struct {
	ws  *workspace.Workspace
	dir string
	// A project may come from anyone, so its links lead only to what the model may
	// read unasked. The user's own links lead anywhere, and their sources have no such test.
	unreadable func(workspace.Path) bool
}

func project(ws *workspace.Workspace, cfg *config.Config) source {
	return source{ws, ws.Root(), policy.Unreadable(ws, cfg)}
}

// sources returns the folders called name, with those that win a clash first.
func sources(ws *workspace.Workspace, cfg *config.Config, name string) []source {
	var found []source
	root := project(ws, cfg)
	for _, dir := range []string{config.ProjectDir, ".agents", ".claude"} {
		found = append(found, root.sub(dir).sub(name))
	}
	for _, user := range userSources(ws, cfg) {
		found = append(found, user.sub(name))
	}
	return found
}

func userSources(ws *workspace.Workspace, cfg *config.Config) []source {
	var found []source
	if dir := config.UserDir(cfg.Env); dir != "" {
		found = append(found, source{ws: ws, dir: dir})
	}
	if home := cfg.Env.Home(); home != "" {
		found = append(found, source{ws: ws, dir: filepath.Join(home, ".agents")}, source{ws: ws, dir: filepath.Join(home, ".claude")})
	}
	return found
}

func (s source) sub(name string) source {
	s.dir = filepath.Join(s.dir, name)
	return s
}

// first reads the first of the named files that has text, in any usual letter case.
func (s source) first(stems ...string) (Document, bool) {
	// Names are tried one by one, since listing a large folder would cost more.
	if !workspace.Exists(s.dir) {
		return Document{}, false
	}
	for _, stem := range stems {
		lower := strings.ToLower(stem)
		for _, name := range []string{stem + ".md", lower + ".md", stem[:1] + lower[1:] + ".md", stem + ".MD"} {
			if doc, ok := s.read(name); ok {
				return doc, true
			}
		}
	}
	return Document{}, false
}

// read reports false for a file that is missing, blank or off limits. One that
// cannot be read says so in place of its text, so that the model can tell the user.
func (s source) read(name string) (Document, bool) {
	named := filepath.Join(s.dir, name)
	if !workspace.Exists(named) {
		return Document{}, false
	}
	p, err := s.ws.Resolve(named)
	if err != nil || p.Abs != named && !s.mayLeadTo(p) {
		return Document{}, false
	}
	file, err := workspace.ReadDisk(p)
	text, isText := workspace.Decode(file.Data)
	if !isText {
		err = fmt.Errorf("%s holds NUL bytes, and should be saved as UTF-8", p.Rel)
	}
	if err != nil && !errors.Is(err, workspace.ErrNotRegular) {
		text = fmt.Sprintf("[Tell the user that this could not be read: %v.]", err)
	}
	text = strings.TrimSpace(workspace.WithLineEnd(text, "\n"))
	doc := Document{Path: p, Text: strings.ToValidUTF8(text, "\uFFFD"), Hash: kv.Sum(file.Data)}
	return doc.Cut(maxText), text != ""
}

func (s source) mayLeadTo(p workspace.Path) bool {
	return s.unreadable == nil || p.Inside && !s.unreadable(p) && !slices.Contains(strings.Split(strings.ToLower(p.Rel), "/"), ".git")
}

// Cut returns the document with about limit bytes of text, and a note if it had more.
func (d Document) Cut(limit int) Document {
	if len(d.Text) > limit {
		d.Text = fmt.Sprintf("%s\n[Cut short. The rest is in %s.]", strings.ToValidUTF8(d.Text[:limit], ""), d.Path.Rel)
	}
	return d
}

// Dir returns the document's folder, as tools take it.
func (d Document) Dir() string { return path.Dir(d.Path.Rel) }
