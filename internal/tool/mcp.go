package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/tool/mcp"
	"github.com/agent-lsp/agent-lsp/rpc"
)

const maxAnswerImages = 8

// Connect starts cfg's MCP servers in the background, and stops those that its client has dropped.
func (s *Set) Connect(cfg *config.Config) { s.hub.Connect(cfg) }

// AwaitMCP waits briefly for servers that have only just been started.
func (s *Set) AwaitMCP(ctx context.Context, cfg *config.Config) { s.hub.Await(ctx, cfg) }

// MCP reports how cfg's servers stand.
func (s *Set) MCP(cfg *config.Config) []rpc.MCPServer { return s.hub.States(cfg) }

func (s *Set) mcpSpecs(cfg *config.Config) []model.Tool {
	var specs []model.Tool
	for _, t := range s.hub.Tools(cfg) {
		specs = append(specs, model.Tool{Name: t.Alias, Description: t.Description, Schema: t.Schema})
	}
	return specs
}

// mcpTool finds an MCP tool, and dresses it as a built-in one.
func (s *Set) mcpTool(ctx context.Context, cfg *config.Config, name string) (builtin, bool) {
	t := s.hub.Find(ctx, cfg, name)
	return builtin{prepare: func(s *Set, _ context.Context, c *Caller, arguments string) (*Action, error) {
		return s.prepareMCP(c, t, arguments)
	}}, t != nil
}

func (s *Set) prepareMCP(c *Caller, t *mcp.Tool, arguments string) (*Action, error) {
	args := jsontext.Value(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if args.Kind() != '{' || args.Indent(jsontext.AllowDuplicateNames(false), jsontext.WithIndent("  ")) != nil {
		return nil, errors.New("the arguments must be one valid JSON object")
	}
	effect := Runs
	if t.ReadOnly {
		effect = Outside
	}
	return &Action{
		Access: policy.Access{Kind: policy.MCP, ReadOnly: t.ReadOnly, Destructive: t.Destructive, OpenWorld: t.OpenWorld},
		Detail: string(args),
		Effect: effect,
		Run: func(ctx context.Context, _ Exec) (Result, error) {
			answer, err := s.hub.Call(ctx, c.Config.Env, t, args)
			if err != nil {
				return Result{}, err
			}
			return resultOf(answer), nil
		},
	}, nil
}

func resultOf(answer mcp.Answer) Result {
	r := Result{Text: answer.Text, Failed: answer.Failed}
	for i, data := range answer.Images {
		if i == maxAnswerImages {
			r.Text += fmt.Sprintf("\n[%s left out]", plural(len(answer.Images)-i, "more image"))
			break
		}
		if image, err := model.CheckImage(data); err != nil {
			r.Text += fmt.Sprintf("\n[An image is left out: %v]", err)
		} else {
			r.Images = append(r.Images, image)
		}
	}
	r.Text = cmp.Or(r.Text, "[No text]")
	return r
}
