package tool

import (
	"cmp"
	"context"

	"github.com/agent-lsp/agent-lsp/internal/policy"
	"github.com/agent-lsp/agent-lsp/internal/tool/web"
)

type fetchArgs struct {
	URL string `json:"url" jsonschema:"An http or https address."`
}

func (a fetchArgs) title() string { return "Fetch " + a.URL }

func (s *Set) prepareFetch(_ context.Context, c *Caller, args fetchArgs) (*Action, error) {
	address, host, err := web.Parse(args.URL)
	if err != nil {
		return nil, err
	}
	return &Action{
		Access: policy.Access{Kind: policy.Fetch, Host: host},
		Detail: address.String(),
		Effect: Outside, // An address may be one that works only once.
		Run: func(ctx context.Context, _ Exec) (Result, error) {
			page, err := web.Get(ctx, c.Config.Env.Transport(), address)
			text := cmp.Or(page.Text, "[The page has no text]")
			switch {
			case err != nil:
				return Result{}, err
			case page.Moved != "":
				text = "It redirects to another host, which needs its own approval. To follow, fetch " + page.Moved
			case !page.OK:
				text = "The server answered " + page.Status + "\n\n" + Shorten(text, notesSize)
			case page.Cut:
				text += "\n[The page goes on past the limit of 5 MiB]"
			}
			return Result{Text: text, Failed: !page.OK}, nil
		},
	}, nil
}
