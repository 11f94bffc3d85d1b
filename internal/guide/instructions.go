package guide

import (
	"fmt"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// Instructions returns the end of the system prompt: the user's instructions, the
// project's, and the list of skills. It changes only when those files do.
func Instructions(ws *workspace.Workspace, cfg *config.Config) string {
	var sections []string
	for _, user := range userSources(ws, cfg) {
		if doc, ok := user.instructions(); ok {
			sections = append(sections, section("The user's instructions, for every project", doc))
			break
		}
	}
	if doc, ok := project(ws, cfg).instructions(); ok {
		sections = append(sections, section("This project's instructions", doc))
	}
	var list strings.Builder
	for _, skill := range Skills(ws, cfg) {
		fmt.Fprintf(&list, "\n- %s: %s", skill.Name, skill.Description)
	}
	if list.Len() > 0 {
		sections = append(sections, "# Skills\n\nWhen a task matches one of these, load it with the skill tool before you start.\n"+list.String())
	}
	return strings.Join(sections, "\n\n")
}

// Nested is the instructions of a folder below the root.
type Nested struct {
	Document
	Folder string
}

// Section presents the instructions to the model in about limit bytes.
func (n Nested) Section(limit int) string {
	return section("Instructions for files under "+n.Folder+"/", n.Cut(limit))
}

// Above returns the instructions of the folders between the root and a file, outermost first.
func Above(ws *workspace.Workspace, cfg *config.Config, file workspace.Path) []Nested {
	var found []Nested
	root := project(ws, cfg)
	for i, r := range file.Rel {
		if r != '/' || !file.Inside {
			continue
		}
		if doc, ok := root.sub(file.Rel[:i]).instructions(); ok {
			found = append(found, Nested{doc, file.Rel[:i]})
		}
	}
	return found
}

func (s source) instructions() (Document, bool) { return s.first("AGENTS", "CLAUDE") }

func section(title string, doc Document) string {
	return fmt.Sprintf("# %s (%s)\n\n%s", title, doc.Path.Rel, doc.Text)
}
