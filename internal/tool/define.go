package tool

import (
	"context"
	"embed"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/agent-lsp/agent-lsp/internal/model"
	"github.com/agent-lsp/agent-lsp/kv"
	"github.com/agent-lsp/agent-lsp/rpc"
)

//go:embed descriptions/*.md
var descriptions embed.FS

type builtin struct {
	spec     model.Tool
	kind     rpc.ToolKind
	describe func(s *Set, arguments string) (title, path string)
	prepare  func(s *Set, ctx context.Context, c *Caller, arguments string) (*Action, error)
}

// titled is a tool's arguments: a struct whose fields have a json tag (omitzero
// if optional), a jsonschema tag that describes them, and perhaps enum:"a,b".
type titled interface {
	// title is one line for people. The arguments may be incomplete.
	title() string
}

// located is arguments that name a file. Its path follows the title.
type located interface{ path() string }

// define makes a built-in tool, which descriptions/<name>.md describes to the model.
func define[A titled](name string, kind rpc.ToolKind, prepare func(*Set, context.Context, *Caller, A) (*Action, error)) builtin {
	description, err := descriptions.ReadFile("descriptions/" + name + ".md")
	if err != nil {
		panic(err)
	}
	schema, encoded := schemaOf(reflect.TypeFor[A]())
	return builtin{
		spec: model.Tool{Name: name, Description: strings.TrimSpace(string(description)), Schema: encoded},
		kind: kind,
		describe: func(s *Set, arguments string) (title, path string) {
			var args A
			_ = json.Unmarshal([]byte(arguments), &args)
			if file, ok := any(args).(located); ok && file.path() != "" {
				path = s.ws.At(file.path()).Rel
			}
			return args.title() + " " + path, path
		},
		prepare: func(s *Set, ctx context.Context, c *Caller, arguments string) (*Action, error) {
			var args A
			if err := decodeArguments(schema, arguments, &args); err != nil {
				return nil, fmt.Errorf("%w; %s takes %s", err, name, signature(schema))
			}
			return prepare(s, ctx, c, args)
		},
	}
}

// finish gives an action what every tool's has: its name, a fingerprint of the
// whole call, and a bound on its result.
func finish(a *Action, name, arguments string) *Action {
	a.Access.Tool = name
	parts := []string{name, arguments, a.Fingerprint}
	for _, p := range a.Access.Paths {
		parts = append(parts, p.Abs)
	}
	a.Fingerprint = kv.Sum([]byte(strings.Join(parts, "\x00"))).String()
	run := a.Run
	a.Run = func(ctx context.Context, x Exec) (Result, error) {
		result, err := run(ctx, x)
		return result.bounded(), err
	}
	return a
}
