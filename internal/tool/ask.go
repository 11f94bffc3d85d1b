package tool

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/agent-lsp/agent-lsp/rpc"
)

type questionArgs struct {
	Question string   `json:"question" jsonschema:"One question, with what the user needs to know to answer it."`
	Choices  []string `json:"choices,omitzero" jsonschema:"Two to five likely answers, the one that you recommend first. The user may write another."`
}

func (a questionArgs) title() string { return cmp.Or(a.Question, "Question") }

func (*Set) prepareQuestion(_ context.Context, _ *Caller, args questionArgs) (*Action, error) {
	if strings.TrimSpace(args.Question) == "" {
		return nil, errors.New("the question is empty")
	}
	action := internally(func(_ context.Context, x Exec) (string, error) {
		if x.Answer == "" {
			return "The user gave no answer. Use your judgement, and say what you assumed.", nil
		}
		return "The user answered: " + x.Answer, nil
	})
	action.Detail, action.Question = args.Question, &Question{Kind: rpc.AskQuestion, Choices: args.Choices}
	return action, nil
}

type planArgs struct {
	Plan string `json:"plan" jsonschema:"The plan, in Markdown."`
}

func (planArgs) title() string { return "Accept the plan and leave plan mode" }

func (*Set) preparePlan(_ context.Context, c *Caller, args planArgs) (*Action, error) {
	switch {
	case c.Host.IsSubAgent():
		return nil, errors.New("a sub-agent cannot leave plan mode; put the plan in your report")
	case strings.TrimSpace(args.Plan) == "":
		return nil, errors.New("the plan is empty")
	}
	action := internally(func(_ context.Context, x Exec) (string, error) {
		if c.Mode == rpc.ModePlan {
			return "The user accepted the plan, but keeps plan mode on. Change nothing yet.", nil
		}
		return strings.TrimSpace("Plan mode is off. Carry out the plan now. " + x.Answer), nil
	})
	// Once the plan is accepted the mode has changed, and there is nothing more to ask.
	if action.Detail = args.Plan; c.Mode == rpc.ModePlan {
		action.Question = &Question{Kind: rpc.AskPlan}
	}
	return action, nil
}
