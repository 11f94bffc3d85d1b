package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agent-lsp/agent-lsp/internal/config"
)

const (
	maxTools       = 256 // Of one server
	maxAlias       = 64  // What every provider accepts
	maxDescription = 8 << 10
	maxSchema      = 64 << 10
)

// Tool is a server's tool, in a form that every provider accepts.
type Tool struct {
	Alias       string
	Description string
	Schema      []byte
	// The server's own hints.
	ReadOnly, Destructive, OpenWorld bool

	name   string
	server *server
}

// listTools returns the usable tools by alias, and says why each other one is left out.
func listTools(ctx context.Context, s *server, session *sdk.ClientSession) (tools []*Tool, leftOut []string, err error) {
	if caps := session.InitializeResult().Capabilities; caps != nil && caps.Tools == nil && (caps.Resources != nil || caps.Prompts != nil) {
		return nil, nil, nil
	}
	for listed, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, nil, fmt.Errorf("list its tools: %w", err)
		} else if len(tools)+len(leftOut) == maxTools {
			leftOut = append(leftOut, fmt.Sprintf("the tools after the first %d are left out", maxTools))
			break
		}
		t, err := newTool(s, listed)
		if err == nil && slices.ContainsFunc(tools, func(other *Tool) bool { return other.Alias == t.Alias }) {
			err = errors.New("another tool has its name")
		}
		if err != nil {
			leftOut = append(leftOut, fmt.Sprintf("the tool %.100q is left out: %v", listed.Name, err))
		} else {
			tools = append(tools, t)
		}
	}
	slices.SortFunc(tools, func(a, b *Tool) int { return cmp.Compare(a.Alias, b.Alias) })
	return tools, leftOut, nil
}

func newTool(s *server, listed *sdk.Tool) (*Tool, error) {
	if listed.Name == "" {
		return nil, errors.New("it has no name")
	}
	schema, err := usableSchema(listed.InputSchema)
	if err != nil {
		return nil, err
	}
	description := cmp.Or(listed.Description, listed.Title, listed.Name)
	hints := cmp.Or(listed.Annotations, &sdk.ToolAnnotations{})
	return &Tool{
		Alias:       alias(s.name, listed.Name),
		Description: strings.ToValidUTF8(description[:min(len(description), maxDescription)], ""),
		Schema:      schema,
		ReadOnly:    hints.ReadOnlyHint,
		Destructive: !hints.ReadOnlyHint && (hints.DestructiveHint == nil || *hints.DestructiveHint),
		OpenWorld:   hints.OpenWorldHint == nil || *hints.OpenWorldHint,
		name:        listed.Name,
		server:      s,
	}, nil
}

// alias depends on the two names alone, so rules and histories stay valid
// whatever else is listed. A name that had to change ends in a digest of both.
func alias(server, tool string) string {
	name := aliasPrefix(server) + plain(tool)
	if name == config.MCPPrefix+server+"__"+tool && len(name) <= maxAlias {
		return name
	}
	sum := digestOf(server, tool)
	return fmt.Sprintf("%.*s_%x", maxAlias-9, name, sum[:4])
}

// aliasPrefix has no "__" within the name, or a rule for the server a would cover the server a__b.
func aliasPrefix(server string) string {
	words := strings.FieldsFunc(plain(server), func(r rune) bool { return r == '_' })
	return fmt.Sprintf("%s%.32s__", config.MCPPrefix, strings.Join(words, "_"))
}

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// usableSchema refuses what a provider would refuse, along with the whole request.
func usableSchema(listed any) ([]byte, error) {
	schema, ok := listed.(map[string]any)
	if listed == nil {
		schema = map[string]any{}
	} else if !ok || schema["type"] != nil && schema["type"] != "object" {
		return nil, errors.New("its input schema does not describe an object")
	}
	schema = maps.Clone(schema)
	for _, keyword := range []string{"oneOf", "anyOf", "allOf", "not", "enum"} {
		if schema[keyword] != nil {
			return nil, fmt.Errorf("its input schema has %s at the top, which providers refuse", keyword)
		}
	}
	if schema["type"] = "object"; schema["properties"] == nil {
		schema["properties"] = map[string]any{}
	}
	delete(schema, "$schema")
	encoded, err := json.Marshal(schema, json.Deterministic(true))
	if len(encoded) > maxSchema {
		return nil, fmt.Errorf("its input schema is over the limit of %d KiB", maxSchema>>10)
	}
	if err = cmp.Or(err, new(jsonschema.Schema).UnmarshalJSON(encoded)); err != nil {
		return nil, fmt.Errorf("its input schema is not valid: %w", err)
	}
	return encoded, nil
}
