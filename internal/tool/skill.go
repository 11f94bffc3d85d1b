package tool

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agent-lsp/agent-lsp/internal/guide"
)

type skillArgs struct {
	Name string `json:"name" jsonschema:"A name from the list of skills in the system prompt."`
}

func (a skillArgs) title() string { return "Load skill " + a.Name }

func (s *Set) prepareSkill(_ context.Context, c *Caller, args skillArgs) (*Action, error) {
	skills := guide.Skills(s.ws, c.Config)
	if skill, ok := guide.Find(skills, args.Name); ok {
		text := skill.Cut(c.room()).Text
		return &Action{Run: func(context.Context, Exec) (Result, error) { return Result{Text: text}, nil }}, nil
	}
	if len(skills) == 0 {
		return nil, errors.New("there are no skills here; go on without one")
	}
	var names []string
	for _, skill := range skills {
		names = append(names, skill.Name)
	}
	return nil, fmt.Errorf("there is no skill named %.80q; the skills are %s", args.Name, strings.Join(names, ", "))
}
