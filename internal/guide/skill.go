package guide

import (
	"os"
	"slices"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/workspace"
)

// Skills returns the skills that the model may load, by name.
func Skills(ws *workspace.Workspace, cfg *config.Config) []Prompt {
	return slices.DeleteFunc(allSkills(ws, cfg), func(p Prompt) bool { return p.userOnly })
}

func allSkills(ws *workspace.Workspace, cfg *config.Config) []Prompt {
	var skills []Prompt
	for _, s := range sources(ws, cfg, "skills") {
		entries, _ := os.ReadDir(s.dir)
		for _, entry := range entries {
			if len(skills) == maxPrompts {
				break
			}
			if doc, ok := s.sub(entry.Name()).first("SKILL"); ok {
				skills = add(skills, newSkill(doc, entry.Name()))
			}
		}
	}
	return skills
}

func newSkill(doc Document, folder string) Prompt {
	skill, fields := newPrompt(doc, folder)
	if name := promptName(uncommented(fields["name"])); name != "" {
		skill.Name = name
	}
	skill.Text += "\n\n(Relative paths in this skill start from " + doc.Dir() + ".)"
	return skill
}
